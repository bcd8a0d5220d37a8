"""A column's distinct values, with how often each occurs. The rules about text are written on these."""

import functools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar, cast

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.numbers import NumberSpellings
from knndb.columns.words import fold_all, text_array
from knndb.common.arrays import Ints, Mask, mask
from knndb.common.text import FULL_WIDTH, narrowed

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Occurrences(Protocol):
    """For each value, how many rows hold it, and the first of them, counted from 0."""

    @property
    def counts(self) -> Ints: ...

    @property
    def first_rows(self) -> Ints: ...


@dataclass(frozen=True)
class Counted:
    counts: Ints
    first_rows: Ints


class Values:
    """In the order of their first rows. An empty cell is not among them."""

    def __init__(self, text: pa.Array, occurrences: Occurrences) -> None:
        self.text = text
        self.occurrences = occurrences
        self.results: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.text)

    @property
    def counts(self) -> Ints:
        return self.occurrences.counts

    @cached_property
    def folded(self) -> pa.Array:
        return fold_all(self.text, keep_case=False)

    @cached_property
    def _folded_in_own_case(self) -> pa.Array:
        return fold_all(self.text, keep_case=True)

    def keys(self, keep_case: bool) -> pa.Array:
        """The form in which each value is looked up among words."""
        return self._folded_in_own_case if keep_case else self.folded

    @cached_property
    def narrow(self) -> pa.Array:
        """The values with full-width digits and signs as the usual ones."""
        if not pc.any(pc.match_substring_regex(self.text, f"[{FULL_WIDTH[0]}-{FULL_WIDTH[-1]}]")).as_py():
            return self.text
        return text_array([narrowed(value) for value in self.text.to_pylist()])

    @cached_property
    def spellings(self) -> NumberSpellings:
        return NumberSpellings(self.narrow)

    def is_known(self, missing: Sequence[str]) -> Mask:
        """Which values are not a spelling of a missing value."""
        return _is_known(self, tuple(missing))

    def respelled(self, replacements: pa.Array) -> "Values":
        """Null leaves a value as it is. Two values may come out the same."""
        if replacements.null_count == len(self):
            return self
        return Values(pc.coalesce(replacements, self.text), self.occurrences)


Test = Callable[[Values], Mask]
Respelling = Callable[[Values], Values]


def as_written(values: Values) -> Values:
    return values


def remembered(function: _Function) -> _Function:
    """Keeps a result with the `Values` that come first, so that judging and converting them share the work."""

    @functools.wraps(function)
    def remembering(values: Values, *arguments: Hashable) -> Any:
        key = (function, arguments)
        if key not in values.results:
            values.results[key] = function(values, *arguments)
        return values.results[key]

    return cast(_Function, remembering)


@remembered
def _is_known(values: Values, missing: tuple[str, ...]) -> Mask:
    return ~mask(pc.is_in(values.folded, text_array(missing)))

"""The vocabulary of a nominal or ordinal attribute, or of a label."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints, mask
from knndb.common.text import fold


def text_array(values: Sequence[str | None] = ()) -> pa.Array:
    return pa.array(values, pa.large_string())


def fold_all(values: pa.Array, keep_case: bool) -> pa.Array:
    if pc.any(pc.or_(pc.invert(pc.ascii_is_printable(values)), pc.match_substring(values, "  "))).as_py():
        return text_array([fold(value, keep_case) for value in values.to_pylist()])
    return values if keep_case else pc.ascii_lower(values)


@dataclass(frozen=True, eq=False)
class Words:
    """A word's code is its position. Words are only ever added, so codes hold across versions."""

    spellings: pa.Array = field(default_factory=text_array)
    keys: pa.Array = field(default_factory=text_array)

    @classmethod
    def of(cls, spellings: pa.Array, keep_case: bool) -> "Words":
        spellings = spellings.cast(pa.large_string())
        return cls(spellings, fold_all(spellings, keep_case))

    def __len__(self) -> int:
        return len(self.keys)

    def codes(self, values: pa.Array, keep_case: bool) -> Ints:
        """Each value's code, or -1."""
        codes: Ints = pc.index_in(fold_all(values, keep_case), self.keys).fill_null(-1).to_numpy()
        return codes

    def including(self, values: pa.Array, counts: Ints, keep_case: bool) -> "Words":
        """Add the distinct values that are new, each in its most frequent spelling."""
        found = pa.table({"key": fold_all(values, keep_case), "count": counts, "spelling": values})
        found = found.filter(~mask(pc.is_in(found["key"], self.keys)))
        if not len(found):
            return self
        if len(pc.unique(found["key"])) < len(found):
            found = found.sort_by([("key", "ascending"), ("count", "descending"), ("spelling", "ascending")])
            found = found.filter(np.r_[True, mask(pc.not_equal(found["key"][1:], found["key"][:-1]))])
        return Words(
            pa.concat_arrays([self.spellings, *found["spelling"].chunks]),
            pa.concat_arrays([self.keys, *found["key"].chunks]),
        )


def short_case_twins(values: pa.Array) -> tuple[str, str] | None:
    """Two values of one or two letters that differ only in case: they may be codes, as in genetics."""
    seen: dict[str, str] = {}
    for value in values.filter(pc.less_equal(pc.utf8_length(values), 2)).to_pylist():
        spelling = fold(value, keep_case=True)
        if value.isalpha() and seen.setdefault(fold(value), spelling) != spelling:
            return seen[fold(value)], spelling
    return None

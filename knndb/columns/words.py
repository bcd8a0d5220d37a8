"""The vocabulary of a nominal or ordinal attribute, or of a label."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints, mask
from knndb.common.text import fold

_FEW_WORDS = 1000


def text_array(values: Sequence[str | None] = ()) -> pa.Array:
    return pa.array(values, pa.large_string())


def fold_all(values: pa.Array, keep_case: bool) -> pa.Array:
    is_unprintable = pc.invert(pc.ascii_is_printable(values))
    if pc.any(pc.or_(is_unprintable, pc.match_substring(values, "  "))).as_py():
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
        return self.codes_of_keys(fold_all(values, keep_case))

    def codes_of_keys(self, keys: pa.Array) -> Ints:
        if len(self) <= max(len(keys), _FEW_WORDS):
            return _positions(keys, self.keys)
        # Arrow builds a hash table of what it looks among, so that should be the shorter array.
        asked = pc.dictionary_encode(keys, null_encoding="encode")
        places = _positions(self.keys, asked.dictionary)
        found = np.flatnonzero(places >= 0)[::-1]  # so that the first of two equal words is written last
        codes: Ints = np.full(len(asked.dictionary), -1, np.int32)
        codes[places[found]] = found
        picks: Ints = asked.indices.to_numpy()
        return codes[picks]

    def including(self, values: pa.Array, counts: Ints, keep_case: bool) -> "Words":
        """Add the distinct values that are new, each in its most frequent spelling."""
        found = pa.table({"key": fold_all(values, keep_case), "count": counts, "spelling": values})
        found = found.filter(~mask(pc.is_in(found["key"], self.keys)))
        if not len(found):
            return self
        if len(pc.unique(found["key"])) < len(found):
            found = found.sort_by([("key", "ascending"), ("count", "descending"), ("spelling", "ascending")])
            differs_from_previous = mask(pc.not_equal(found["key"][1:], found["key"][:-1]))
            found = found.filter(np.r_[True, differs_from_previous])
        return Words(
            pa.concat_arrays([self.spellings, *found["spelling"].chunks]),
            pa.concat_arrays([self.keys, *found["key"].chunks]),
        )


def _positions(values: pa.Array, among: pa.Array) -> Ints:
    positions: Ints = pc.index_in(values, among).fill_null(-1).to_numpy()
    return positions


def short_case_twins(values: pa.Array | pa.ChunkedArray) -> tuple[str, str] | None:
    """Two values of one or two letters that differ only in case: they may be codes, as in genetics."""
    seen: dict[str, str] = {}
    for value in values.filter(pc.less_equal(pc.utf8_length(values), 2)).to_pylist():
        spelling = fold(value, keep_case=True)
        if value.isalpha() and seen.setdefault(fold(value), spelling) != spelling:
            return seen[fold(value)], spelling
    return None

"""One column of one sheet, and what it reads as."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import plain
from knndb.columns.distinct import Values
from knndb.common.arrays import Floats, Ints, Mask, floats, mask
from knndb.readers.sheet import is_text


@dataclass(frozen=True)
class Parsed:
    """Cells or distinct values, read as one type."""

    numbers: Floats  # NaN where a value is missing, or is a stray that has no number
    texts: pa.Array | None  # null, or None for all, where the number says it all
    are_strays: Mask  # neither missing nor of the type

    @property
    def strays(self) -> Ints:
        return np.flatnonzero(self.are_strays)

    @property
    def numbers_without_strays(self) -> Floats:
        return np.where(self.are_strays, np.nan, self.numbers) if self.are_strays.any() else self.numbers


class Picks:
    """Which of the distinct values each row holds."""

    def __init__(self, encoded: pa.DictionaryArray) -> None:
        self._indices = encoded.indices
        self._distinct = len(encoded.dictionary)

    @cached_property
    def _positions(self) -> Ints:
        """An empty cell has the position after the last."""
        positions: Ints = self._indices.fill_null(self._distinct).to_numpy()
        return positions

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self._positions, minlength=self._distinct + 1)[:-1]

    @cached_property
    def first_rows(self) -> Ints:
        # Values are numbered as they first appear.
        highest_so_far = np.maximum.accumulate(self._indices.fill_null(-1).to_numpy())
        return np.searchsorted(highest_so_far, np.arange(self._distinct, dtype=highest_so_far.dtype))

    def numbers(self, of_values: Floats) -> Floats:
        return np.append(of_values, np.nan).take(self._positions)

    def texts(self, of_values: pa.Array) -> pa.Array:
        return of_values.take(self._indices)

    def flags(self, of_values: Mask) -> Mask:
        if not of_values.any():
            return np.zeros(len(self._indices), bool)
        return np.append(of_values, False).take(self._positions)

    def reading(self, of_values: Parsed) -> Parsed:
        texts = None if of_values.texts is None else self.texts(of_values.texts)
        return Parsed(self.numbers(of_values.numbers), texts, self.flags(of_values.are_strays))


class Cells:
    """Work is done on the distinct values, except for plain numbers, which Arrow parses faster."""

    def __init__(self, written: pa.Array) -> None:
        self._written = written

    @property
    def written(self) -> pa.Array:
        """As the sheet has them: numbers, or text."""
        return self._written

    @property
    def are_empty(self) -> Mask:
        return mask(self.written.is_null(nan_is_null=True))

    @cached_property
    def text(self) -> pa.Array:
        if is_text(self.written):
            return self.written
        return pc.if_else(self.are_empty, None, self.written).cast(pa.large_string())

    @cached_property
    def numbers(self) -> Floats | None:
        """None if some cell is not a plain number."""
        return plain.parsed(self.written) if is_text(self.written) else floats(self.written)

    @cached_property
    def unusual_texts(self) -> pa.Array | None:
        """Of plain numbers."""
        if self.numbers is None or not is_text(self.written):
            return None
        return plain.unusual_texts(self.written, self.numbers)

    @cached_property
    def point(self) -> plain.Point:
        """Of plain numbers."""
        return plain.point_in(self.written) if is_text(self.written) else plain.Point.ABSENT

    @cached_property
    def encoded(self) -> pa.DictionaryArray:
        return pc.dictionary_encode(self.text)

    @cached_property
    def picks(self) -> Picks:
        return Picks(self.encoded)

    @cached_property
    def values(self) -> Values:
        return Values(self.encoded.dictionary, self.picks)

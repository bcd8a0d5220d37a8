"""Reads a column as numbers."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import plain
from knndb.columns.cells import Cells, Parsed
from knndb.columns.distinct import Respelling, Values, as_written, remembered
from knndb.columns.profile import AmbiguityError, Profile
from knndb.columns.units import PERCENT
from knndb.common import limits
from knndb.common.arrays import Floats, Mask, floats, mask


@dataclass(frozen=True)
class NumberConverter:
    """What the whole column has settled, and so how any part of it is read."""

    missing: tuple[str, ...]
    is_plain: bool
    mark: str = "point"
    unit: str | None = None
    respell: Respelling = as_written

    @classmethod
    def settled_by(cls, column: Profile, missing: Sequence[str]) -> "NumberConverter":
        if column.plain is not None:
            return cls(tuple(missing), is_plain=True)
        unit = _unit(column, missing)
        return cls(tuple(missing), False, _decimal_mark(column), unit, column.respell)

    @property
    def sentinels(self) -> list[float]:
        """The numbers that stand for a missing value, however they are spelled."""
        return _sentinels(self.missing)

    def convert(self, cells: Cells) -> Parsed:
        if not self.is_plain or cells.numbers is None:
            return cells.picks.reading(self.of_values(self.respell(cells.values)))
        numbers, texts = self.without_sentinels(cells.numbers, cells.unusual_texts)
        return Parsed(numbers, texts, _are_too_large(numbers))

    def of_values(self, values: Values) -> Parsed:
        return _read_values(values, self)

    def may_find_strays(self, column: Profile) -> bool:
        if column.plain is None:
            return True
        extent = column.plain.extent
        return max(extent.high, -extent.low) > limits.LARGEST_NUMBER

    def without_sentinels(self, numbers: Floats, texts: pa.Array | None) -> tuple[Floats, pa.Array | None]:
        if not self.sentinels:
            return numbers, texts
        are_missing = np.isin(numbers, self.sentinels)
        return np.where(are_missing, np.nan, numbers), None if texts is None else pc.if_else(are_missing, None, texts)


def units_in(column: Profile, missing: Sequence[str]) -> list[str]:
    """As they first appear. A code for a missing value has none."""
    if column.plain is not None or not column.marks.units:
        return []
    by_chunk = column.over_chunks(lambda values: values.spellings.units(values.is_known(missing)))
    return list(dict.fromkeys(unit for units in by_chunk for unit in units))


def _unit(column: Profile, missing: Sequence[str]) -> str | None:
    units = units_in(column, missing)
    if len(units) > 1:
        other = column.first(lambda values: values.spellings.are_in(units[1]))
        raise AmbiguityError(
            f"{other} is in {units[1]}, but others are in {units[0]}. "
            "Write them all in one unit, or load the column with --nominal."
        )
    if units == [PERCENT]:
        bare = column.first(lambda values: values.is_known(missing) & values.spellings.are_bare)
        if bare is not None:
            raise AmbiguityError(f"{bare} has no percent sign, as the others do. Write them all one way.")
    return units[0] if units else None


def _decimal_mark(column: Profile) -> str:
    source, marks = column.source, column.marks
    if column.name in source.sheet.decimal_points:
        return "point"
    own = source.options.decimal or marks.evident
    if own is not None:
        return own
    if marks.ambiguous is None:
        return "point"
    borrowed = source.evident_mark or source.usual.decimal
    if borrowed is not None:
        return borrowed
    may_have_commas = source.sheet.semicolons or source.usual.had_decimal_commas
    doubtful = marks.ambiguous if may_have_commas else marks.ambiguous_comma
    if doubtful is None:
        return "point"
    raise AmbiguityError(
        f"{source.sheet.origin}: {doubtful!r} in column {column.name!r} could have decimals or thousands. "
        "Say which mark is the decimal one with --decimal point or --decimal comma."
    )


@remembered
def _read_values(values: Values, converter: NumberConverter) -> Parsed:
    is_known = values.is_known(converter.missing)
    texts = _with_decimal_points(pc.if_else(is_known, values.text, None), converter.mark)
    numbers = plain.parsed(texts)
    if numbers is None:
        texts = pc.if_else(is_known, values.spellings.plain(converter.mark), None)
        numbers = floats(texts)
    are_no_numbers = is_known & mask(texts.is_null())
    numbers, unusual = converter.without_sentinels(numbers, plain.unusual_texts(texts, numbers))
    return Parsed(numbers, unusual, are_no_numbers | _are_too_large(numbers))


def _with_decimal_points(texts: pa.Array, mark: str) -> pa.Array:
    """This is all that most numbers need. A point that parts thousands is spoiled, or it would pass for decimal."""
    if mark == "point":
        return texts
    return pc.replace_substring(pc.replace_substring(texts, ".", ";"), ",", ".")


def _are_too_large(numbers: Floats) -> Mask:
    return np.abs(numbers) > limits.LARGEST_NUMBER


@functools.lru_cache
def _sentinels(missing: tuple[str, ...]) -> list[float]:
    return [float(each) for each in missing if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", each)]

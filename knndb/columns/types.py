"""The type that a column's values have."""

import dataclasses
import shlex
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import dates
from knndb.columns.cells import Cells
from knndb.columns.distinct import Test, Values
from knndb.columns.missing import missing_in
from knndb.columns.numbers import INFINITY
from knndb.columns.numeric import units_in
from knndb.columns.plain import Extent
from knndb.columns.profile import Profile
from knndb.columns.schema import ALWAYS_MISSING, Attribute, Conventions
from knndb.columns.temporal import DateConverter, first_unclear_time
from knndb.common.arrays import Mask, mask

_MOSTLY = 0.9
_MANY_DISTINCT = 20


def with_first_type(attribute: Attribute, column: Profile, conventions: Conventions) -> Attribute:
    """A column that was empty is stored as numeric, but takes the type of its first values."""
    has_no_type = attribute.type == "numeric" and attribute.is_empty and not attribute.compared and not attribute.range
    if not has_no_type or attribute.part_of:
        return attribute
    missing = missing_in(column, attribute.name, conventions).in_numbers
    if column.plain is None and not column.has(lambda values: values.is_known(missing)):
        return attribute
    return dataclasses.replace(attribute, type=infer_type(column, missing, lenient=True))


def infer_type(column: Profile, missing: Sequence[str], lenient: bool = False) -> str:
    """A column that is mostly of one type has that type, so that a slip in it is reported when it is read."""
    if column.plain is not None:
        return _type_of_numbers(column, missing, lenient)
    if not column.has(lambda values: values.is_known(ALWAYS_MISSING)):
        return "numeric"
    known = column.count(lambda values: values.is_known(missing))

    def is_mostly(test: Test) -> bool:
        fitting = column.count(lambda values: test(values) & values.is_known(missing))
        share = fitting.rows / max(1, known.rows)
        if lenient:
            return share == 1
        return share >= _MOSTLY or fitting.distinct > _MANY_DISTINCT

    if is_mostly(_are_numbers if lenient else _are_numbers_or_infinite) and column.has(_are_numbers):
        if lenient and len(units_in(column, missing)) > 1:
            return "nominal"
        return _type_of_numbers(column, missing, lenient)
    if is_mostly(lambda values: dates.look_like_dates(values.narrow)):
        return "datetime" if _has_times_of_day(column, missing) else "date"
    if lenient and first_unclear_time(column) is not None:
        return "nominal"
    return "time" if is_mostly(lambda values: dates.look_like_times(values.narrow)) else "nominal"


def _are_numbers(values: Values) -> Mask:
    return values.spellings.is_number


def _are_numbers_or_infinite(values: Values) -> Mask:
    return values.spellings.is_number | mask(pc.match_substring_regex(values.narrow, INFINITY))


def _has_times_of_day(column: Profile, missing: Sequence[str]) -> bool:
    seconds = DateConverter.settled_by(column, "datetime", missing)
    return column.has(lambda values: seconds.of_values(values).numbers % dates.SECONDS_PER_UNIT["date"] > 0)


def _type_of_numbers(column: Profile, missing: Sequence[str], lenient: bool) -> str:
    if _has_leading_zeros(column):
        return "nominal"
    return "date" if _are_compact_dates(column, missing, share=1 if lenient else _MOSTLY) else "numeric"


def _are_compact_dates(column: Profile, missing: Sequence[str], share: float) -> bool:
    """Such as 20240131. Of other numbers of that size, under 4 in 100 are dates by chance."""
    if column.plain is not None and not _may_be_compact_dates(column, column.plain.extent, share):
        return False

    def are_dates(values: Values) -> Mask:
        look_so = values.is_known(missing) & dates.look_like_dates(values.narrow)
        return look_so & values.spellings.is_number if look_so.any() else look_so

    found = column.count(are_dates).rows
    return found > 0 and found >= share * column.count(lambda values: values.is_known(missing)).rows


def _may_be_compact_dates(column: Profile, extent: Extent, share: float) -> bool:
    """Far quicker than spelling the numbers out."""
    if extent.high < dates.COMPACT_FROM or extent.low > dates.COMPACT_UP_TO:
        return False
    in_range, ending_in_a_day = np.sum(list(column.over_batches(_count_like_compact_dates)), axis=0)
    return bool(in_range > 0 and ending_in_a_day / in_range >= share)


def _count_like_compact_dates(cells: Cells) -> tuple[int, int]:
    """How many numbers are of the right size, and how many of those end in a day."""
    assert cells.numbers is not None
    numbers = cells.numbers[(cells.numbers >= dates.COMPACT_FROM) & (cells.numbers <= dates.COMPACT_UP_TO)]
    return len(numbers), int(np.count_nonzero(numbers % 100 <= 31))


def note_compact_dates(column: Profile, missing: Sequence[str]) -> None:
    if not column.has(lambda values: values.is_known(missing) & ~values.spellings.is_number):
        remedy = f"--numeric {shlex.quote(column.name)} reads it as numbers."
        column.note(f"Column {column.name!r} was read as dates, written YYYYMMDD. {remedy}")


def _has_leading_zeros(column: Profile) -> bool:
    if not column.is_text:
        return False
    if column.plain is None:
        return any(column.over_chunks(lambda values: _any_leading_zeros(values.narrow)))
    return any(column.over_batches(lambda cells: _any_leading_zeros(cells.unusual_texts)))


def _any_leading_zeros(texts: pa.Array | None) -> bool:
    if texts is None:
        return False
    suspects = texts.filter(pc.starts_with(texts, "0"))
    suspects = suspects.filter(pc.utf8_is_digit(suspects))
    return bool(pc.any(pc.greater(pc.binary_length(suspects), 1)).as_py())

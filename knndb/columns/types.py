"""The type that a column's values have."""

import dataclasses
import shlex
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from knndb.columns import dates
from knndb.columns.column import Column
from knndb.columns.missing import missing_in
from knndb.columns.numbers import INFINITY
from knndb.columns.schema import ALWAYS_MISSING, Attribute, Conventions
from knndb.common.arrays import Mask, mask
from knndb.readers.sheet import is_text

_MOSTLY = 0.9
_MANY_DISTINCT = 20


def with_first_type(attribute: Attribute, column: Column, conventions: Conventions) -> Attribute:
    """A column that was empty is stored as numeric, but takes the type of its first values."""
    has_no_type = attribute.type == "numeric" and attribute.is_empty and not attribute.compared and not attribute.range
    if not has_no_type:
        return attribute
    missing = missing_in(column, attribute.name, conventions).in_numbers
    if column.plain_numbers is None and not column.is_known(missing).any():
        return attribute
    return dataclasses.replace(attribute, type=infer_type(column, missing, lenient=True))


def infer_type(column: Column, missing: Sequence[str], lenient: bool = False) -> str:
    """A column that is mostly of one type has that type, so that a slip in it is reported when it is read."""
    if column.plain_numbers is not None:
        return _type_of_numbers(column, missing, lenient)
    if not column.is_known(ALWAYS_MISSING).any():
        return "numeric"
    is_known = column.is_known(missing)

    def is_mostly(fits: Mask) -> bool:
        fits = fits & is_known
        share = column.counts[fits].sum() / max(1, column.counts[is_known].sum())
        return bool(share == 1 or (not lenient and (share >= _MOSTLY or fits.sum() > _MANY_DISTINCT)))

    is_infinite = mask(pc.match_substring_regex(column.narrow, INFINITY)) & (not lenient)
    if column.spellings.is_number.any() and is_mostly(column.spellings.is_number | is_infinite):
        if lenient and len(column.spellings.units(is_known)) > 1:
            return "nominal"
        return _type_of_numbers(column, missing, lenient)
    if is_mostly(dates.look_like_dates(column.narrow)):
        seconds = column.as_dates("datetime", missing).numbers
        return "datetime" if np.any(seconds % dates.SECONDS_PER_UNIT["date"] > 0) else "date"
    if lenient and dates.unclear_times(column.narrow).any():
        return "nominal"
    return "time" if is_mostly(dates.look_like_times(column.narrow)) else "nominal"


def _type_of_numbers(column: Column, missing: Sequence[str], lenient: bool) -> str:
    if _has_leading_zeros(column):
        return "nominal"
    return "date" if _are_compact_dates(column, missing, share=1 if lenient else _MOSTLY) else "numeric"


def _are_compact_dates(column: Column, missing: Sequence[str], share: float) -> bool:
    """Such as 20240131. Of other numbers of that size, under 4 in 100 are dates by chance."""
    numbers = column.plain_numbers
    if numbers is not None:
        in_range = numbers[(numbers >= dates.COMPACT_FROM) & (numbers <= dates.COMPACT_UP_TO)]
        if not len(in_range) or np.mean(in_range % 100 <= 31) < share:  # far quicker than spelling them out
            return False
    is_known = column.is_known(missing)
    are_dates = is_known & dates.look_like_dates(column.narrow) & column.spellings.is_number
    return bool(are_dates.any() and column.counts[are_dates].sum() >= share * column.counts[is_known].sum())


def note_compact_dates(column: Column, missing: Sequence[str]) -> None:
    if column.spellings.is_number[column.is_known(missing)].all():
        remedy = f"--numeric {shlex.quote(column.name)} reads it as numbers."
        column.note(f"Column {column.name!r} was read as dates, written YYYYMMDD. {remedy}")


def _has_leading_zeros(column: Column) -> bool:
    if not is_text(column.cells):
        return False
    values = column.narrow if column.plain_numbers is None else column.cells
    suspects = values.filter(pc.starts_with(values, "0"))
    suspects = suspects.filter(pc.utf8_is_digit(suspects))
    return bool(pc.any(pc.greater(pc.binary_length(suspects), 1)).as_py())

"""Checks that a file's numbers measure what the dataset's do."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from knndb.columns.dates import SECONDS_PER_UNIT
from knndb.columns.distinct import Test, Values
from knndb.columns.numbers import NumberSpellings, evident_mark
from knndb.columns.numeric import NumberConverter, units_in
from knndb.columns.profile import AmbiguityError, Profile
from knndb.columns.schema import Attribute, Conventions
from knndb.columns.temporal import DateConverter
from knndb.columns.units import CURRENCIES, PERCENT
from knndb.columns.words import Words
from knndb.common.arrays import Mask, floats, mask
from knndb.common.errors import KnnError


def check_unit(column: Profile, numbers: NumberConverter, attribute: Attribute, conventions: Conventions) -> None:
    if numbers.unit is None:
        return
    if attribute.is_empty:
        check_unit_is_usual(column, numbers)
        return
    largest = max(abs(attribute.summary.low), abs(attribute.summary.high))
    may_be_percentages = largest <= 1 or not conventions.records_units
    _check_same_unit(column, numbers.unit, conventions.units.get(attribute.name), may_be_percentages)


def check_unit_is_usual(column: Profile, numbers: NumberConverter) -> None:
    """One 3.7 kg among bare numbers is no sign that they are kilograms."""
    if numbers.unit is None or numbers.unit in CURRENCIES:
        return

    def are_bare(values: Values) -> Mask:
        return values.spellings.are_bare & np.isfinite(numbers.of_values(values).numbers)

    have_unit = _are_in(numbers.unit)
    if column.count(are_bare).rows > column.count(have_unit).rows:
        raise AmbiguityError(
            f"{column.first(have_unit)} is in {numbers.unit}, but most of the others have no unit. "
            "Write them all one way, or load the column with --nominal."
        )


def check_label_units(column: Profile, missing: Sequence[str], classes: Words) -> None:
    """Labels are stored as they were written, so the classes show their own unit."""
    units = units_in(column, missing) if len(classes) else []
    if not units:
        return
    stored = NumberSpellings(classes.spellings)
    stored_units = stored.units(stored.is_number)
    if not stored.is_number.all() or len(stored_units) > 1:
        return
    mark = evident_mark(stored.count_only_with("point"), stored.count_only_with("comma")) or "point"
    are_fractions = not np.any(np.abs(floats(stored.plain(mark))) > 1)
    for unit in units:
        _check_same_unit(column, unit, stored_units[0] if stored_units else None, are_fractions)


def check_hours(column: Profile, times: DateConverter, attribute: Attribute) -> None:
    """59:30 is hardly 59 hours if all the dataset's times are within a day."""
    day = SECONDS_PER_UNIT["date"]
    if attribute.type != "time" or attribute.is_empty or attribute.summary.high > day:
        return

    def are_doubtful(values: Values) -> Mask:
        have_two_parts = mask(pc.equal(pc.count_substring(values.narrow, ":"), 1))
        return have_two_parts & (times.of_values(values).numbers > day)

    doubtful = column.first(are_doubtful)
    if doubtful is not None:
        raise AmbiguityError(
            f"{doubtful} could be hours and minutes or minutes and seconds, since the dataset's "
            "times are all within a day. Write it as H:MM:SS."
        )


def _are_in(unit: str) -> Test:
    return lambda values: values.spellings.are_in(unit)


def _check_same_unit(column: Profile, unit: str, stored: str | None, may_be_percentages: bool) -> None:
    # A spreadsheet stores $15 as 15 and 15% as 0.15, and writes the signs only when it saves as text.
    is_only_format = unit in CURRENCIES or (unit == PERCENT and may_be_percentages)
    if unit == stored or (stored is None and is_only_format):
        return
    theirs = "have no unit" if stored is None else f"are in {stored}"
    first = column.first(_are_in(unit))
    raise KnnError(f"{first} is in {unit}, but the dataset's numbers {theirs}. Write it as they are.")

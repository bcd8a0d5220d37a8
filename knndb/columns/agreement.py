"""Checks that a file's numbers measure what the dataset's do."""

import numpy as np
import pyarrow.compute as pc

from knndb.columns.column import AmbiguityError, Column, Reading
from knndb.columns.dates import SECONDS_PER_UNIT
from knndb.columns.numbers import NumberSpellings
from knndb.columns.schema import Attribute, Conventions
from knndb.columns.units import CURRENCIES, PERCENT
from knndb.columns.words import Words
from knndb.common.arrays import Mask, floats, mask
from knndb.common.errors import KnnError


def check_unit(column: Column, reading: Reading, attribute: Attribute, conventions: Conventions) -> None:
    if reading.unit is None:
        return
    if attribute.is_empty:
        check_unit_is_usual(column, reading)
        return
    largest = max(abs(attribute.summary.low), abs(attribute.summary.high))
    may_be_percentages = largest <= 1 or not conventions.records_units
    _check_same_unit(column, reading.unit, conventions.units.get(attribute.name), may_be_percentages)


def check_unit_is_usual(column: Column, reading: Reading) -> None:
    """One 3.7 kg among bare numbers is no sign that they are kilograms."""
    if reading.unit is None or reading.unit in CURRENCIES:
        return
    with_unit = column.spellings.are_in(reading.unit)
    bare_rows = column.rows_where(column.spellings.are_bare)
    if np.isfinite(reading.numbers[bare_rows]).sum() > column.counts[with_unit].sum():
        raise AmbiguityError(
            f"{column.describe_first(with_unit)} is in {reading.unit}, but most of the others have no unit. "
            "Write them all one way, or load the column with --nominal."
        )


def check_label_units(column: Column, is_known: Mask, classes: Words) -> None:
    """Labels are stored as they were written, so the classes show their own unit."""
    units = column.spellings.units(is_known) if column.plain_numbers is None else []
    if not units or not len(classes):
        return
    stored = NumberSpellings(classes.spellings)
    stored_units = stored.units(stored.is_number)
    if not stored.is_number.all() or len(stored_units) > 1:
        return
    are_fractions = not np.any(np.abs(floats(stored.plain(stored.evident_mark or "point"))) > 1)
    for unit in units:
        _check_same_unit(column, unit, stored_units[0] if stored_units else None, are_fractions)


def check_hours(column: Column, reading: Reading, attribute: Attribute) -> None:
    """59:30 is hardly 59 hours if all the dataset's times are within a day."""
    day = SECONDS_PER_UNIT["date"]
    if attribute.type != "time" or attribute.is_empty or attribute.summary.high > day:
        return
    two_part_rows = column.rows_where(mask(pc.equal(pc.count_substring(column.narrow, ":"), 1)))
    doubtful = two_part_rows[reading.numbers[two_part_rows] > day]
    if len(doubtful):
        raise AmbiguityError(
            f"{column.describe(doubtful[0])} could be hours and minutes or minutes and seconds, since the dataset's "
            "times are all within a day. Write it as H:MM:SS."
        )


def _check_same_unit(column: Column, unit: str, stored: str | None, may_be_percentages: bool) -> None:
    # A spreadsheet stores $15 as 15 and 15% as 0.15, and writes the signs only when it saves as text.
    is_only_format = unit in CURRENCIES or (unit == PERCENT and may_be_percentages)
    if unit == stored or (stored is None and is_only_format):
        return
    theirs = "have no unit" if stored is None else f"are in {stored}"
    raise KnnError(
        f"{column.describe_first(column.spellings.are_in(unit))} is in {unit}, but the dataset's numbers {theirs}. "
        "Write it as they are."
    )

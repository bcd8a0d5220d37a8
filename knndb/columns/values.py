"""Reads one column as the values of an attribute, or as labels."""

import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import agreement
from knndb.columns.column import AmbiguityError, Column, Reading
from knndb.columns.equivalents import equal_codes, truth_values
from knndb.columns.missing import Missing, missing_in
from knndb.columns.schema import Attribute, Conventions
from knndb.columns.spelling import unusual_numbers
from knndb.columns.words import Words, short_case_twins
from knndb.common import limits
from knndb.common.arrays import Floats, Mask, mask, nullable
from knndb.common.errors import KnnError, unknown


def read_attribute(
    column: Column, attribute: Attribute, conventions: Conventions, is_training: bool
) -> tuple[Attribute, Reading]:
    """Returns the attribute with any words that the column adds to it."""
    if attribute.has_words:
        attribute, reading = _read_words(column, attribute, conventions, is_training)
    elif attribute.type == "numeric":
        reading = _read_numbers(column, attribute, conventions)
    else:
        reading = column.as_dates(attribute.type, missing_in(column, attribute.name, conventions).in_numbers)
        agreement.check_hours(column, reading, attribute)
    if not len(reading.strays):
        return attribute, reading
    problem = _describe_strays(column, attribute, reading)
    if is_training or attribute.compared:
        raise KnnError(f"{problem} {_remedy(column, attribute)}".strip())
    if not attribute.is_empty:
        column.note(f"{problem} The column is not compared, so it was taken as missing.")
    numbers = reading.numbers.copy()
    numbers[reading.strays] = np.nan
    return attribute, dataclasses.replace(reading, numbers=numbers)


def _describe_strays(column: Column, attribute: Attribute, reading: Reading) -> str:
    row, others = reading.strays[0], len(reading.strays) - 1
    if attribute.type == "ordinal":
        levels = attribute.words.spellings.to_pylist()
        return f"{column.describe(row)}: {unknown('level', column.text[row].as_py(), levels)}"
    if np.isfinite(reading.numbers[row]):
        expected = f"within the limit of {limits.LARGEST_NUMBER:g}"
    else:
        expected = "a number" if attribute.type == "numeric" else f"a {attribute.type}"
    more = f", nor are {others:,} more" if others else ""
    return f"{column.describe(row)} is not {expected}{more}."


def _remedy(column: Column, attribute: Attribute) -> str:
    if attribute.type == "ordinal":
        return ""
    if attribute.key >= 0:
        return "Correct it, or leave it empty."
    return f"Correct it, name it as missing with --na, or pass --nominal {column.name} or --ignore {column.name}."


def _read_numbers(column: Column, attribute: Attribute, conventions: Conventions) -> Reading:
    missing = missing_in(column, attribute.name, conventions)
    reading = _with_truths_as_numbers(column, attribute).as_numbers(missing.in_numbers)
    agreement.check_unit(column, reading, attribute, conventions)
    if reading.texts is None:
        return reading
    return dataclasses.replace(reading, texts=unusual_numbers(reading.texts, reading.numbers))


def _read_words(
    column: Column, attribute: Attribute, conventions: Conventions, is_training: bool
) -> tuple[Attribute, Reading]:
    stored_words = len(attribute.words)
    missing = missing_in(column, attribute.name, conventions)
    column = _with_stored_spellings(column, attribute.words, missing, conventions.keep_case)
    codes = attribute.words.codes(column.distinct, conventions.keep_case)
    is_known = column.is_known(missing.in_numbers if attribute.type == "ordinal" else missing.in_text) | (codes >= 0)
    if attribute.type == "nominal":
        words = _including(column, is_known, attribute.words, conventions, is_training and attribute.compared)
        if words is not attribute.words:
            attribute = dataclasses.replace(attribute, words=words)
            codes = words.codes(column.distinct, conventions.keep_case)
    strays = column.rows_where(is_known & (codes < 0))
    is_known &= codes >= 0
    usual = attribute.words.spellings.take(pa.array(codes, mask=codes < 0))
    # The words that only queries have are not stored, so their text must be.
    is_usual = mask(pc.equal(usual, column.distinct)) & (is_training | (codes < stored_words))
    is_unusual = is_known & ~is_usual
    texts = column.text_by_row(pc.if_else(is_unusual, column.distinct, None)) if is_unusual.any() else None
    return attribute, Reading(column.by_row(np.where(is_known, codes, np.nan)), texts, strays)


def _with_stored_spellings(column: Column, words: Words, missing: Missing, keep_case: bool) -> Column:
    """A new spelling that equals just one stored whole number or truth value is that value."""
    if not len(words):
        return column
    is_new = column.is_known(missing.in_text) & (words.codes(column.distinct, keep_case) < 0)
    if not is_new.any():
        return column
    codes = equal_codes(words, column.distinct, keep_case)
    return column.respelled(words.spellings.take(pa.array(codes, mask=~is_new | (codes < 0))))


def _with_truths_as_numbers(column: Column, attribute: Attribute) -> Column:
    is_zero_or_one = {attribute.summary.low, attribute.summary.high} <= {0, 1}
    if not is_zero_or_one or column.plain_numbers is not None:
        return column
    return column.respelled(nullable(truth_values(column.distinct)).cast(pa.large_string()))


def _including(column: Column, is_known: Mask, words: Words, conventions: Conventions, ask: bool) -> Words:
    values = column.distinct.filter(is_known)
    if ask and conventions.case is None and (twins := short_case_twins(pa.concat_arrays([words.spellings, values]))):
        raise KnnError(
            f"Column {column.name!r} holds both {twins[0]!r} and {twins[1]!r}. "
            "Load with --case keep if they are different values, or --case ignore if they are the same."
        )
    return words.including(values, column.counts[is_known], conventions.keep_case)


def read_labels(column: Column, classes: Words, conventions: Conventions, is_training: bool) -> tuple[pa.Array, Floats]:
    """Each label in its class's one spelling, and as a number for regression."""
    column.check_readable()
    missing = missing_in(column, conventions.label, conventions)
    column = _with_stored_spellings(column, classes, missing, conventions.keep_case)
    is_known = column.is_known(missing.in_numbers)
    are_numbers = is_known.any() and (column.plain_numbers is not None or column.spellings.is_number[is_known].all())
    if not are_numbers:
        is_known = column.is_known(missing.in_text)
    is_known |= classes.codes(column.distinct, conventions.keep_case) >= 0
    words = _including(column, is_known, classes, conventions, ask=is_training)
    codes = pa.array(words.codes(column.distinct, conventions.keep_case), mask=~is_known)
    labels = column.text_by_row(words.spellings.take(codes))
    if column.plain_numbers is None and not column.spellings.is_number.any():
        return labels, np.full(len(column), np.nan)
    agreement.check_label_units(column, is_known, classes)
    try:
        reading = column.as_numbers(missing.in_numbers)
        if not len(classes):
            agreement.check_unit_is_usual(column, reading)
    except AmbiguityError:  # as classes they are still fine; regression will ask
        return labels, np.full(len(column), np.nan)
    targets = reading.numbers.copy()
    targets[reading.strays] = np.nan
    return labels, targets

"""Reads one column as the values of an attribute, or as labels."""

import dataclasses
import shlex
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.columns import agreement
from knndb.columns.cells import Parsed
from knndb.columns.column import Column
from knndb.columns.distinct import Values
from knndb.columns.equivalents import truth_values
from knndb.columns.labels import LabelConverter
from knndb.columns.missing import missing_in
from knndb.columns.nominal import WordConverter
from knndb.columns.numeric import NumberConverter
from knndb.columns.plain import usual_texts
from knndb.columns.profile import Cell, Profile
from knndb.columns.schema import Attribute, Conventions
from knndb.columns.temporal import DateConverter
from knndb.columns.words import Words
from knndb.common import limits
from knndb.common.arrays import Floats, Mask
from knndb.common.errors import KnnError, unknown

Converter = NumberConverter | DateConverter | WordConverter


@dataclass(frozen=True)
class Settled:
    attribute: Attribute  # with any words that the column adds to it
    converter: Converter
    unit: str | None = None


def settle_attribute(column: Profile, attribute: Attribute, conventions: Conventions, is_training: bool) -> Settled:
    """Raises whatever is wrong with the column, so that converting it cannot fail."""
    missing = missing_in(column, attribute.name, conventions)
    if attribute.has_words:
        words = WordConverter.settled_by(column, attribute, missing, conventions, is_training)
        settled = Settled(dataclasses.replace(attribute, words=words.words), words)
    elif attribute.type == "numeric":
        column = _with_truths_as_numbers(column, attribute)
        numbers = NumberConverter.settled_by(column, missing.in_numbers)
        agreement.check_unit(column, numbers, attribute, conventions)
        settled = Settled(attribute, numbers, numbers.unit)
    else:
        dates = DateConverter.settled_by(column, attribute.type, missing.in_numbers)
        agreement.check_hours(column, dates, attribute)
        settled = Settled(attribute, dates)
    _check_strays(column, attribute, settled.converter, is_training)
    return settled


def read_attribute(
    column: Column, attribute: Attribute, conventions: Conventions, is_training: bool
) -> tuple[Attribute, Parsed]:
    """Returns the attribute with any words that the column adds to it."""
    settled = settle_attribute(column, attribute, conventions, is_training)
    reading = settled.converter.convert(column.cells)
    return settled.attribute, dataclasses.replace(reading, numbers=reading.numbers_without_strays)


def read_labels(column: Column, classes: Words, conventions: Conventions, is_training: bool) -> tuple[pa.Array, Floats]:
    """Each label in its class's one spelling, and as a number for regression."""
    return LabelConverter.settled_by(column, classes, conventions, is_training).convert(column.cells)


def _with_truths_as_numbers(column: Profile, attribute: Attribute) -> Profile:
    is_zero_or_one = {attribute.summary.low, attribute.summary.high} <= {0, 1}
    if not is_zero_or_one or column.plain is not None:
        return column
    return column.respelled(_truths_as_numbers)


def _truths_as_numbers(values: Values) -> Values:
    return values.respelled(usual_texts(truth_values(values.text)))


def _check_strays(column: Profile, attribute: Attribute, converter: Converter, is_training: bool) -> None:
    def are_strays(values: Values) -> Mask:
        return converter.of_values(values).are_strays

    def are_too_large(values: Values) -> Mask:
        return are_strays(values) & np.isfinite(converter.of_values(values).numbers)

    stray = column.first(are_strays) if converter.may_find_strays(column) else None
    if stray is None:
        return
    problem = _describe_strays(attribute, stray, column.count(are_strays).rows, column.first(are_too_large) == stray)
    if is_training or attribute.compared:
        raise KnnError(f"{problem} {_remedy(column, attribute)}".strip())
    if not attribute.is_empty:
        column.note(f"{problem} The column is not compared, so it was taken as missing.")


def _describe_strays(attribute: Attribute, first: Cell, count: int, is_too_large: bool) -> str:
    if attribute.type == "ordinal":
        return f"{first}: {unknown('level', first.text, attribute.words.spellings.to_pylist())}"
    if is_too_large:
        expected = f"within the limit of {limits.LARGEST_NUMBER:g}"
    else:
        expected = "a number" if attribute.type == "numeric" else f"a {attribute.type}"
    more = f", nor are {count - 1:,} more" if count > 1 else ""
    return f"{first} is not {expected}{more}."


def _remedy(column: Profile, attribute: Attribute) -> str:
    if attribute.type == "ordinal":
        return ""
    if attribute.key >= 0:
        return "Correct it, or leave it empty."
    name = shlex.quote(column.name)
    return f"Correct it, name it as missing with --na, or pass --nominal {name} or --ignore {name}."

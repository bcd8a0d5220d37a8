"""Which columns are kept but not compared, although the user did not ask for that."""

import enum
import functools
import math
import shlex
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import serials
from knndb.columns.cells import Cells
from knndb.columns.distinct import Values
from knndb.columns.numeric import NumberConverter
from knndb.columns.plain import Extent
from knndb.columns.profile import Profile
from knndb.columns.source import Source
from knndb.common.arrays import Floats, Mask, mask
from knndb.common.errors import listing

_FREE_TEXT_ROWS, _FREE_TEXT_DISTINCT = 50, 0.95
_EXACT_UP_TO = 2**53


class Reason(enum.Enum):
    """What is wrong with a column, and the option that settles it."""

    EMPTY = ("no values", "--ignore {} leaves it out")
    FREE_TEXT = ("nearly all different texts", "--text {} compares it by its words")
    CODES = ("what look like ids", "--nominal {} compares it")
    SERIAL = ("what look like serial or other identifying numbers", "--numeric {} compares it")


def reason_to_set_aside(column: Profile, kind: str, missing: Sequence[str], is_stated: bool) -> Reason | None:
    """Empty columns and remarks add the same to every distance. Serial numbers tell only the order of the file."""
    if kind == "numeric" and column.plain is not None:
        if not column.plain.extent.count:
            return Reason.EMPTY
        return Reason.SERIAL if not is_stated and _holds_serial_numbers(column, missing) else None
    if is_stated:
        return None
    known = column.count(lambda values: values.is_known(missing))
    count, distinct = known.rows, known.distinct
    if count == 0:
        return Reason.EMPTY
    if not serials.are_nearly_all_different(count, distinct):
        return None
    if kind == "numeric":
        return Reason.SERIAL if _holds_serial_numbers(column, missing) else None
    if kind != "nominal":
        return None
    if count >= _FREE_TEXT_ROWS and distinct >= _FREE_TEXT_DISTINCT * count:
        return Reason.FREE_TEXT
    return Reason.CODES if serials.names_an_id(column.name) else None


def _holds_serial_numbers(column: Profile, missing: Sequence[str]) -> bool:
    converter = NumberConverter.settled_by(column, missing)
    spacing = _spacing(column, converter) if converter.unit is None else None
    return spacing is not None and serials.are_serial_numbers(column.name, spacing)


def _spacing(column: Profile, converter: NumberConverter) -> serials.Spacing | None:
    """None unless the numbers are whole, none is negative, and they have room to be nearly all different."""

    def numbers_in(cells: Cells) -> Floats:
        numbers = converter.convert(cells).numbers
        return numbers[~np.isnan(numbers)]

    if column.plain is not None and not converter.sentinels:
        extent = column.plain.extent
    else:
        extents = column.over_batches(lambda cells: Extent.of(numbers_in(cells)))
        extent = functools.reduce(Extent.joined, extents, Extent())
    if extent.count < 2 or extent.low < 0 or extent.high == math.inf:
        return None
    if extent.high > _EXACT_UP_TO:
        return _spacing_of_long_numbers(column, converter, extent)
    if not serials.are_nearly_all_different(extent.count, int(extent.high - extent.low) + 1):
        return None
    step = 0
    for own_step in column.over_batches(lambda cells: _step_of(numbers_in(cells), extent.low)):
        if own_step is None:
            return None
        step = math.gcd(step, own_step)
    distinct = column.source.count_distinct(column.position, lambda cells: pa.array(numbers_in(cells).astype(np.int64)))
    return serials.Spacing(extent.count, distinct, extent.low, extent.high, step)


def _step_of(numbers: Floats, least: float) -> int | None:
    """The greatest common divisor of their differences from `least`. None unless they are whole."""
    if np.any(numbers != np.floor(numbers)):
        return None
    return int(np.gcd.reduce((numbers - least).astype(np.int64)))


def _spacing_of_long_numbers(column: Profile, converter: NumberConverter, extent: Extent) -> serials.Spacing | None:
    """A float cannot tell these apart, so their digits are counted."""
    digits = column.count(lambda values: values.is_known(converter.missing) & mask(pc.utf8_is_digit(values.text)))
    if digits.rows != extent.count:
        return None
    return serials.Spacing(extent.count, digits.distinct, extent.low, extent.high, step=1)


def texts_to_fall_back_on(file: Source, reasons: Mapping[str, Reason], attributes: Sequence[str]) -> list[str]:
    """If nothing else is left to compare, free text is. Single words, such as codes, would share nothing."""
    if len(reasons) < len(attributes):
        return []
    free = [column for column in file.all if reasons.get(column.name) is Reason.FREE_TEXT]
    names = [column.name for column in free if column.has(_may_have_several_words)]
    if names:
        file.sheet.notes.append(
            f"With nothing else to compare, took {listing(names)} for text. If columns ran together, pass --delimiter."
        )
    return names


def _may_have_several_words(values: Values) -> Mask:
    return mask(pc.match_substring_regex(values.text, r"[ \x{0E00}-\x{10FFFF}]"))


def sparing_the_last(reasons: Mapping[str, Reason], attributes: Sequence[str]) -> dict[str, Reason]:
    """If nothing else is left to compare, 1, 2, 3, ... is an attribute after all."""
    if len(reasons) < len(attributes):
        return dict(reasons)
    serial = [name for name, reason in reasons.items() if reason in (Reason.SERIAL, Reason.CODES)]
    spared = [name for name in serial if not serials.names_an_id(name)] or serial
    return {name: reason for name, reason in reasons.items() if name not in spared}


def notes_on(reasons: Mapping[str, Reason]) -> list[str]:
    notes = []
    for reason in Reason:
        names = [name for name in reasons if reasons[name] is reason]
        if not names:
            continue
        holding, remedy = reason.value
        if len(names) == 1:
            subject = f"Column {names[0]!r} holds {holding}, so it is"
        else:
            subject = f"Columns {listing(names)} hold {holding}, so each is"
        notes.append(f"{subject} kept but not compared. {remedy.format(shlex.quote(names[0]))}.")
    return notes

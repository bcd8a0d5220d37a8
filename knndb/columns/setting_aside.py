"""Which columns are kept but not compared, although the user did not ask for that."""

import enum
import shlex
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from knndb.columns import serials
from knndb.columns.column import Column
from knndb.common.arrays import mask
from knndb.common.errors import listing

_FREE_TEXT_ROWS, _FREE_TEXT_DISTINCT = 50, 0.95
_EXACT_UP_TO = 2**53


class Reason(enum.Enum):
    """What is wrong with a column, and the option that settles it."""

    EMPTY = ("no values", "--ignore {} leaves it out")
    FREE_TEXT = ("nearly all different texts", "--nominal {} compares it")
    CODES = ("what look like ids", "--nominal {} compares it")
    SERIAL = ("what look like serial or other identifying numbers", "--numeric {} compares it")


def reason_to_set_aside(column: Column, kind: str, missing: Sequence[str], is_stated: bool) -> Reason | None:
    """Empty columns and remarks add the same to every distance. Serial numbers tell only the order of the file."""
    numbers = column.plain_numbers
    if kind == "numeric" and numbers is not None:
        if np.isnan(numbers).all():
            return Reason.EMPTY
        return Reason.SERIAL if not is_stated and _holds_serial_numbers(column, missing) else None
    if is_stated:
        return None
    counts = column.counts[column.is_known(missing)]
    count, distinct = int(counts.sum()), len(counts)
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


def _holds_serial_numbers(column: Column, missing: Sequence[str]) -> bool:
    profile = _profile(column, missing)
    return profile is not None and serials.are_serial_numbers(column.name, profile)


def _profile(column: Column, missing: Sequence[str]) -> serials.Profile | None:
    reading = column.as_numbers(missing)
    if reading.unit is not None:
        return None
    if not np.any(reading.numbers > _EXACT_UP_TO):
        return serials.Profile.of(reading.numbers)
    # A float cannot tell these apart, so their digits are counted.
    counts = column.counts[column.is_known(missing) & mask(pc.utf8_is_digit(column.distinct))]
    known = reading.numbers[np.isfinite(reading.numbers)]
    if counts.sum() != len(known):
        return None
    return serials.Profile(len(known), len(counts), known.min(), known.max(), step=1)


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
        holding, remedy = reason.value
        if len(names) == 1:
            subject = f"Column {names[0]!r} holds {holding}, so it is"
        else:
            subject = f"Columns {listing(names)} hold {holding}, so each is"
        if names:
            notes.append(f"{subject} kept but not compared. {remedy.format(shlex.quote(names[0]))}.")
    return notes

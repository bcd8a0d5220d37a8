"""Reads a column as dates or times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knndb.columns import dates
from knndb.columns.cells import Cells, Parsed
from knndb.columns.distinct import Values, remembered
from knndb.columns.profile import AmbiguityError, Cell, Profile
from knndb.common.arrays import Floats, Mask


@dataclass(frozen=True)
class DateConverter:
    """What the whole column has settled, and so how any part of it is read."""

    type: str
    missing: tuple[str, ...]
    order: str | None  # of day, month and year; None for times

    @classmethod
    def settled_by(cls, column: Profile, kind: str, missing: Sequence[str]) -> "DateConverter":
        if kind != "time":
            return cls(kind, tuple(missing), _order(column))
        unclear = first_unclear_time(column)
        if unclear is not None:
            raise AmbiguityError(
                f"{unclear} could be hours and minutes or minutes and seconds, since other times have all three. "
                "Write them all as H:MM:SS."
            )
        return cls(kind, tuple(missing), None)

    def convert(self, cells: Cells) -> Parsed:
        reading = self.of_values(cells.values)
        texts = dates.spell(self.type, reading.numbers)
        return cells.picks.reading(Parsed(reading.numbers, texts, reading.are_strays))

    def of_values(self, values: Values) -> Parsed:
        """Without the texts, which only cells need."""
        numbers = _seconds(values, self.missing, self.order) / dates.SECONDS_PER_UNIT[self.type]
        return Parsed(numbers, None, values.is_known(self.missing) & np.isnan(numbers))

    def may_find_strays(self, column: Profile) -> bool:
        return True


def first_unclear_time(column: Profile) -> Cell | None:
    """A time of two parts that could be minutes and seconds, if others have three, as 59:30 beside 1:00:05."""

    def are_not_as_on_a_clock(values: Values) -> Mask:
        are_times = dates.have_two_parts(values.narrow) | dates.have_three_parts(values.narrow)
        return are_times & ~dates.are_as_on_a_clock(values.narrow)

    if column.has(lambda values: dates.have_three_parts(values.narrow)) and column.has(are_not_as_on_a_clock):
        return column.first(lambda values: dates.have_two_parts(values.narrow))
    return None


def _order(column: Profile) -> str:
    source = column.source
    own = source.options.dates or column.date_order.evident
    if own is not None:
        return own
    if column.date_order.first_open is None:
        return "day-first"
    borrowed = source.evident_order or source.usual.dates
    if borrowed is None:
        raise AmbiguityError(
            f"{source.sheet.origin}: {column.date_order.first_open!r} in column {column.name!r} could be day-first or "
            "month-first. Say which with --dates day-first or --dates month-first."
        )
    return borrowed


@remembered
def _seconds(values: Values, missing: tuple[str, ...], order: str | None) -> Floats:
    is_known = values.is_known(missing)
    known = values.narrow.filter(is_known)
    seconds = np.full(len(values), np.nan)
    seconds[is_known] = dates.time_seconds(known) if order is None else dates.date_seconds(known, order)
    return seconds

"""Dates and times in their usual spellings, as seconds since 1970 or since midnight."""

import contextlib
import datetime
import functools
import math
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Mask, floats, mask, nullable

SECONDS_PER_UNIT = {"date": 86_400, "datetime": 1, "time": 1}
COMPACT_FROM, COMPACT_UP_TO = 1800_01_01, 2099_12_31

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), start=1) for spelling in (name, name[:3])
}
_MONTHS["sept"] = 9
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR_FIRST = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
_NAMED = rf"{_WEEKDAY}(?:{_DAY}[ /-]?{_MONTH}|{_MONTH}[ /-]{_DAY}),?[ /-]?{_YEAR}|\d{{4}}[ /-]{_MONTH}[ /-]{_DAY}"
# Dotted forms must not match a version number such as 1.2.10.
_ANY_ORDER = rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}|\d{{1,2}}\. ?\d{{1,2}}\. ?\d{{4}}|\d\d\.\d\d\.\d\d"
_RECENT_YEAR = r"(?:1[89]|20)\d\d"
_MONTH_NAME = rf"(?:{'|'.join(_MONTHS)})\.?"
_WHOLE_MONTH = (
    rf"{_RECENT_YEAR}[-/](?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])/{_RECENT_YEAR}|{_RECENT_YEAR}[ /-]{_MONTH_NAME}"
    rf"|{_MONTH_NAME}(?:,?[ /-]?{_RECENT_YEAR}|(?:-| ')\d\d)"
)
_COMPACT = rf"{_RECENT_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:\.0)?"
_CLOCK = r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)? ?(?:z|utc|([+-])(\d\d):?(\d\d)?)?"
_DATE = rf"(?i)^({_YEAR_FIRST}|{_NAMED}|{_ANY_ORDER}|{_WHOLE_MONTH}|{_COMPACT})(?:(?:t|,? +)({_CLOCK}))?$"
_TIME = rf"(?i)^{_CLOCK}$"
_EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Order:
    """What some distinct dates show of the order of day, month and year."""

    year_first: bool = False
    day_first: int = 0  # how many can be read only so
    month_first: int = 0
    first_open: str | None = None  # the first whose day and month differ

    @classmethod
    def of(cls, values: pa.Array) -> "Order":
        unordered = values.filter(pc.match_substring_regex(values, rf"^({_ANY_ORDER})($|[ ,tT])"))
        if not len(unordered):
            return cls()
        fields = pc.extract_regex(unordered, r"^(?P<first>\d+)\D+(?P<second>\d+)").flatten()
        first, second = map(floats, fields)
        are_open = first != second
        return cls(
            year_first=bool(np.any(first > 31)),
            day_first=int(np.count_nonzero(first > 12)),
            month_first=int(np.count_nonzero(second > 12)),
            first_open=unordered[int(are_open.argmax())].as_py() if are_open.any() else None,
        )

    def joined(self, later: "Order") -> "Order":
        return Order(
            year_first=self.year_first or later.year_first,
            day_first=self.day_first + later.day_first,
            month_first=self.month_first + later.month_first,
            first_open=self.first_open or later.first_open,
        )

    @property
    def evident(self) -> str | None:
        """The order that they prove, if any."""
        if self.year_first:
            return "year-first"
        if self.day_first or self.month_first:
            return "day-first" if self.day_first >= self.month_first else "month-first"
        return None


def look_like_dates(values: pa.Array) -> Mask:
    return mask(pc.match_substring_regex(values, _DATE))


def look_like_times(values: pa.Array) -> Mask:
    return mask(pc.match_substring_regex(values, _TIME))


def have_two_parts(times: pa.Array) -> Mask:
    return mask(pc.match_substring_regex(times, r"^\d{1,3}:\d\d$"))


def have_three_parts(times: pa.Array) -> Mask:
    return mask(pc.match_substring_regex(times, r"^\d{1,3}:\d\d:[\d.]+$"))


def are_as_on_a_clock(times: pa.Array) -> Mask:
    return mask(pc.match_substring_regex(times, r"^([01]\d|2[0-3]):|^24:00$"))


def date_seconds(values: pa.Array, order: str) -> Floats:
    """Seconds since 1970 in UTC, or NaN for a value that is not a date."""
    with contextlib.suppress(pa.ArrowInvalid):
        values[:1].cast(pa.timestamp("us"))  # Arrow is slow to fail
        if look_like_dates(values).all():
            return floats(values.cast(pa.timestamp("us")).cast(pa.int64())) / 1e6
    matches = map(re.compile(_DATE).match, values.to_pylist())
    return np.array([_moment(match[1], match[2] or "0:00", order) if match else math.nan for match in matches])


def _moment(day: str, clock: str, order: str) -> float:
    """By way of microseconds, as Arrow goes, so that a date is the same number whichever of the two reads it."""
    return (_days(day, order) * 86_400e6 + round(_clock(clock) * 1e6, 3)) / 1e6


def time_seconds(values: pa.Array) -> Floats:
    return np.array([_time_of_day(value) for value in values.to_pylist()])


def _time_of_day(text: str) -> float:
    """A zone's offset may take it past midnight. With none, it may be a duration of over a day."""
    has_offset = "+" in text or "-" in text
    return _clock(text) % 86_400 if has_offset else _clock(text)


def spell(kind: str, numbers: Floats) -> pa.Array:
    """Numbers of a date, datetime or time attribute as ISO text."""
    micros = nullable(np.round(numbers * SECONDS_PER_UNIT[kind] * 1e6)).cast(pa.int64())
    if kind == "time":
        clocks = [None if micro is None else _spell_clock(micro) for micro in micros.to_pylist()]
        return pa.array(clocks, pa.large_string())
    text = micros.cast(pa.timestamp("us")).cast(pa.large_string())
    return pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$" if kind == "date" else r"\.0+$", "")


def _spell_clock(micros: int) -> str:
    minutes, rest = divmod(micros, 60_000_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1e6:09.6f}".removesuffix(".000000")


@functools.lru_cache(maxsize=100_000)
def _days(text: str, order: str) -> float:
    from dateutil import parser

    try:
        if re.fullmatch(_WHOLE_MONTH, text, re.IGNORECASE):
            return (_first_of_month(text) - _EPOCH).days
        if re.fullmatch(_COMPACT, text):
            return (datetime.date.fromisoformat(text[:8]) - _EPOCH).days
        if re.search("[a-zA-Z]", text):
            named = parser.parse(text, dayfirst=True).date()
            if not re.search(r"\d{4}", text):  # dateutil would choose the century by today's date
                named = named.replace(year=datetime.datetime.strptime(f"{named:%y}", "%y").year)
            return float((named - _EPOCH).days)
        first, second, third = re.findall(r"\d+", text)
        orders = {"day-first": (third, second, first), "month-first": (third, first, second)}
        year, month, day = (first, second, third) if len(first) == 4 or order not in orders else orders[order]
        spelling = "%Y %m %d" if len(year) == 4 else "%y %m %d"
        return (datetime.datetime.strptime(f"{year} {month} {day}", spelling).date() - _EPOCH).days
    except (ValueError, KeyError, OverflowError):
        return math.nan


def _first_of_month(text: str) -> datetime.date:
    numbers = sorted(re.findall(r"\d+", text), key=len)
    name = re.search("[a-z]+", text.casefold())
    month = _MONTHS[name[0]] if name else int(numbers[0])
    year = datetime.datetime.strptime(numbers[-1], "%Y" if len(numbers[-1]) == 4 else "%y").year
    return datetime.date(year, month, 1)


@functools.lru_cache(maxsize=100_000)
def _clock(text: str) -> float:
    match = re.match(_TIME, text)
    if match is None:
        return math.nan
    hour, minute, second, half, sign, zone_hour, zone_minute = match.groups()
    hours = int(hour)
    if half:
        hours = hours % 12 + (12 if half.lower() == "p" else 0)
    offset = int(zone_hour or 0) * 3600 + int(zone_minute or 0) * 60
    if sign == "-":
        offset = -offset
    return hours * 3600 + int(minute) * 60 + float(second or 0) - offset

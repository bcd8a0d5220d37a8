"""Dates in the patterns of Java's SimpleDateFormat, which ARFF files declare."""

import datetime
import re

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONE_HOURS = {
    **{"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "nzst": 12},
    **{"nzdt": 13, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
_ZONE = r"(?:gmt)?[+-]\d\d?(?::?\d\d)?|[a-z]+"
_WORDS = {"E": "[a-z]+", "G": "ad", "a": "[ap]m", "z": _ZONE, "Z": _ZONE, "X": _ZONE}
_NUMBERS = "yMLdDuHkKhmsS"
_CALENDAR, _CLOCK = "yMLdD", "HkKhmsS"
_PART = re.compile(r"'(?:[^']|'')*'|([a-zA-Z])\1*|.")
_YEARS_AHEAD = 20


class DatePattern:
    """Raises ValueError for a pattern or a date that cannot be read."""

    def __init__(self, pattern: str) -> None:
        parts = [match[0] for match in _PART.finditer(pattern)]
        self._fields = [part for part in parts if _is_field(part)]
        self._regex = re.compile("".join(map(_regex, parts, [*parts[1:], " "])), re.IGNORECASE | re.ASCII)
        letters = {field[0] for field in self._fields}
        if letters.isdisjoint(_CLOCK):
            self.type = "date"
        else:
            self.type = "time" if letters.isdisjoint(_CALENDAR) else "datetime"

    def iso(self, text: str) -> str:
        """As in Java, whatever follows the pattern's end is passed over."""
        match = self._regex.match(text)
        if match is None:
            raise ValueError(text)
        found = {field[0].replace("L", "M"): part for field, part in zip(self._fields, match.groups(), strict=True)}
        moment = datetime.datetime.combine(self._day(found), _clock(found))
        moment -= _offset(found.get("z") or found.get("Z") or found.get("X") or "utc")
        if self.type == "time":
            return moment.time().isoformat()
        return moment.isoformat(" ").removesuffix(" 00:00:00")

    def _day(self, found: dict[str, str]) -> datetime.date:
        year, month = found.get("y", "1970"), found.get("M", "1")
        month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        day_number = int(found.get("d", 1))
        year_number = int(year)
        if len(year) == 2 and ("y" in self._fields or "yy" in self._fields):
            year_number = _full_year(year_number, month_number, day_number)
        day = datetime.date(year_number, month_number, day_number)
        if "D" in found:
            return day.replace(month=1, day=1) + datetime.timedelta(int(found["D"]) - 1)
        return day


def _is_field(part: str) -> bool:
    return part.isascii() and part.isalpha()


def _is_number(part: str) -> bool:
    return part[0] in _NUMBERS and not part.startswith(("MMM", "LLL"))


def _regex(part: str, following: str) -> str:
    if not _is_field(part):
        return re.escape(_literal(part))
    if _is_number(part):
        # The count of letters matters only where it parts one number from the next, as in yyyyMMdd.
        return rf" *(\d{{{len(part)}}})" if _is_number(following) else r" *(\d+)"
    if part[0] in "ML":
        return "([a-z]+)"
    if part[0] not in _WORDS:
        raise ValueError(part)
    return f"({_WORDS[part[0]]})"


def _literal(part: str) -> str:
    """Text may stand in single quotes, and two of those are one."""
    if not part.startswith("'"):
        return part
    return part[1:-1].replace("''", "'") or "'"


def _full_year(year: int, month: int, day: int) -> int:
    """Java puts a year of two digits within 80 years before today and 20 after."""
    today = datetime.date.today()
    latest = (today.year + _YEARS_AHEAD, today.month, today.day)
    year += latest[0] // 100 * 100
    return year if (year, month, day) <= latest else year - 100


def _clock(found: dict[str, str]) -> datetime.time:
    if "H" in found:
        hour = int(found["H"])
    elif "k" in found:
        hour = int(found["k"]) % 24
    else:
        hour = int(found.get("h") or found.get("K") or 0)
        hour = 0 if hour == 12 else hour
        hour += 12 if found.get("a", "").lower() == "pm" else 0
    return datetime.time(hour, int(found.get("m", 0)), int(found.get("s", 0)), 1000 * int(found.get("S", 0)))


def _offset(zone: str) -> datetime.timedelta:
    if zone.lower() in _ZONE_HOURS:
        return datetime.timedelta(hours=_ZONE_HOURS[zone.lower()])
    match = re.search(r"([+-])(\d\d?):?(\d\d)?$", zone)
    if match is None:
        raise ValueError(zone)
    sign, hours, minutes = match.groups("0")
    return datetime.timedelta(hours=int(sign + hours), minutes=int(sign + minutes))

"""Numbers as people write them: either decimal mark, grouped thousands, a currency or percent sign."""

import pyarrow as pa
import pyarrow.compute as pc

from knndb.arrays import Mask, mask

_BLANKS = r" '’\x{a0}\x{202f}\x{2009}"  # noqa: RUF001
_UNITS = "$€£¥₹%"
INFINITY = r"(?i)^[+-]?(inf|infinity|∞)$"


def _pattern(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{group}{_BLANKS}]\d{{3}})+|[1-9]\d?([{group}]\d\d)+[{group}]\d{{3}}"
    return rf"^[+-]?((\d+|{grouped})([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}


class NumberSpellings:
    """Which of a column's distinct values are numbers, under each decimal mark."""

    def __init__(self, values: pa.Array) -> None:
        signed = pc.replace_substring_regex(values, r"^(?:\x{2212}(.*)|\((.*\d.*)\))$", r"-\1\2")  # as in accounts
        self._bare = _without_unit(signed)
        self._is_percent = mask(pc.match_substring_regex(signed, r"^[^eE]*%[^eE]*$"))
        self._fits = {mark: mask(pc.match_substring_regex(self._bare, pattern)) for mark, pattern in _PATTERNS.items()}

    @property
    def is_number(self) -> Mask:
        return self._fits["point"] | self._fits["comma"]

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark, if some value can be read in only one way."""
        lead = int(self._fits["comma"].sum()) - int(self._fits["point"].sum())
        if lead == 0 and (self._fits["comma"] == self._fits["point"]).all():
            return None
        return "comma" if lead > 0 else "point"

    def two_faced(self, marks: str) -> str | None:
        """A value such as 1,234 that holds one of `marks` and is a number under both conventions."""
        either = self._bare.filter(self._fits["point"] & self._fits["comma"])
        found = either.filter(pc.match_substring_regex(either, f"[{marks}]"))
        return found[0].as_py() if len(found) else None

    def plain(self, mark: str) -> pa.Array:
        """Each value with a decimal point and no grouping, or null if it is not a number."""
        numbers = pc.if_else(self._fits[mark], self._bare, None)
        ungrouped = pc.replace_substring_regex(numbers, f"[{',' if mark == 'point' else '.'}{_BLANKS}]", "")
        plain = pc.replace_substring(ungrouped, ",", ".")
        if not self._is_percent.any():
            return plain
        # As a spreadsheet stores it. Dividing by 100 would round twice.
        hundredths = pc.replace_substring_regex(pc.if_else(self._is_percent, plain, None), "(.+)", r"\1e-2")
        return pc.coalesce(hundredths.cast(pa.float64()).cast(plain.type), plain)

    def without_percent_sign(self, among: Mask) -> str | None:
        """A number other than 0 that lacks the sign that others have."""
        if not (self._is_percent & self.is_number).any():
            return None
        found = self._bare.filter(among & self.is_number & ~self._is_percent)
        found = found.filter(pc.match_substring_regex(found, "[1-9]"))
        return found[0].as_py() if len(found) else None


def _without_unit(values: pa.Array) -> pa.Array:
    """Strip a sign that the column uses throughout. Mixed currencies are not numbers."""
    marked = values.filter(pc.match_substring_regex(values, f"[{_UNITS}]"))
    units = [unit for unit in _UNITS if len(marked) and pc.any(pc.match_substring(marked, unit)).as_py()]
    if len(units) != 1:
        return values
    return pc.replace_substring_regex(values, rf"^([+-]?)[{units[0]}][{_BLANKS}]?|[{_BLANKS}]?[{units[0]}]$", r"\1")

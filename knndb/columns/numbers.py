"""Numbers as people write them: either decimal mark, grouped thousands, a unit."""

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.units import BLANKS, PERCENT, split_units
from knndb.common.arrays import Mask, mask

INFINITY = r"(?i)^[+-]?(inf|infinity|∞)$"


def _pattern(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}([{group}{BLANKS}]\d{{3}})+|[1-9]\d?([{group}]\d\d)+[{group}]\d{{3}}"
    return rf"^[+-]?((\d+|{grouped})([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}


class NumberSpellings:
    """Which of a column's distinct values are numbers, under each decimal mark."""

    def __init__(self, values: pa.Array) -> None:
        signed = pc.replace_substring_regex(values, r"^(?:\x{2212}(.*)|\((.*\d.*)\))$", r"-\1\2")  # as in accounts
        self._bare, self._units = split_units(signed)
        self._is_percent = mask(pc.equal(self._units, PERCENT))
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

    def ambiguous(self, marks: str) -> str | None:
        """A value such as 1,234 that holds one of `marks` and is a number under both conventions."""
        either = self._bare.filter(self._fits["point"] & self._fits["comma"])
        found = either.filter(pc.match_substring_regex(either, f"[{marks}]"))
        return found[0].as_py() if len(found) else None

    def plain(self, mark: str) -> pa.Array:
        """Each value with a decimal point and no grouping, or null if it is not a number."""
        numbers = pc.if_else(self._fits[mark], self._bare, None)
        ungrouped = pc.replace_substring_regex(numbers, f"[{',' if mark == 'point' else '.'}{BLANKS}]", "")
        plain = pc.replace_substring(ungrouped, ",", ".")
        if not self._is_percent.any():
            return plain
        # As a spreadsheet stores it. Dividing by 100 would round twice.
        percentages = pc.if_else(self._is_percent, plain, None).to_pylist()
        hundredths = pa.array([None if each is None else _hundredth(each) for each in percentages], pa.float64())
        return pc.coalesce(hundredths.cast(plain.type), plain)

    def units(self, among: Mask) -> list[str]:
        return list(pc.unique(self._units.filter(among & self.is_number)).drop_null().to_pylist())

    def are_in(self, unit: str) -> Mask:
        return mask(pc.equal(self._units, unit))

    @property
    def are_bare(self) -> Mask:
        """The numbers without a unit, other than 0, which needs none."""
        return self.is_number & mask(self._units.is_null()) & mask(pc.match_substring_regex(self._bare, "[1-9]"))


def _hundredth(number: str) -> float:
    digits, _, exponent = number.lower().partition("e")
    return float(f"{digits}e{int(exponent or 0) - 2}")

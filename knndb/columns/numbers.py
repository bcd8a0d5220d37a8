"""Numbers as people write them: either decimal mark, grouped thousands, a unit."""

import numpy as np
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
        if pc.any(pc.match_substring_regex(values, r"\d")).as_py():  # spares words the long patterns
            self._bare, self._units = split_units(_with_minus_signs(values))
            self._fits = {mark: mask(pc.match_substring_regex(self._bare, _PATTERNS[mark])) for mark in _PATTERNS}
        else:
            self._bare, self._units = values, pa.nulls(len(values), values.type)
            self._fits = {mark: np.zeros(len(values), bool) for mark in _PATTERNS}
        self.is_number: Mask = self._fits["point"] | self._fits["comma"]

    def count_only_with(self, mark: str) -> int:
        """How many values are numbers with this decimal mark and not with the other."""
        other = "comma" if mark == "point" else "point"
        return int(np.count_nonzero(self._fits[mark] & ~self._fits[other]))

    def ambiguous(self, marks: str) -> str | None:
        """A value such as 1,234 that holds one of `marks` and is a number under both conventions."""
        either = self._bare.filter(self._fits["point"] & self._fits["comma"])
        found = either.filter(pc.match_substring_regex(either, f"[{marks}]"))
        return found[0].as_py() if len(found) else None

    def plain(self, mark: str) -> pa.Array:
        """Each value with a decimal point and no grouping, or null if it is not a number."""
        numbers = pc.if_else(self._fits[mark], self._bare, None)
        group = "," if mark == "point" else "."
        ungrouped = pc.replace_substring_regex(numbers, f"[{group}{BLANKS}]", "")
        plain = pc.replace_substring(ungrouped, ",", ".")
        are_percentages = self.are_in(PERCENT)
        if not are_percentages.any():
            return plain
        # As a spreadsheet stores it. Dividing by 100 would round twice.
        percentages = pc.if_else(are_percentages, plain, None).to_pylist()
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


def evident_mark(only_with_point: int, only_with_comma: int) -> str | None:
    """The decimal mark, if some value can be read in only one way."""
    if not only_with_point and not only_with_comma:
        return None
    return "comma" if only_with_comma > only_with_point else "point"


def _with_minus_signs(values: pa.Array) -> pa.Array:
    """For a typeset minus, and for brackets as in accounts."""
    if not pc.any(pc.match_substring_regex(values, r"^[\x{2212}(]")).as_py():
        return values
    return pc.replace_substring_regex(values, r"^(?:\x{2212}(.*)|\((.*\d.*)\))$", r"-\1\2")


def _hundredth(number: str) -> float:
    digits, _, exponent = number.lower().partition("e")
    return float(f"{digits}e{int(exponent or 0) - 2}")

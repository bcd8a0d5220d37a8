"""One column of number lists, checked piece by piece."""

import enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import floats, mask, nullable
from knndb.readers.sheet import Sheet, check_width, empty_column, is_list, is_text

_NUMBER = r"(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|null|none|\.\.\.)"
# JSON and Python part the numbers with commas, and NumPy with blanks.
_LIST = rf"(?i)^\[\s*{_NUMBER}(?:(?:\s*,\s*|\s+){_NUMBER})*\s*\]$"
_GAP = r"(?i)^(\?|#?n/?a|nan|null|none)$"


class _Fault(enum.IntEnum):
    """Of several faults, the first of these is reported."""

    NO_LIST = enum.auto()
    SHORTENED = enum.auto()
    LENGTH = enum.auto()


class Embedding:
    """What is known of one column of lists."""

    def __init__(self, is_spelled: bool) -> None:
        self._is_spelled = is_spelled
        self._length: int | None = None
        self._faults: dict[_Fault, str] = {}

    def checked(self, sheet: Sheet, column: pa.Array) -> pa.Array:
        """The column as lists, with any fault noted."""
        if self._is_spelled and is_text(column):
            column = self._parsed(sheet, column)
        if is_list(column):
            self._check_lengths(sheet, column)
        return column

    def fault(self) -> str | None:
        if not self._faults:
            return None if self._length else "its lists are empty"
        first = min(self._faults)
        if self._is_spelled:
            return f"{self._faults[first]} (--nominal compares the lists as text)"
        return self._faults[first]

    def positions(self, origin: str, lists: pa.Array) -> list[pa.Array]:
        length = self._length or 0
        check_width(origin, length)
        matrix = np.full((len(lists), length), np.nan, order="F")
        if is_list(lists):  # a piece in which the column is empty may have it as text
            matrix[mask(lists.is_valid())] = floats(lists.flatten()).reshape(-1, length)
        return [nullable(column) for column in matrix.T]

    def _parsed(self, sheet: Sheet, texts: pa.Array) -> pa.Array:
        texts = pc.if_else(pc.match_substring_regex(texts, _GAP), None, texts)
        row = pc.index(pc.match_substring_regex(texts, _LIST), False).as_py()
        if row >= 0:
            reason = f"{texts[row].as_py()!r:.40} in {sheet.place(row)} is not a list of numbers"
            self._faults.setdefault(_Fault.NO_LIST, reason)
            return empty_column(len(texts))
        row = pc.index(pc.match_substring(texts, "..."), True).as_py()
        if row >= 0:
            reason = f"the list in {sheet.place(row)} was shortened with '...' when it was written"
            self._faults.setdefault(_Fault.SHORTENED, reason)
            return empty_column(len(texts))
        bare = pc.ascii_trim(pc.replace_substring(texts, ",", " "), "[] \t\r\n")
        lists = pc.ascii_split_whitespace(bare)
        items = lists.flatten()
        numbers = pc.if_else(pc.ascii_is_alpha(items), None, items).cast(pa.float64())
        return type(lists).from_arrays(lists.offsets, numbers, mask=lists.is_null())

    def _check_lengths(self, sheet: Sheet, lists: pa.Array) -> None:
        lengths = pc.list_value_length(lists)
        if self._length is None:
            self._length = pc.first(lengths).as_py()
        row = pc.index(pc.not_equal(lengths, self._length or 0), True).as_py()
        if row >= 0:
            reason = f"the list in {sheet.place(row)} has {lengths[row]} numbers, and the first {self._length}"
            self._faults.setdefault(_Fault.LENGTH, reason)


def are_mostly_lists(texts: pa.Array) -> bool:
    if not pc.any(pc.starts_with(texts, "[")).as_py():
        return False
    values = texts.filter(pc.invert(pc.match_substring_regex(texts, _GAP)))
    return bool(mask(pc.match_substring_regex(values, _LIST)).mean() > 0.5)

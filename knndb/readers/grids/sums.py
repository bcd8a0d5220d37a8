"""Whether the numbers in one of the last rows of a table are the sums or the means of those above them."""

import contextlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, floats
from knndb.readers.sheet import Sheet

_DECIMAL_MARKS = ".,"
_AMOUNT = re.compile(r"[^\w]*\d[\d.,'\s]*(e[+-]?\d+)?[^\w]*", re.IGNORECASE)
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def is_amount(cell: str | None) -> bool:
    return cell is not None and _AMOUNT.fullmatch(cell) is not None


@dataclass(frozen=True)
class _Addends:
    total: float = 0.0
    count: int = 0
    not_zero: int = 0

    def plus(self, cells: pa.Array, mark: str) -> "_Addends":
        numbers = _finite(_numbers(cells, mark))
        return _Addends(
            self.total + float(numbers.sum()),
            self.count + len(numbers),
            self.not_zero + int(np.count_nonzero(numbers)),
        )


class Sums:
    """Rows are given by their positions in `tail`. `earlier` reads the sheets above it again.

    Running sums would cost every file more than parsing it does, and few files have totals.
    """

    def __init__(self, tail: Sheet, earlier: Callable[[], Iterable[Sheet]], rows_in_view: int) -> None:
        self._tail, self._earlier = tail, earlier
        self._first = max(0, len(tail) - rows_in_view)
        self._earlier_addends: dict[str, dict[int, _Addends]] = {}

    def is_summary(self, at: int, positions: Sequence[int]) -> bool:
        """Whether most of these cells in a row are the sums or the means of their columns."""
        summaries = [position for position in positions if self._is_sum_or_mean(at, position)]
        return 2 * len(summaries) > len(positions)

    def count_addends(self, at: int, positions: Sequence[int]) -> int:
        """How many numbers add up to these cells in a row; 0 unless all of them are sums."""
        if not all(self._could_be_sum(at, position) for position in positions):
            return 0
        count = 0
        for position in positions:
            addends = self._addends_of_sum(at, position)
            if addends is None:
                return 0
            count += addends.not_zero
        return count

    def _could_be_sum(self, at: int, position: int) -> bool:
        """The rows in view rule out nearly every ordinary row, so that whole columns are seldom read."""
        for mark in _DECIMAL_MARKS:
            numbers = _numbers(self._tail.columns[position][self._first : at + 1], mark)
            if numbers[-1] == 0 or abs(numbers[-1]) > _finite(numbers[:-1]).max(initial=0):
                return True
        return False

    def _addends_of_sum(self, at: int, position: int) -> _Addends | None:
        for mark in _DECIMAL_MARKS:
            above = self._above(at, position, mark)
            if above.count > 1 and self._shows(at, position, mark, above.total):
                return above
        return None

    def _is_sum_or_mean(self, at: int, position: int) -> bool:
        for mark in _DECIMAL_MARKS:
            above = self._above(at, position, mark)
            summaries = [above.total, above.total / above.count] if above.count > 1 else []
            if any(self._shows(at, position, mark, summary) for summary in summaries):
                return True
        return False

    def _shows(self, at: int, position: int, mark: str, number: float) -> bool:
        """Whether a cell is this number, as far as its decimals go."""
        cell = self._tail.columns[position][at : at + 1]
        decimals = re.search(rf"\{mark}(\d+)", cell[0].as_py())
        rounding = 0.5 * 10.0 ** -len(decimals[1]) if decimals else 0.0
        return bool(np.isclose(_numbers(cell, mark)[0], number, rtol=1e-9, atol=rounding))

    def _above(self, at: int, position: int, mark: str) -> _Addends:
        if mark not in self._earlier_addends:
            self._earlier_addends[mark] = self._add_up_earlier(mark)
        return self._earlier_addends[mark][position].plus(self._tail.columns[position][:at], mark)

    def _add_up_earlier(self, mark: str) -> dict[int, _Addends]:
        """In one pass, for every column that may be asked about."""
        in_view = [column[self._first :].to_pylist() for column in self._tail.columns]
        addends = {position: _Addends() for position, cells in enumerate(in_view) if any(map(is_amount, cells))}
        for sheet in self._earlier():
            for position in addends:
                addends[position] = addends[position].plus(sheet.columns[position], mark)
        return addends


def _numbers(cells: pa.Array, mark: str) -> Floats:
    """Roughly, without currency signs and grouping. NaN for whatever is no number."""
    if mark == ".":
        with contextlib.suppress(pa.ArrowInvalid):
            return floats(cells)
    bare = pc.replace_substring_regex(cells, rf"[^\pL\d{mark}-]", "")
    with_point = pc.replace_substring(bare, mark, ".")
    return floats(pc.if_else(pc.match_substring_regex(with_point, _PLAIN_NUMBER), with_point, None))


def _finite(numbers: Floats) -> Floats:
    return numbers[np.isfinite(numbers)]

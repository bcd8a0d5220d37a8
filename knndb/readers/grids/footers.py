"""Totals and remarks below a table, which would pass for examples and stretch every range."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, floats
from knndb.common.errors import KnnError
from knndb.readers.sheet import Sheet

FOOTER_ROWS = 30
_TOTAL_WORDS = (
    r"(grand |sub-? ?)?total[se]?|totaal|sum|summ[ae]|suma|somme|gesamt|insgesamt|итого|всего|[合总總][计計]"
    r"|average|avg|mean|mittelwert|moyenne|promedio|平均"
)
_REMARK_WORDS = r"(data )?sources?|(foot)?notes?|n\.?b\.?|quellen?|hinweis|fuente|fonte|bron|источник|注|出典|来源"
_TOTAL = re.compile(rf"({_TOTAL_WORDS})\W*", re.IGNORECASE)
_BEGINS_AS_TOTAL = re.compile(rf"({_TOTAL_WORDS})\b", re.IGNORECASE)
_REMARK = re.compile(rf"({_REMARK_WORDS}) ?[:\N{{FULLWIDTH COLON}}]|[*†#]+ |©", re.IGNORECASE)
_AMOUNT = re.compile(r"[^\w]*\d[\d.,'\s]*(e[+-]?\d+)?[^\w]*", re.IGNORECASE)
# How many numbers must add up to an unnamed row for that to be doubtful, and for it to be no chance.
_DOUBTFUL_ADDENDS, _CERTAIN_ADDENDS = 3, 6
_PROSE_WORDS = 4

_Row = Sequence[str | None]


def is_remark(text: str) -> bool:
    return _REMARK.match(text) is not None


def footer_note(place: str, text: str) -> str:
    return f"Passed over {place} and any rows below it, as a footer: {text!r:.60}. If it is an example, move it up."


def drop_footer(sheet: Sheet) -> None:
    """Pass over what is surely a footer, and refuse what may be one. The sheet has no empty rows."""
    if len(sheet.names) < 2 or len(sheet) < 2:
        return
    tail = _Tail(sheet)
    loose = tail.start_of_loose_text()
    end = tail.start_of_totals(loose)
    if end == loose:
        end = tail.start_of_remarks(loose)
        tail.refuse_doubtful_text(loose, end)
    if end < len(sheet):
        sheet.notes.append(footer_note(sheet.place(end), " ".join(_filled(tail.row(end)))))
        sheet.keep_rows(np.arange(end))


class _Tail:
    """The last rows of a sheet, by their positions in it."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._first = max(0, len(sheet) - 2 * FOOTER_ROWS)
        self._highest_footer = max(1, len(sheet) - FOOTER_ROWS)
        self._rows: dict[int, _Row] = {}

    def row(self, at: int) -> _Row:
        if at not in self._rows:
            self._rows[at] = [column[at].as_py() for column in self._sheet.columns]
        return self._rows[at]

    def start_of_loose_text(self) -> int:
        """Where the last rows begin that hold only a line of text each."""
        start = len(self._sheet)
        while start > self._highest_footer and self._is_loose_text(start - 1):
            start -= 1
        return start

    def _is_loose_text(self, at: int) -> bool:
        first, *others = _filled(self.row(at))
        if not others:
            return not _AMOUNT.fullmatch(first)
        if not is_remark(first):
            return False
        # A remark can run over several cells, but an example in a column of prose can begin like one.
        above = self._cells_above(at, self.row(at).index(first))
        if sum(map(is_remark, above)) > len(above) / 2:
            return False
        is_prose = any(len(cell.split()) >= _PROSE_WORDS for cell in above if not is_remark(cell))
        return not is_prose or self._has_gaps(at) or self._is_set_apart(at)

    def _is_set_apart(self, at: int) -> bool:
        """Whether an empty row lies above this one, and not above the one before."""
        numbers = self._sheet.row_numbers
        if numbers is None or at < 2:
            return False
        return bool(numbers[at] - numbers[at - 1] > numbers[at - 1] - numbers[at - 2])

    def start_of_remarks(self, loose: int) -> int:
        return next((at for at in range(loose, len(self._sheet)) if self._opens_remarks(at)), len(self._sheet))

    def _opens_remarks(self, at: int) -> bool:
        return is_remark(_filled(self.row(at))[0])

    def refuse_doubtful_text(self, start: int, end: int) -> None:
        """A lone cell may be an example with gaps. It is in doubt if it is wordier than its column."""
        for at in range(start, end):
            text = _filled(self.row(at))[0]
            above = self._cells_above(start, self.row(at).index(text))
            words = len(text.split())
            usual = max((len(cell.split()) for cell in above), default=words)
            is_odd = words > usual + 1 or (words > 1 and self._is_set_apart(at)) or _TOTAL.fullmatch(text)
            if is_odd and text not in above:
                raise self._doubt(at, "a remark below the table")

    def start_of_totals(self, end: int) -> int:
        """Where the rows of totals begin that end at `end`."""
        start = end
        while start > max(2, self._highest_footer) and self._is_named_total(start - 1):
            start -= 1
        # A name alone proves nothing: Total is also a company.
        for at in range(start, end):
            if self._is_summary(at):
                return at
            if self._has_gaps(at) and self._is_named_only_total(at):
                raise self._doubt(at, "a row of totals")
        addends = self._addends(end - 1)
        if addends >= _CERTAIN_ADDENDS:
            return end - 1
        if addends >= _DOUBTFUL_ADDENDS and self._has_gaps(end - 1):
            raise self._doubt(end - 1, "a row of totals")
        return end

    def _is_named_total(self, at: int) -> bool:
        return _BEGINS_AS_TOTAL.match(_name(self.row(at))) is not None

    def _is_named_only_total(self, at: int) -> bool:
        name = _name(self.row(at))
        column = self._sheet.columns[self.row(at).index(name)]
        return _TOTAL.fullmatch(name) is not None and pc.sum(pc.equal(column, name)).as_py() == 1

    def _has_gaps(self, at: int) -> bool:
        """Whether a row is empty in a column that the row above fills."""
        return any(
            cell is None and above is not None for cell, above in zip(self.row(at), self.row(at - 1), strict=True)
        )

    def _is_summary(self, at: int) -> bool:
        """Whether most numbers in a row are the sums or the means of their columns."""
        verdicts = []
        for position in _amounts(self.row(at)):
            readings = self._readings(at, position)
            verdicts.append(any(_is_sum(*each) or _is_mean(*each) for each in readings))
        return 2 * sum(verdicts) > len(verdicts)

    def _addends(self, at: int) -> int:
        """How many numbers add up to a row that holds nothing but sums; 0 for any other row."""
        positions = _amounts(self.row(at))
        if at < 2 or len(positions) < len(_filled(self.row(at))):
            return 0
        # The tail alone rules out nearly every ordinary row, so that whole columns are seldom read.
        for position in positions:
            readings = self._readings(at, position, since=self._first)
            if not any(abs(total) > above.max(initial=0) or total == 0 for above, total, _ in readings):
                return 0
        count = 0
        for position in positions:
            sums = [each[0] for each in self._readings(at, position) if _is_sum(*each)]
            if not sums:
                return 0
            count += int(np.count_nonzero(sums[0]))
        return count

    def _readings(self, at: int, position: int, since: int = 0) -> list[tuple[Floats, float, float]]:
        """For either decimal mark: the numbers above a cell, its own, and how far rounding may have moved it."""
        cells = self._sheet.columns[position][since : at + 1]
        readings = []
        for mark in ".,":
            numbers = _numbers(cells, mark)
            decimals = re.search(rf"\{mark}(\d+)", cells[-1].as_py())
            rounding = 0.5 * 10.0 ** -len(decimals[1]) if decimals else 0.0
            above = numbers[:-1]
            readings.append((above[np.isfinite(above)], float(numbers[-1]), rounding))
        return readings

    def _cells_above(self, end: int, position: int) -> list[str]:
        return _filled(self._sheet.columns[position][self._first : end].to_pylist())

    def _doubt(self, at: int, what: str) -> KnnError:
        return KnnError(f"{self._sheet.place(at)} looks like {what}. Remove it, or fill its gaps with ?.")


def _filled(row: _Row) -> list[str]:
    return [cell for cell in row if cell is not None]


def _amounts(row: _Row) -> list[int]:
    return [position for position, cell in enumerate(row) if cell is not None and _AMOUNT.fullmatch(cell)]


def _name(row: _Row) -> str:
    return next((cell for cell in _filled(row) if not _AMOUNT.fullmatch(cell)), "")


def _numbers(cells: pa.Array, mark: str) -> Floats:
    """Roughly, without currency signs and grouping. NaN for whatever is no number."""
    if mark == ".":
        with contextlib.suppress(pa.ArrowInvalid):
            return floats(cells)
    bare = pc.replace_substring(pc.replace_substring_regex(cells, rf"[^\pL\d{mark}-]", ""), mark, ".")
    return floats(pc.if_else(pc.match_substring_regex(bare, r"^-?\d*\.?\d+$"), bare, None))


def _is_sum(above: Floats, total: float, rounding: float) -> bool:
    return len(above) > 1 and bool(np.isclose(total, above.sum(), rtol=1e-9, atol=rounding))


def _is_mean(above: Floats, mean: float, rounding: float) -> bool:
    return len(above) > 1 and bool(np.isclose(mean, above.mean(), rtol=1e-9, atol=rounding))

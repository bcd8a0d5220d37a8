"""Totals and remarks below a table, which would pass for examples and stretch every range."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from knndb.common.errors import KnnError
from knndb.readers.batching import joined
from knndb.readers.grids.sums import Sums, is_amount
from knndb.readers.sheet import Sheet

FOOTER_ROWS = 30
_ROWS_IN_VIEW = 2 * FOOTER_ROWS  # a footer, and rows to compare it with
_TOTAL_WORDS = (
    r"(grand |sub-? ?)?total[se]?|totaal|sum|summ[ae]|suma|somme|gesamt|insgesamt|итого|всего|[合总總][计計]"
    r"|average|avg|mean|mittelwert|moyenne|promedio|平均"
)
_REMARK_WORDS = r"(data )?sources?|(foot)?notes?|n\.?b\.?|quellen?|hinweis|fuente|fonte|bron|источник|注|出典|来源"
_TOTAL = re.compile(rf"({_TOTAL_WORDS})\W*", re.IGNORECASE)
_BEGINS_AS_TOTAL = re.compile(rf"({_TOTAL_WORDS})\b", re.IGNORECASE)
_REMARK = re.compile(rf"({_REMARK_WORDS}) ?[:\N{{FULLWIDTH COLON}}]|[*†#]+ |©", re.IGNORECASE)
# How many numbers must add up to an unnamed row for that to be doubtful, and for it to be no chance.
_DOUBTFUL_ADDENDS, _CERTAIN_ADDENDS = 3, 6
_PROSE_WORDS = 4

_Row = Sequence[str | None]


def is_remark(text: str) -> bool:
    return _REMARK.match(text) is not None


def footer_note(place: str, text: str) -> str:
    return f"Passed over {place} and any rows below it, as a footer: {text!r:.60}. If it is an example, move it up."


def without_footer(
    sheets: Iterable[Sheet], read_again: Callable[[], Iterable[Sheet]], has_all_rows: bool
) -> Iterator[Sheet]:
    """Pass over what is surely a footer, and refuse what may be one. The sheets have no empty rows."""
    last: list[Sheet] = []
    passed = 0
    for sheet in sheets:
        last.append(sheet)
        while sum(map(len, last[1:])) >= _ROWS_IN_VIEW:
            passed += 1
            yield last.pop(0)
    sheet = joined(last)
    _drop_footer(sheet, earlier=lambda: itertools.islice(read_again(), passed), has_all_rows=has_all_rows)
    yield sheet


def _drop_footer(sheet: Sheet, earlier: Callable[[], Iterable[Sheet]], has_all_rows: bool) -> None:
    if len(sheet.names) < 2 or len(sheet) < 2:
        return
    tail = _Tail(sheet, earlier)
    loose = tail.start_of_loose_text()
    end = tail.start_of_totals(loose, has_all_rows)
    if end == loose:
        end = tail.start_of_remarks(loose)
        tail.refuse_doubtful_text(loose, end)
    if end < len(sheet):
        # This speaks for any remarks below it too.
        sheet.notes = [footer_note(sheet.place(end), " ".join(_filled(tail.row(end))))]
        sheet.keep_rows(np.arange(end))


class _Tail:
    """The last rows of a table, by their positions in its last sheet. `earlier` reads the other sheets again."""

    def __init__(self, sheet: Sheet, earlier: Callable[[], Iterable[Sheet]]) -> None:
        self._sheet, self._earlier = sheet, earlier
        self._sums = Sums(sheet, earlier, _ROWS_IN_VIEW)
        self._first = max(0, len(sheet) - _ROWS_IN_VIEW)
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
            return not is_amount(first)
        if not is_remark(first):
            return False
        # A remark can run over several cells, but an example in a column of prose can begin like one.
        above = self._cells_above(at, self.row(at).index(first))
        others_above = [cell for cell in above if not is_remark(cell)]
        if len(others_above) < len(above) / 2:
            return False
        is_prose = any(len(cell.split()) >= _PROSE_WORDS for cell in others_above)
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

    def start_of_totals(self, end: int, can_add_up: bool) -> int:
        """Where the rows of totals begin that end at `end`."""
        start = end
        while start > max(2, self._highest_footer) and self._is_named_total(start - 1):
            start -= 1
        # A name alone proves nothing: Total is also a company.
        for at in range(start, end):
            if self._sums.is_summary(at, _amounts(self.row(at))):
                return at
            if (self._has_gaps(at) or not can_add_up) and self._is_named_only_total(at):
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
        if not _TOTAL.fullmatch(name):
            return False
        position = self.row(at).index(name)
        sheets = itertools.chain([self._sheet], self._earlier())
        matches = (pc.equal(sheet.columns[position], name) for sheet in sheets)
        return bool(sum(each.true_count for each in matches) == 1)

    def _has_gaps(self, at: int) -> bool:
        """Whether a row is empty in a column that the row above fills."""
        return any(
            cell is None and above is not None for cell, above in zip(self.row(at), self.row(at - 1), strict=True)
        )

    def _addends(self, at: int) -> int:
        """How many numbers add up to a row that holds nothing but sums; 0 for any other row."""
        positions = _amounts(self.row(at))
        if at < 2 or len(positions) < len(_filled(self.row(at))):
            return 0
        return self._sums.count_addends(at, positions)

    def _cells_above(self, end: int, position: int) -> list[str]:
        return _filled(self._sheet.columns[position][self._first : end].to_pylist())

    def _doubt(self, at: int, what: str) -> KnnError:
        return KnnError(f"{self._sheet.place(at)} looks like {what}. Remove it, or fill its gaps with ?.")


def _filled(row: _Row) -> list[str]:
    return [cell for cell in row if cell is not None]


def _amounts(row: _Row) -> list[int]:
    return [position for position, cell in enumerate(row) if is_amount(cell)]


def _name(row: _Row) -> str:
    return next((cell for cell in _filled(row) if not is_amount(cell)), "")

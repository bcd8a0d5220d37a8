"""Parses the rows of a delimited table, a block of lines at a time."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from knndb.common import limits
from knndb.common.arrays import Ints
from knndb.common.errors import KnnError, first_line
from knndb.common.formulas import unprotect
from knndb.readers.grids.footers import FOOTER_ROWS, footer_note, is_remark
from knndb.readers.grids.grid import Cells
from knndb.readers.sheet import trimmed

_NA = "NA"
_LARGEST_ARROW_BLOCK = 1 << 30


@dataclass(frozen=True)
class Format:
    """How the rows are written, judged by the first of them."""

    delimiter: str
    width: int
    quoted_columns: list[int]  # in these, a bare NA is missing
    has_padded_quotes: bool


@dataclass(frozen=True)
class _RaggedRow:
    number: int
    width: int
    text: str


class Body:
    """One pass over the rows below the header. It remembers what a block means for those after it."""

    def __init__(self, origin: str, form: Format, first_number: int) -> None:
        self._origin, self._form = origin, form
        self._next_number = first_number
        self._unfinished = b""  # a row whose quote is still open
        self._ragged: list[_RaggedRow] = []
        self._has_bare_na = False
        self._with_quoted_na: set[int] = set()

    def cells(self, lines: bytes) -> Cells:
        lines = self._unfinished + lines
        table, row_numbers = self._parse(lines)
        self._note_nas(table)
        has_apostrophes = b"'" in lines
        columns = [self._tidy(column, at, has_apostrophes) for at, column in enumerate(table.columns)]
        remarks = self._remarks(columns, row_numbers)
        if len(self._unfinished) > limits.OPEN_QUOTE_BYTES:
            raise self._open_quote()
        # A file that leaves NA bare for a gap means a quoted one as a value.
        marks_own_gaps = set(self._with_quoted_na) if self._has_bare_na else set()
        return Cells(columns, row_numbers, marks_own_gaps=marks_own_gaps, remarks=remarks)

    def finish(self) -> None:
        if self._unfinished:
            raise self._open_quote()

    def _parse(self, lines: bytes) -> tuple[pa.Table, Ints]:
        """The rows that end within these lines, with their numbers.

        The lines may end inside quotes. So a mark is put after them that closes any open quote, and adds too many
        fields. Arrow then always hands back the last row as ragged: the mark, after whatever was unfinished.
        """
        mark = b'\x01"' + self._form.delimiter.encode() * self._form.width
        line_break = b"" if not lines or lines.endswith((b"\n", b"\r")) else b"\n"
        table, odd_rows = self._read_csv(b"".join([lines, line_break, mark]))
        self._unfinished = odd_rows.pop().text.encode().removesuffix(mark)

        numbers = self._next_number + np.arange(len(table) + len(odd_rows))
        self._next_number += len(numbers)
        for row in odd_rows:
            if self._bare(row.text):
                self._ragged.append(_RaggedRow(int(numbers[row.number - 1]), row.actual_columns, row.text))
        return table, np.delete(numbers, [row.number - 1 for row in odd_rows])

    def _read_csv(self, data: bytes) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
        """The rows of the right width, as text with null for a bare NA, and the others."""
        odd_rows = []

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            odd_rows.append(row)
            return "skip"

        names = [str(position) for position in range(self._form.width)]
        # Rows are numbered only on one thread.
        read = pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_LARGEST_ARROW_BLOCK)
        parse = pyarrow.csv.ParseOptions(
            delimiter=self._form.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        )
        convert = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            check_utf8=False,
            null_values=[_NA],
            strings_can_be_null=bool(self._form.quoted_columns),
            quoted_strings_can_be_null=False,
        )
        try:
            return pyarrow.csv.read_csv(pa.py_buffer(data), read, parse, convert), odd_rows
        except pa.ArrowInvalid as error:
            raise KnnError(f"{self._origin} cannot be read as CSV: {first_line(error)}") from error

    def _note_nas(self, table: pa.Table) -> None:
        if any(column.null_count for column in table.columns):
            self._has_bare_na = True
        self._with_quoted_na.update(at for at in self._form.quoted_columns if pc.index(table[at], _NA).as_py() >= 0)

    def _tidy(self, column: pa.ChunkedArray, position: int, has_apostrophes: bool) -> pa.Array:
        if column.null_count and position not in self._form.quoted_columns:
            column = column.fill_null(_NA)
        if self._form.has_padded_quotes:  # Arrow takes a quote that follows a blank for part of the value
            column = pc.replace_substring_regex(column, r'^ +"(.*)" *$', r"\1")
        return trimmed(unprotect(column) if has_apostrophes else column)

    def _remarks(self, columns: list[pa.Array], row_numbers: Ints) -> list[str]:
        """Rows of another width are an error, except for remarks below the last row. Returns a note on those."""
        if not self._ragged:
            return []
        first = self._ragged[0]
        above = int(np.searchsorted(row_numbers, first.number))
        is_last = all(column[above:].null_count == len(column) - above for column in columns)
        text = self._bare(first.text)
        if is_last and is_remark(text) and len(self._ragged) <= FOOTER_ROWS:
            return [footer_note(f"{self._origin}, row {first.number}", text)]
        raise KnnError(
            f"{self._origin}, row {first.number} should have {self._form.width} fields, not {first.width}: "
            f"{first.text[:60]!r}. Correct or remove it; a value that holds {self._form.delimiter!r} needs quotes."
        )

    def _bare(self, text: str) -> str:
        return text.strip(f'{self._form.delimiter}" \t\r\n')

    def _open_quote(self) -> KnnError:
        return KnnError(f"{self._origin}, row {self._next_number}: a quote is opened and never closed.")

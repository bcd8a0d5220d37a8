"""CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from knndb.common.arrays import Ints
from knndb.common.errors import KnnError, first_line
from knndb.common.formulas import unprotect
from knndb.options.sources import ReadOptions
from knndb.readers.grids.footers import FOOTER_ROWS, footer_note, is_remark
from knndb.readers.grids.grid import has_empty_rows, restore_empty_rows, sheet_from_grid
from knndb.readers.sheet import Sheet, check_width, trimmed
from knndb.readers.text import dialect
from knndb.readers.text.layout import Layout, find_layout, without_header

_BLOCK_BYTES = 1 << 24
_NA = "NA"


@dataclass
class _Body:
    columns: list[pa.ChunkedArray]  # null for a bare NA, if that was asked for
    row_numbers: Ints
    ragged: list[pyarrow.csv.InvalidRow]  # the rows with too many or too few fields


def read_delimited(
    origin: str, text: str, suffix: str, options: ReadOptions, expected: Collection[str], as_queries: bool
) -> Sheet:
    if "\0" in text[: dialect.HEAD_CHARACTERS]:
        raise KnnError(f"{origin} holds NUL characters. It is not text, is damaged, or needs --encoding.")
    head = dialect.read_head(origin, text, options.delimiter or dialect.likeliest_delimiter(origin, text, expected))
    if options.delimiter in (None, " ") and dialect.is_parted_by_blanks(origin, head, expected):
        text = dialect.single_blanks(text)
        head = dialect.read_head(origin, text, " ")
    delimiter = head.delimiter
    layout = without_header(head) if options.no_header else find_layout(origin, head, suffix, expected)
    check_width(origin, layout.width)
    quoted = dialect.quoted_columns(head, layout.skipped, layout.width)
    has_padded_quotes = delimiter != " " and f'{delimiter} "' in text[: dialect.HEAD_CHARACTERS]
    ends_in_quote = text[-1000:].rstrip().rstrip(delimiter).endswith('"')
    above = "".join(head.lines[: layout.skipped]).encode(errors="replace")
    data = pa.py_buffer(text.encode(errors="replace"))[len(above) :]
    del text
    body = _parse(origin, data, delimiter, layout, finds_bare_na=bool(quoted))
    if not as_queries:
        data = None  # frees the text of a large file before its columns are copied
    if len(body.row_numbers) and not ends_in_quote and re.search("[\r\n]", body.columns[-1][-1].as_py() or ""):
        raise KnnError(f"{origin}, row {body.row_numbers[-1]}: a quote is opened and never closed.")

    marks_own_gaps = _columns_with_quoted_na(body.columns, quoted)
    columns = [_cells(body.columns.pop(0), at in quoted, has_padded_quotes) for at in range(layout.width)]
    remarks = _ragged_remarks(origin, body, columns, delimiter, layout)
    sheet = sheet_from_grid(origin, layout.names, columns, body.row_numbers, marks_own_gaps=marks_own_gaps)
    sheet.semicolons = delimiter == ";"
    sheet.notes = layout.notes + (sheet.notes or remarks)  # a footer above the remarks speaks for them too
    if layout.orange is not None:
        layout.orange.apply(sheet, expected)
    if as_queries and has_empty_rows(sheet, layout.skipped + 1):
        blank_lines = _blank_lines(origin, data, delimiter, layout) if layout.width > 1 else []
        restore_empty_rows(sheet, layout.skipped + 1, blank_lines)
    return sheet


def _parse(origin: str, data: pa.Buffer, delimiter: str, layout: Layout, finds_bare_na: bool) -> _Body:
    if not data.size:
        return _Body([pa.chunked_array([], pa.string())] * layout.width, np.empty(0, int), [])
    passed_over: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_odd_row(row: pyarrow.csv.InvalidRow) -> str:
        passed_over.append(row.number - 1)
        if row.text.strip(f'{delimiter}" \t\r\n'):
            ragged.append(row)
        return "error" if len(ragged) > FOOTER_ROWS else "skip"

    names = [str(position) for position in range(layout.width)]
    try:
        table = pyarrow.csv.read_csv(
            data,
            # Rows are numbered only on one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_odd_row
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[_NA],
                strings_can_be_null=finds_bare_na,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if ragged:
            raise _wrong_width(origin, ragged[0], delimiter, layout) from error
        raise KnnError(f"{origin} cannot be read as CSV: {first_line(error)}") from error
    row_numbers = np.delete(np.arange(len(table) + len(passed_over)), passed_over) + layout.skipped + 1
    return _Body(list(table.columns), row_numbers, ragged)


def _wrong_width(origin: str, row: pyarrow.csv.InvalidRow, delimiter: str, layout: Layout) -> KnnError:
    return KnnError(
        f"{origin}, row {row.number + layout.skipped} should have {layout.width} fields, not {row.actual_columns}: "
        f"{row.text[:60]!r}. Correct or remove it; a value that holds {delimiter!r} needs quotes."
    )


def _ragged_remarks(origin: str, body: _Body, columns: list[pa.Array], delimiter: str, layout: Layout) -> list[str]:
    """Rows of another width are an error, except for remarks below the last row. Returns a note on those."""
    if not body.ragged:
        return []
    first = body.ragged[0]
    number = first.number + layout.skipped
    above = int(np.searchsorted(body.row_numbers, number))
    is_last = all(column[above:].null_count == len(column) - above for column in columns)
    text = first.text.strip(f'{delimiter}" \t\r\n')
    if not (is_last and is_remark(text)):
        raise _wrong_width(origin, first, delimiter, layout)
    return [footer_note(f"{origin}, row {number}", text)]


def _columns_with_quoted_na(columns: list[pa.ChunkedArray], quoted: list[int]) -> list[int]:
    """A file that leaves NA bare for a gap means a quoted one as a value."""
    if not any(column.null_count for column in columns):
        return []
    return [at for at in quoted if pc.index(columns[at], _NA).as_py() >= 0]


def _cells(column: pa.ChunkedArray, is_quoted: bool, has_padded_quotes: bool) -> pa.Array:
    if column.null_count and not is_quoted:
        column = column.fill_null(_NA)
    if has_padded_quotes:  # Arrow takes a quote that follows a blank for part of the value
        column = pc.replace_substring_regex(column, r'^ +"(.*)" *$', r"\1")
    return trimmed(unprotect(column))


def _blank_lines(origin: str, data: pa.Buffer, delimiter: str, layout: Layout) -> list[int]:
    """The numbers of the rows without even a delimiter, which Arrow reads like any other empty row."""
    rows = csv.reader(io.StringIO(data.to_pybytes().decode(), newline=""), delimiter=delimiter)
    try:
        numbered = enumerate(rows, start=layout.skipped + 1)
        return [number for number, row in numbered if len(row) < 2 and not "".join(row).strip()]
    except csv.Error as error:
        raise KnnError(f"{origin} cannot be read as CSV: {first_line(error)}") from error

"""CSV, TSV and their kin."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from knndb import limits
from knndb.errors import KnnError, first_line
from knndb.formulas import unprotect
from knndb.options import ReadOptions
from knndb.readers.grid import HEAD_ROWS, header_position, sheet_from_grid
from knndb.readers.sheet import Sheet, check_width, trimmed
from knndb.text import fold

# In order of preference: a comma is the likeliest to stand inside values.
_DELIMITERS = "\t;|,"
_HEAD_CHARACTERS = 1 << 20
_BLOCK_BYTES = 1 << 24


def read_delimited(origin: str, text: str, options: ReadOptions, expected: Collection[str]) -> Sheet:
    start = text[:_HEAD_CHARACTERS]
    if "\0" in start:
        raise KnnError(f"{origin} holds NUL characters. It is not text, is damaged, or needs --encoding.")
    delimiter = options.delimiter or max(_DELIMITERS, key=lambda each: _fitness(origin, start, each, expected))
    head, offsets = _head(origin, start, delimiter)
    header = None if options.no_header else head[header_position(origin, head, expected)]
    skipped = 0 if header is None else head.index(header) + 1
    width = _usual_width(head[skipped:]) if header is None else _body_width(header, head[skipped:])
    check_width(origin, width)
    body = pa.py_buffer(text.encode(errors="replace"))[len(start[: offsets[skipped]].encode(errors="replace")) :]
    ends_in_quote = text[-1000:].rstrip().rstrip(delimiter).endswith('"')
    del text
    cells, blank_rows = _parse(origin, body, delimiter, width, skipped)
    del body
    row_numbers = np.delete(np.arange(len(cells[0]) + len(blank_rows)), blank_rows) + skipped + 1
    if len(row_numbers) and not ends_in_quote and re.search("[\r\n]", cells[-1][-1].as_py()):
        raise KnnError(f"{origin}, row {row_numbers[-1]}: a quote is opened and never closed.")
    has_padded_quotes = f'{delimiter} "' in start
    columns = [trimmed(unprotect(_unquoted(cells.pop(0)) if has_padded_quotes else cells.pop(0))) for _ in range(width)]
    names = header and unprotect(pa.array(header[:width])).to_pylist()
    sheet = sheet_from_grid(origin, names, columns, row_numbers)
    sheet.semicolons = delimiter == ";"
    return sheet


def _head(origin: str, start: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the offset at which each begins and the last one ends."""
    stream = io.StringIO(start, newline="")
    rows, offsets = [], [0]
    try:
        for row in itertools.islice(csv.reader(stream, delimiter=delimiter, skipinitialspace=True), HEAD_ROWS):
            rows.append(row)
            offsets.append(stream.tell())
    except csv.Error as error:
        if not rows:
            raise KnnError(
                f"{origin} begins with a cell over the limit of {limits.CELL_CHARACTERS:,} characters."
            ) from error
    return rows, offsets


def _fitness(origin: str, start: str, delimiter: str, expected: Collection[str]) -> tuple[int, float]:
    """How well a delimiter cuts the first rows: into the expected names, then into rows of one width."""
    if delimiter not in start and delimiter != ",":
        return 0, -1
    try:
        rows = [row for row in _head(origin, start[: _HEAD_CHARACTERS // 4], delimiter)[0] if row]
    except KnnError:
        return 0, -1
    wanted = {fold(name) for name in expected}
    hits = max((len(wanted.intersection(map(fold, row))) for row in rows[:20]), default=0)
    width = _usual_width(rows)
    regularity = sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0
    return hits, regularity or (0.0 if delimiter == "," else -1.0)


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
    return widths.most_common(1)[0][0] if widths else 1


def _body_width(header: list[str], body: list[list[str]]) -> int:
    """The header's width, unless just the header or just the body ends its lines with delimiters."""
    named = max(at for at, name in enumerate(header) if name.strip()) + 1
    usual = _usual_width(body)
    is_padding = usual >= named and not any(cell.strip() for row in body for cell in row[named:])
    return usual if is_padding else len(header)


def _parse(
    origin: str, body: pa.Buffer, delimiter: str, width: int, skipped: int
) -> tuple[list[pa.ChunkedArray], list[int]]:
    """The cells as text, and the positions of the blank rows that were passed over."""
    if not body.size:
        return [pa.chunked_array([], pa.string())] * width, []
    blank_rows: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_odd_row(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f'{delimiter}" \t\r\n'):
            ragged.append(row)
            return "error"
        blank_rows.append(row.number - 1)
        return "skip"

    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            body,
            # Rows are numbered only on one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_odd_row
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise KnnError(f"{origin} cannot be read as CSV: {first_line(error)}") from error
        raise KnnError(
            f"{origin}, row {ragged[0].number + skipped} should have {width} fields, not {ragged[0].actual_columns}: "
            f"{ragged[0].text[:60]!r}. Correct or remove it; a value that holds {delimiter!r} needs quotes."
        ) from error
    return list(table.columns), blank_rows


def _unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow takes a quote that follows a blank for part of the value."""
    return pc.replace_substring_regex(cells, r'^ +"(.*)" *$', r"\1")

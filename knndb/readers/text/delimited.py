"""CSV, TSV and their kin."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace

from knndb.common import limits
from knndb.common.errors import KnnError, first_line
from knndb.readers.grids.grid import WHOLE, Cells, Stretch, sheets_from_grid, with_empty_rows
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet, check_width
from knndb.readers.text import dialect
from knndb.readers.text.body import Body, Format
from knndb.readers.text.files import Block, TextFile
from knndb.readers.text.layout import TextLayout, find_layout, without_header


@dataclass(frozen=True)
class Form:
    """What the first rows of a file say about all of it."""

    layout: TextLayout
    format: Format
    is_aligned: bool
    bytes_above: int  # the rows of data

    @classmethod
    def of(cls, text: TextFile, reading: ReadRequest) -> "Form":
        origin, start, options = text.origin, text.start, reading.options
        if "\0" in start:
            raise KnnError(f"{origin} holds NUL characters. It is not text, is damaged, or needs --encoding.")
        delimiter = options.delimiter or dialect.likeliest_delimiter(origin, start, reading.expected)
        head = dialect.read_head(origin, start, delimiter)
        may_be_aligned = options.delimiter in (None, " ")
        is_aligned = may_be_aligned and dialect.is_parted_by_blanks(origin, head, reading.expected)
        if is_aligned:
            head = dialect.read_head(origin, dialect.single_blanks(start), " ")
        layout = without_header(head) if options.no_header else find_layout(origin, head, text.suffix, reading.expected)
        check_width(origin, layout.width)
        quoted_columns = dialect.quoted_columns(head, layout.skipped, layout.width)
        has_padded_quotes = head.delimiter != " " and f'{head.delimiter} "' in start
        bytes_above = len("".join(head.lines[: layout.skipped]).encode())
        return cls(
            layout, Format(head.delimiter, layout.width, quoted_columns, has_padded_quotes), is_aligned, bytes_above
        )


def read_delimited(text: TextFile, reading: ReadRequest) -> Iterator[Sheet]:
    table = _Table(text, reading, Form.of(text, reading))
    if not reading.as_queries:
        return table.sheets()
    return with_empty_rows(table.sheets(), table.first_number, table.blank_lines())


def read_stretch(text: TextFile, reading: ReadRequest, form: Form, stretch: Stretch) -> Iterator[Sheet]:
    """Some lines of a file. Unless they are its first, they are taken to have this `form`."""
    if stretch.is_first:
        return _Table(text, reading, Form.of(text, reading)).sheets(stretch)
    without_head = replace(form, layout=replace(form.layout, skipped=0), bytes_above=0)
    return _Table(text, reading, without_head).sheets(stretch)


class _Table:
    def __init__(self, text: TextFile, reading: ReadRequest, form: Form) -> None:
        self._text, self._reading = text, reading
        self._layout, self._format = form.layout, form.format
        self._is_aligned, self._bytes_above = form.is_aligned, form.bytes_above
        self.first_number = form.layout.skipped + 1

    def sheets(self, stretch: Stretch = WHOLE) -> Iterator[Sheet]:
        origin, resources = self._text.origin, self._reading.resources
        for sheet in sheets_from_grid(origin, self._layout.names, self._cells, resources, stretch):
            sheet.semicolons = self._format.delimiter == ";"
            if self._layout.orange is not None:
                self._layout.orange.apply(sheet, self._reading.expected)
            sheet.notes = self._layout.notes + sheet.notes
            yield sheet

    def blank_lines(self) -> Iterator[bool]:
        """For each row, whether it lacks even a delimiter. Arrow reads that like any other empty row."""
        if self._format.width == 1:
            return
        lines = (line for block in self._blocks() for line in io.StringIO(block.data.decode(), newline=""))
        try:
            for row in csv.reader(lines, delimiter=self._format.delimiter):
                yield len(row) < 2 and not "".join(row).strip()
        except csv.Error as error:
            raise KnnError(f"{self._text.origin} cannot be read as CSV: {first_line(error)}") from error

    def _cells(self) -> Iterator[Cells]:
        body = Body(self._text.origin, self._format, self.first_number)
        rows = 0
        for block in self._blocks():
            cells = body.cells(block.data)
            rows += len(cells.row_numbers)
            self._reading.report(block.bytes_read, self._text.size, rows=rows, columns=self._format.width)
            yield cells
        body.finish()

    def _blocks(self) -> Iterator[Block]:
        """The lines below the header."""
        blocks = _with_single_blanks(self._text.blocks()) if self._is_aligned else self._text.blocks()
        to_skip = self._bytes_above
        for block in blocks:
            yield block._replace(data=block.data[to_skip:])
            to_skip = max(to_skip - len(block.data), 0)


def _with_single_blanks(blocks: Iterator[Block]) -> Iterator[Block]:
    """Blanks inside quotes stay, so a block that ends inside quotes waits for the next."""
    for block in blocks:
        lines = block.data.decode()
        while dialect.ends_inside_quotes(lines) and len(lines) <= limits.OPEN_QUOTE_BYTES:
            following = next(blocks, None)
            if following is None:
                break
            block = following
            lines += block.data.decode()
        yield block._replace(data=dialect.single_blanks(lines).encode())

"""Spreadsheets: xlsx and its relatives."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from knndb.errors import KnnError, first_line, listing
from knndb.options import ReadOptions
from knndb.readers.grid import HEAD_ROWS, header_position, sheet_from_grid
from knndb.readers.records import as_text, has_fractions
from knndb.readers.sheet import Sheet, trimmed
from knndb.text import Names


def read_workbook(path: Path, options: ReadOptions, expected: Collection[str]) -> Sheet:
    origin = str(path)
    try:
        with CalamineWorkbook.from_path(path) as book:
            cells = book.get_sheet_by_name(_sheet_name(origin, book, options.sheet), load_merged_cells=False)
            values = cells.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise KnnError(f"{origin} cannot be read as a spreadsheet: {first_line(error)}") from error
    rows = [[as_text(cell) or "" for cell in row] for row in values]
    skipped = 0 if options.no_header else header_position(origin, rows[:HEAD_ROWS], expected) + 1
    width = len(rows[0]) if rows else 0
    columns = [trimmed(pa.array([row[at] for row in rows[skipped:]], pa.string())) for at in range(width)]
    header = rows[skipped - 1] if skipped else None
    pointed = [at for at in range(width) if has_fractions(row[at] for row in values[skipped:])]
    return sheet_from_grid(origin, header, columns, np.arange(skipped, len(rows)) + 1, pointed)


def _sheet_name(origin: str, book: CalamineWorkbook, wanted: str | None) -> str:
    if wanted is not None:
        return book.sheet_names[Names(book.sheet_names, "sheet", origin)[wanted]]
    filled = [name for name in book.sheet_names if book.get_sheet_by_name(name, load_merged_cells=False).height]
    if len(filled) > 1:
        raise KnnError(f"{origin} has several sheets: {listing(filled)}. Choose one with --sheet.")
    return (filled or book.sheet_names)[0]

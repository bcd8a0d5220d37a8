"""Spreadsheets: xlsx and its relatives."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from knndb.common.errors import KnnError, first_line, listing
from knndb.common.text import fold
from knndb.readers.choices import chosen_name
from knndb.readers.grids.grid import Cells, sheets_from_grid, with_empty_rows
from knndb.readers.grids.header import HEAD_ROWS, units_note
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet, trimmed
from knndb.readers.typed.records import column_of, has_fractions
from knndb.readers.typed.spelling import as_text
from knndb.readers.workbooks.merged import Merge, fill_down, find_header
from knndb.readers.workbooks.padding import padded_cells


def read_workbook(path: Path, reading: ReadRequest) -> Iterator[Sheet]:
    origin = str(path)
    name, values, merges, notes = _read_sheet(path, reading)
    padded = padded_cells(path, name)
    for (row, column), text in padded.items():
        values[row][column] = text
    header, skipped = None, 0
    if not reading.options.no_header:
        head = [[(as_text(cell) or "").strip() for cell in row] for row in values[:HEAD_ROWS]]
        header, skipped = find_header(origin, head, merges, reading.expected)
        units = units_note(origin, head, skipped)
        if units is not None:
            notes.append(units)
            skipped += 1
    fill_down(values, merges, skipped)
    cells = _cells(values, skipped, codes={column for row, column in padded if row >= skipped})
    del values  # as Python's objects, they take many times the room
    [sheet] = sheets_from_grid(origin, header, lambda: [cells], reading.resources)
    sheet.notes = notes + sheet.notes
    yield from with_empty_rows([sheet], skipped + 1) if reading.as_queries else [sheet]


def _read_sheet(path: Path, reading: ReadRequest) -> tuple[str, list[list[Any]], list[Merge], list[str]]:
    """The chosen sheet's name, its rows of values and its merged cells, and any note on the choice."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            name, notes = _chosen_sheet(str(path), book, reading.options.sheet, reading.expected)
            cells = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
            values: list[list[Any]] = cells.to_python(skip_empty_area=False)
            return name, values, _merges(cells, values), notes
    except CalamineError as error:
        raise KnnError(f"{path} cannot be read as a spreadsheet: {first_line(error)}") from error


def _cells(values: list[list[Any]], skipped: int, codes: Collection[int]) -> Cells:
    width = len(values[0]) if values else 0
    columns = [[row[at] for row in values[skipped:]] for at in range(width)]
    return Cells(
        [trimmed(column_of(column)) for column in columns],
        np.arange(skipped, len(values)) + 1,
        decimal_points=[at for at, column in enumerate(columns) if has_fractions(column)],
        codes=codes,
    )


def _merges(cells: CalamineSheet, values: list[list[Any]]) -> list[Merge]:
    """The merged ranges, cut to the rows and columns that hold anything."""
    try:
        ranges = cells.merged_cell_ranges
    except MergedCellsNotSupported:
        return []
    height, width = len(values), len(values[0]) if values else 0
    merges = [
        Merge(range(top, min(bottom + 1, height)), range(left, min(right + 1, width)))
        for (top, left), (bottom, right) in ranges
    ]
    return [merge for merge in merges if merge.rows and merge.columns]


def _chosen_sheet(
    origin: str, book: CalamineWorkbook, wanted: str | None, expected: Collection[str]
) -> tuple[str, list[str]]:
    """The sheet's name, and a note if it was picked from several by the columns that it names."""
    if wanted is not None:
        return chosen_name(wanted, book.sheet_names, "sheet", origin), []
    if len(book.sheet_names) == 1:
        return book.sheet_names[0], []
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) < 2:
        return (filled or sheets)[0].name, []
    fitting = [sheet.name for sheet in filled if _names_any(sheet, expected)]
    if len(fitting) != 1:
        raise KnnError(
            f"{origin} has several sheets: {listing(sheet.name for sheet in filled)}. Choose one with --sheet."
        )
    return fitting[0], [f"Read the sheet {fitting[0]!r}, the only one in {origin} with these columns. --sheet chooses."]


def _names_any(sheet: CalamineSheet, expected: Collection[str]) -> bool:
    cells = {fold(str(cell)) for row in sheet.to_python(nrows=HEAD_ROWS) for cell in row}
    return not cells.isdisjoint(map(fold, expected))

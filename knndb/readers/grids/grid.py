"""Makes a sheet of the cells below a header as people lay them out: with empty rows and columns, and footers."""

import functools
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints, mask
from knndb.common.errors import KnnError
from knndb.readers.grids.footers import drop_footer
from knndb.readers.grids.header import is_number
from knndb.readers.sheet import Sheet


def sheet_from_grid(
    origin: str,
    header: Sequence[str] | None,
    columns: list[pa.Array],
    row_numbers: Ints,
    *,
    decimal_points: Collection[int] = (),
    codes: Collection[int] = (),
    marks_own_gaps: Collection[int] = (),
) -> Sheet:
    """Drop the empty rows and the unnamed empty columns of trimmed text, and name the rest.

    The keywords give columns by position, as `Sheet` does by name; `codes` are declared nominal.
    """
    names = [name.strip() for name in header or []]
    names += [""] * (len(columns) - len(names))
    used = [at for at, column in enumerate(columns) if names[at] or column.null_count < len(column)]
    if not used:
        raise KnnError(f"{origin} is empty.")
    for at in used[1:] if header is not None else []:
        if not names[at]:
            raise KnnError(f"{origin}: column {at + 1} has values but no header. Give it a name.")
    named = {at: f"column{number}" if header is None else names[at] for number, at in enumerate(used, start=1)}
    sheet = Sheet(
        origin,
        list(named.values()),
        [columns[at] for at in used],
        row_numbers,
        unnamed=header is None,
        decimal_points={named[at] for at in decimal_points},
        declared_types={named[at]: "nominal" for at in codes},
        marks_own_gaps={named[at] for at in marks_own_gaps},
    )
    if all(column.null_count for column in sheet.columns):
        has_cells = functools.reduce(pc.or_, (column.is_valid() for column in sheet.columns))
        sheet.keep_rows(np.flatnonzero(mask(has_cells)))
    if header is not None:
        _refuse_second_header(sheet)
    drop_footer(sheet)
    return sheet


def has_empty_rows(sheet: Sheet, first_number: int) -> bool:
    """Whether rows were dropped between the one numbered `first_number` and the last filled one."""
    return sheet.row_numbers is not None and len(sheet) > 0 and sheet.row_numbers[-1] - first_number >= len(sheet)


def restore_empty_rows(sheet: Sheet, first_number: int, blank_lines: Collection[int] = ()) -> None:
    """An empty row is a query like any other. A blank line is none, but counts, so that results line up."""
    if sheet.row_numbers is None or not has_empty_rows(sheet, first_number):
        return
    empty = np.setdiff1d(np.arange(first_number, sheet.row_numbers[-1]), [*blank_lines])
    numbers = np.union1d(sheet.row_numbers, empty)
    picks = pc.index_in(pa.array(numbers), pa.array(sheet.row_numbers))
    sheet.columns = [column.take(picks) for column in sheet.columns]
    sheet.row_numbers = numbers
    sheet.counts_blank_lines = True


def _refuse_second_header(sheet: Sheet) -> None:
    """Files that were joined end to end repeat their header, which would pass for an example."""
    named = [(name, column) for name, column in zip(sheet.names, sheet.columns, strict=True) if name]
    if len(named) < 2 or all(is_number(name) for name, _ in named):
        return
    rows = np.flatnonzero(mask(pc.equal(named[0][1], named[0][0])))
    for name, column in named[1:]:
        if len(rows):
            rows = rows[mask(pc.equal(column.take(rows), name))]
    if len(rows):
        raise KnnError(f"{sheet.place(rows[0])} repeats the header. Remove that row.")

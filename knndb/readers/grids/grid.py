"""Makes sheets of the cells below a header as people lay them out: with empty rows and columns, and footers."""

import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints, mask
from knndb.common.errors import KnnError
from knndb.common.resources import Resources
from knndb.readers.grids.footers import without_footer
from knndb.readers.grids.header import is_number
from knndb.readers.holding import held_back
from knndb.readers.sheet import Sheet


@dataclass
class Cells:
    """Some rows of trimmed text. Columns are given by position, where `Sheet` gives them by name."""

    columns: list[pa.Array]
    row_numbers: Ints
    decimal_points: Collection[int] = ()
    codes: Collection[int] = ()  # declared nominal
    marks_own_gaps: Collection[int] = ()
    remarks: list[str] = field(default_factory=list)  # notes on what was passed over below the last row


@dataclass(frozen=True)
class Stretch:
    """Which of a table's rows a reader has, where several share them."""

    is_first: bool
    is_last: bool


WHOLE = Stretch(is_first=True, is_last=True)


def sheets_from_grid(
    origin: str,
    header: Sequence[str] | None,
    read_cells: Callable[[], Iterable[Cells]],
    resources: Resources,
    stretch: Stretch = WHOLE,
) -> Iterator[Sheet]:
    """Drop the footer, the empty rows and the unnamed empty columns, and name the rest.

    `read_cells` is called again only if a row of totals has to be checked.
    """
    grid = _Grid(origin, header)
    sheets = map(grid.sheet, held_back(read_cells(), grid.settles_columns, resources))
    if not stretch.is_last:
        return map(_without_remarks, sheets)
    return without_footer(sheets, lambda: map(grid.sheet, read_cells()), has_all_rows=stretch.is_first)


def _without_remarks(sheet: Sheet) -> Sheet:
    if sheet.notes:
        raise KnnError(f"{sheet.origin} ends in a remark, with more rows to come. Remove it.")
    return sheet


class _Grid:
    def __init__(self, origin: str, header: Sequence[str] | None) -> None:
        self._origin = origin
        self._has_header = header is not None
        self._names = {at: name.strip() for at, name in enumerate(header or []) if name.strip()}
        self._used = set(self._names)

    def settles_columns(self, cells: Cells) -> bool:
        """Note which columns have values. Returns whether later rows can add none."""
        self._used.update(at for at, column in enumerate(cells.columns) if column.null_count < len(column))
        if not self._has_header:
            return len(self._used) == len(cells.columns)
        for at in sorted(self._used)[1:]:
            if at not in self._names:
                raise KnnError(f"{self._origin}: column {at + 1} has values but no header. Give it a name.")
        return 0 in self._used

    def sheet(self, cells: Cells) -> Sheet:
        if not self._used:
            raise KnnError(f"{self._origin} is empty.")
        used = sorted(self._used)
        if self._has_header:
            names = {at: self._names.get(at, "") for at in used}
        else:
            names = {at: f"column{number}" for number, at in enumerate(used, start=1)}
        sheet = Sheet(
            self._origin,
            list(names.values()),
            [cells.columns[at] for at in used],
            cells.row_numbers,
            unnamed=not self._has_header,
            decimal_points={names[at] for at in cells.decimal_points},
            declared_types={names[at]: "nominal" for at in cells.codes},
            marks_own_gaps={names[at] for at in cells.marks_own_gaps},
            notes=list(cells.remarks),
        )
        _drop_empty_rows(sheet)
        if self._has_header:
            _refuse_second_header(sheet)
        return sheet


def _drop_empty_rows(sheet: Sheet) -> None:
    if all(column.null_count for column in sheet.columns):
        has_cells = functools.reduce(pc.or_, (column.is_valid() for column in sheet.columns))
        sheet.keep_rows(np.flatnonzero(mask(has_cells)))


def _refuse_second_header(sheet: Sheet) -> None:
    """Files that were joined end to end repeat their header, which would pass for an example."""
    named = [(name, column) for name, column in zip(sheet.names, sheet.columns, strict=True) if name]
    if len(named) < 2 or all(is_number(name) for name, _ in named):
        return
    first_name, first_column = named[0]
    rows = np.flatnonzero(mask(pc.equal(first_column, first_name)))
    for name, column in named[1:]:
        if len(rows):
            rows = rows[mask(pc.equal(column.take(rows), name))]
    if len(rows):
        raise KnnError(f"{sheet.place(rows[0])} repeats the header. Remove that row.")


def with_empty_rows(sheets: Iterable[Sheet], first_number: int, blank_lines: Iterable[bool] = ()) -> Iterator[Sheet]:
    """An empty row is a query like any other. A blank line is none, but counts, so that results line up.

    `blank_lines` has a flag for each row from the one numbered `first_number`, and is read only as far as needed.
    """
    flags = iter(blank_lines)
    next_number = next_flag = first_number
    for sheet in sheets:
        sheet.counts_blank_lines = True
        if len(sheet) and sheet.row_numbers is not None:
            end = int(sheet.row_numbers[-1]) + 1
            if end - next_number > len(sheet):
                blanks = list(itertools.compress(range(next_flag, end), flags))
                next_flag = end
                _add_empty_rows(sheet, sheet.row_numbers, np.setdiff1d(np.arange(next_number, end), blanks))
            next_number = end
        yield sheet


def _add_empty_rows(sheet: Sheet, filled: Ints, wanted: Ints) -> None:
    numbers = np.union1d(filled, wanted)
    picks = pc.index_in(pa.array(numbers), pa.array(filled))
    sheet.columns = [column.take(picks) for column in sheet.columns]
    sheet.row_numbers = numbers

"""Finds the table in a grid of cells as people lay it out: under a title, with empty rows and columns."""

import functools
import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.arrays import Ints, mask
from knndb.errors import KnnError
from knndb.readers.sheet import Sheet
from knndb.text import fold

HEAD_ROWS = 200
_TOTAL = re.compile(
    r"((grand )?total[se]?|totaal|sum|summ[ae]|suma|somme|gesamt|итого|[合总總][计計]):?", re.IGNORECASE
)
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+")


def header_position(origin: str, head: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The header is the first row that names the most of the expected columns, else the first full row."""
    filled = [[cell for cell in row if cell.strip()] for row in head]
    if not any(filled):
        raise KnnError(f"{origin} is empty.")
    wanted = {fold(name) for name in expected}
    hits = [len(wanted & {fold(cell) for cell in row}) for row in filled]
    usual = Counter(len(row) for row in filled if row).most_common(1)[0][0]
    full = [at for at, row in enumerate(head) if filled[at] and len(filled[at]) + _has_index(row) >= usual]
    if max(hits):
        best = [at for at, count in enumerate(hits) if count == max(hits)]
        return next((at for at in best if at in full), best[0])
    cells = [cell.strip() for cell in filled[full[0]]]
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    if 2 * len(numbers) >= len(cells) and not _is_counting(numbers):
        raise KnnError(
            f"{origin}, row {full[0] + 1} looks like data, not like a header. If the file has no header, "
            "pass --no-header. If that is the header, `load` needs one of its names, as with --label."
        )
    return full[0]


def _has_index(row: Sequence[str]) -> bool:
    """Whether a row could be a header that leaves its first column unnamed."""
    return len(row) > 1 and not row[0].strip() and all(cell.strip() for cell in row[1:])


def _is_counting(numbers: list[str]) -> bool:
    return numbers == [str(number) for number in range(len(numbers))]


def sheet_from_grid(
    origin: str,
    header: Sequence[str] | None,
    columns: list[pa.Array],
    row_numbers: Ints,
    decimal_points: Collection[int] = (),
) -> Sheet:
    """Drop the empty rows and the unnamed empty columns of trimmed text, and name the rest."""
    names = [name.strip() for name in header or []]
    names += [""] * (len(columns) - len(names))
    used = [at for at, column in enumerate(columns) if names[at] or column.null_count < len(column)]
    if not used:
        raise KnnError(f"{origin} is empty.")
    for at in used[1:] if header is not None else []:
        if not names[at]:
            raise KnnError(f"{origin}: column {at + 1} has values but no header. Give it a name.")
    columns = [columns[at] for at in used]
    if all(column.null_count for column in columns):
        has_cells = functools.reduce(pc.or_, (column.is_valid() for column in columns))
        columns = [column.filter(has_cells) for column in columns]
        row_numbers = row_numbers[mask(has_cells)]
    named = {at: f"column{number}" if header is None else names[at] for number, at in enumerate(used, start=1)}
    sheet = Sheet(origin, list(named.values()), columns, row_numbers, unnamed=header is None)
    sheet.decimal_points = {named[at] for at in decimal_points}
    if header is not None:
        _refuse_second_header(sheet)
        _refuse_total(sheet)
    return sheet


def _refuse_second_header(sheet: Sheet) -> None:
    """Files that were joined end to end repeat their header, which would pass for an example."""
    named = [(name, column) for name, column in zip(sheet.names, sheet.columns, strict=True) if name]
    if len(named) < 2 or all(_NUMBER.fullmatch(name) for name, _ in named):
        return
    rows = np.flatnonzero(mask(pc.equal(named[0][1], named[0][0])))
    for name, column in named[1:]:
        if len(rows):
            rows = rows[mask(pc.equal(column.take(rows), name))]
    if len(rows):
        raise KnnError(f"{sheet.place(rows[0])} repeats the header. Remove that row.")


def _refuse_total(sheet: Sheet) -> None:
    """A last row of sums would pass for an example, and stretch every range."""
    last = [column[-1].as_py() for column in sheet.columns] if len(sheet) > 2 else []
    at = next((at for at, cell in enumerate(last) if cell is not None), None)
    if at is None or None not in last or not _TOTAL.fullmatch(last[at]):
        return
    if pc.sum(pc.equal(sheet.columns[at], last[at])).as_py() == 1:
        raise KnnError(f"{sheet.place(len(sheet) - 1)} looks like a row of totals. Remove it, or fill its gaps with ?.")

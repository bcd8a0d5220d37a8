"""A sheet's merged cells: a value that stands for several rows, and headers of several rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from knndb.common.text import fold
from knndb.readers.grids.header import HEAD_ROWS, Rows, header_position, is_number


@dataclass(frozen=True)
class Merge:
    rows: range
    columns: range


def fill_down(values: list[list[Any]], merges: Sequence[Merge], first_row: int) -> None:
    """Give each row of the body the value that is merged over it."""
    for merge in merges:
        top, left = merge.rows[0], merge.columns[0]
        if top >= first_row:
            for row in merge.rows:
                values[row][left] = values[top][left]


def find_header(origin: str, rows: Rows, merges: Sequence[Merge], expected: Collection[str]) -> tuple[list[str], int]:
    """The columns' names, and the number of rows above the body."""
    head = rows[:HEAD_ROWS]
    merges = [merge for merge in merges if merge.rows[-1] < len(head)]
    shown = _as_shown(head, [merge for merge in merges if not _is_title(head, merge)])
    position = header_position(origin, shown, expected)
    top, bottom = _header_rows(head, merges, position)
    lowest = [cell for cell, above in zip(head[bottom], shown[top], strict=True) if cell or above]
    if top == bottom or (all(lowest) and len(set(map(fold, lowest))) == len(lowest)):
        return list(head[bottom]), bottom + 1
    shown = _as_shown(head, merges)
    wanted = {fold(name) for name in expected}
    return [_name(parts, wanted) for parts in zip(*shown[top : bottom + 1], strict=True)], bottom + 1


def _is_title(head: Rows, merge: Merge) -> bool:
    filled = [cell for cell in head[merge.rows[0]] if cell]
    return len(merge.columns) > 1 and len(filled) == 1


def _as_shown(head: Rows, merges: Sequence[Merge]) -> list[list[str]]:
    shown = [list(row) for row in head]
    for merge in merges:
        for row in merge.rows:
            for column in merge.columns:
                shown[row][column] = head[merge.rows[0]][merge.columns[0]]
    return shown


def _header_rows(head: Rows, merges: Sequence[Merge], position: int) -> tuple[int, int]:
    """The first and last of the rows that merged cells join to the one at `position`."""
    top = bottom = position
    while top > 0 and _are_joined(head, merges, top - 1) and not _is_only_title(head, merges, top - 1):
        top -= 1
    while bottom + 1 < len(head) and _are_joined(head, merges, bottom):
        bottom += 1
    return top, bottom


def _is_only_title(head: Rows, merges: Sequence[Merge], row: int) -> bool:
    return any(row in merge.rows and _is_title(head, merge) for merge in merges)


def _are_joined(head: Rows, merges: Sequence[Merge], upper: int) -> bool:
    """Whether a cell spans this row and the next, or heads several names in the next."""
    lower = head[upper + 1]
    for merge in merges:
        if upper in merge.rows and upper + 1 in merge.rows:
            return True
        if upper in merge.rows and len(merge.columns) > 1:
            has_names = all(lower[column] for column in merge.columns)
            # Numbers can be names, such as years, but not where they fill the row.
            if has_names and (not any(map(is_number, lower)) or _has_gap_below_name(head[upper], lower)):
                return True
    return False


def _has_gap_below_name(upper: Sequence[str], lower: Sequence[str]) -> bool:
    return any(name and not cell for name, cell in zip(upper, lower, strict=True))


def _name(parts: Sequence[str], wanted: set[str]) -> str:
    """`bill` above `length` is `bill length`, unless the caller knows it as `length`."""
    words = list(dict.fromkeys(part.strip() for part in parts if part.strip()))
    joined = " ".join(words)
    if words and fold(joined) not in wanted and fold(words[-1]) in wanted:
        return words[-1]
    return joined

"""Finds the header among the first rows of a grid of cells."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from knndb.errors import KnnError
from knndb.text import fold

HEAD_ROWS = 200
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?|[+-]?[0-9]+\.")

Rows = Sequence[Sequence[str]]


class NoHeaderError(KnnError):
    """The table begins with data, at `position` among the rows."""

    position = 0


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def header_position(origin: str, head: Rows, expected: Collection[str]) -> int:
    """The header is the first row that names the most of the expected columns, else the first full row."""
    filled = [[cell for cell in row if cell.strip()] for row in head]
    if not any(filled):
        raise KnnError(f"{origin} is empty.")
    wanted = {fold(name) for name in expected}
    hits = [len(wanted & {fold(cell) for cell in row}) for row in filled]
    usual = Counter(len(row) for row in filled if row).most_common(1)[0][0]
    full = [at for at, row in enumerate(head) if filled[at] and (len(filled[at]) >= usual or _has_index(row, usual))]
    if max(hits):
        best = [at for at, count in enumerate(hits) if count == max(hits)]
        return next((at for at in best if at in full), best[0])
    if _is_mostly_numbers(filled[full[0]]) or _recurs_below(head[full[0]], head[full[0] + 1 :]):
        error = NoHeaderError(
            f"{origin}, row {full[0] + 1} looks like data, not like a header. If the file has no header, "
            "pass --no-header. If that is the header, `load` needs one of its names, as with --label."
        )
        error.position = full[0]
        raise error
    return full[0]


def _has_index(row: Sequence[str], usual: int) -> bool:
    """Whether a row could be a header that leaves its first column unnamed."""
    return len(row) >= max(usual, 2) and not row[0].strip() and all(cell.strip() for cell in row[1:])


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    numbers = [cell.strip() for cell in cells if is_number(cell)]
    is_counting = numbers == [str(number) for number in range(len(numbers))]
    return 2 * len(numbers) >= len(cells) and not is_counting


def _recurs_below(row: Sequence[str], below: Rows) -> bool:
    """Whether some words of a row are values of their own columns, and with its numbers make up most of it."""
    others = [other for other in below if len(other) == len(row) and other != row]
    words = [at for at, cell in enumerate(row) if cell.strip() and not is_number(cell)]
    recurring = [at for at in words if any(other[at] == row[at] for other in others)]
    return len(recurring) > 0 and 2 * (len(words) - len(recurring)) < len(row) - row.count("")


def heads_numbers(row: Sequence[str], below: Rows) -> bool:
    """Whether a row has a word above a column of numbers, as only a header would."""
    for at, cell in enumerate(row):
        column = [other[at] for other in below if len(other) == len(row) and other[at].strip() not in ("", "NA", "?")]
        if column and all(map(is_number, column)) and cell.strip() not in ("", "NA", "?") and not is_number(cell):
            return True
    return False

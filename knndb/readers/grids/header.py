"""Finds the header among the first rows of a grid of cells."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from knndb.common.errors import KnnError, listing
from knndb.common.text import fold

HEAD_ROWS = 200
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?|[+-]?[0-9]+\.")
_GAPS = ("", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d]{1,12}[23]?")
_NO_VALUE = re.compile(r"|-|[(\[].*[)\]]")
_SAMPLE_ROWS = 30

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
    hits = [len(wanted.intersection(map(fold, set(row)))) if wanted else 0 for row in filled]
    usual = Counter(len(row) for row in filled if row).most_common(1)[0][0]
    full = [at for at, row in enumerate(head) if len(filled[at]) >= usual or _has_index(row, usual)]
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
    return any(_is_word(row[at]) for at in _number_columns(below, len(row)))


def units_note(origin: str, head: Rows, position: int) -> str | None:
    """A note, if the row at `position` gives units: words above the numbers, and no values elsewhere."""
    if position + 2 >= len(head):
        return None
    row = head[position]
    if any(map(is_number, row)):
        return None
    numeric = _number_columns(head[position + 1 :], len(row))
    units = [row[at].strip() for at in numeric if _is_word(row[at]) or row[at].strip() == "-"]
    others = [cell.strip() for at, cell in enumerate(row) if at not in numeric]
    if not units or not all(map(_UNIT.fullmatch, units)):
        return None
    if not all(map(_NO_VALUE.fullmatch, others)) or len(row) < 2:
        return None
    return f"Passed over {origin}, row {position + 1}, as the units of the header: {listing(units, 3)}."


def _number_columns(rows: Rows, width: int) -> list[int]:
    columns = zip(*(row for row in rows[:_SAMPLE_ROWS] if len(row) == width), strict=True)
    return [at for at, cells in enumerate(columns) if not any(map(_is_word, cells)) and any(map(is_number, cells))]


def _is_word(cell: str) -> bool:
    return fold(cell) not in _GAPS and not is_number(cell)

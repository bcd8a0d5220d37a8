"""Where the body of a text table begins, and what its columns are called."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import pyarrow as pa

from knndb.common.formulas import unprotect
from knndb.common.text import fold
from knndb.readers.grids.header import NoHeaderError, Rows, header_position, heads_numbers, units_note
from knndb.readers.text.dialect import Head, usual_width
from knndb.readers.text.orange import OrangeHeader, orange_header

# The UCI archive keeps the names of these files' columns in another file.
_HEADERLESS_SUFFIXES = (".data", ".test", ".trn", ".tst", ".tra", ".tes")


@dataclass(frozen=True)
class TextLayout:
    names: list[str] | None
    skipped: int  # the rows above the body
    width: int
    orange: OrangeHeader | None = None
    notes: list[str] = field(default_factory=list)


def without_header(head: Head) -> TextLayout:
    return TextLayout(None, 0, usual_width(head.rows))


def find_layout(origin: str, head: Head, suffix: str, expected: Collection[str]) -> TextLayout:
    if _has_row_names(head, expected):
        note = f"The header of {origin} is one field short, so the first column is taken for row names, as in R."
        notes = [] if head.lines[0].startswith('"') else [f"{note} If it is not, name every column."]
        return TextLayout(["", *head.rows[0]], 1, len(head.rows[0]) + 1, notes=notes)
    try:
        position = header_position(origin, head.rows, expected)
    except NoHeaderError as error:
        if suffix not in _HEADERLESS_SUFFIXES:
            raise
        return _of_uci(origin, head, error.position, expected)
    names = unprotect(pa.array(head.rows[position], pa.string())).to_pylist()
    below = head.rows[position + 1 :]
    orange = orange_header(names, below, suffix)
    if orange is not None:
        return TextLayout(orange.names, position + 1 + orange.extra_rows, len(names), orange)
    width = _body_width(names, below)
    units = units_note(origin, head.rows, position + 1)
    if units is not None:
        return TextLayout(names[:width], position + 2, width, notes=[units])
    return TextLayout(names[:width], position + 1, width)


def _of_uci(origin: str, head: Head, position: int, expected: Collection[str]) -> TextLayout:
    """Rows with gaps above the first full one are data too. Those of another width are a title."""
    width = len(head.rows[position])
    start = next(at for at, row in enumerate(head.rows) if len(row) == width)
    note = (
        f"{origin} has no header: the data begins in row {start + 1}, and the columns are column1 to column{width}. "
        "If that row is a header, give one of its names, as with --label."
    )
    is_known = start == 0 and any(re.fullmatch(r"column\d+", name) for name in expected)
    return TextLayout(None, start, width, notes=[] if is_known else [note])


def _has_row_names(head: Head, expected: Collection[str]) -> bool:
    """R writes no name above its row names. A title above a header can look much the same."""
    body = [row for row in head.rows[1:] if row]
    if not body or not head.rows[0] or not head.rows[1] or usual_width(body) != len(head.rows[0]) + 1:
        return False
    row_names = {row[0] for row in body}
    if len(row_names) < len(body) or not all(head.rows[0]) or not any(row[-1].strip() for row in body):
        return False
    wanted = {fold(name) for name in expected}
    hits = [len(wanted.intersection(map(fold, row))) for row in (head.rows[0], body[0])]
    if heads_numbers(body[0], body[1:]) or hits[1] > hits[0]:
        return False
    if head.lines[0].startswith('"') and head.lines[1].startswith('"'):
        return len(head.rows[0]) > 1 or head.delimiter == " " or body[0][0] == "1"
    # With commas, the spare field may be half of a number with a decimal comma.
    return head.delimiter in "\t " and len(head.rows[0]) > 1


def _body_width(header: list[str], body: Rows) -> int:
    """The header's width, unless just the header or just the body ends its lines with delimiters."""
    named = max(at for at, name in enumerate(header) if name.strip()) + 1
    usual = usual_width(body)
    is_padding = usual >= named and not any(cell.strip() for row in body for cell in row[named:])
    return usual if is_padding else len(header)

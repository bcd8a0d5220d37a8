"""How a text table parts and quotes its fields, judged by its first rows."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from knndb.common import limits
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.readers.grids.header import HEAD_ROWS, Rows, is_number

_SAMPLE_CHARACTERS = 1 << 18
# In order of preference: a comma is the likeliest to stand inside values.
_DELIMITERS = "\t;|,"
_QUOTED = r'"(?:[^"]|"")*+"'
_SPARE_BLANKS = re.compile(r'("[^"]*")|(?<![^\r\n]) +| +(?![^ \r\n])')
_ALIGNED_NUMBERS = re.compile(r"\d\.? {2,}-?\d")
_IRREGULAR_SHARE = 0.2  # so that a few faulty rows are reported as such


@dataclass(frozen=True)
class Head:
    """The first rows, as cells and as they were written."""

    delimiter: str
    rows: list[list[str]]
    lines: list[str]

    def written(self, at: int) -> list[str]:
        """A row's cells with their quotes."""
        mark = re.escape(self.delimiter)
        return re.findall(rf"(?<![^{mark}])({_QUOTED}|[^{mark}]*)(?:{mark}|$)", self.lines[at].rstrip("\r\n"))


def read_head(origin: str, start: str, delimiter: str) -> Head:
    stream = io.StringIO(start, newline="")
    rows, lines = [], []
    offset = 0
    try:
        for row in itertools.islice(csv.reader(stream, delimiter=delimiter, skipinitialspace=True), HEAD_ROWS):
            rows.append(row)
            lines.append(start[offset : stream.tell()])
            offset = stream.tell()
    except csv.Error as error:
        if not rows:
            raise KnnError(
                f"{origin} begins with a cell over the limit of {limits.CELL_CHARACTERS:,} characters."
            ) from error
    return Head(delimiter, rows, lines)


def usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
    return widths.most_common(1)[0][0] if widths else 1


def likeliest_delimiter(origin: str, text: str, expected: Collection[str]) -> str:
    start = text[:_SAMPLE_CHARACTERS]
    return max(_DELIMITERS, key=lambda delimiter: _fitness(origin, start, delimiter, expected))


def _fitness(origin: str, start: str, delimiter: str, expected: Collection[str]) -> tuple[int, float]:
    """How well a delimiter cuts the first rows: into the expected names, then into rows of one width."""
    if delimiter not in start and delimiter != ",":
        return 0, -1
    try:
        rows = [row for row in read_head(origin, start, delimiter).rows if row]
    except KnnError:
        return 0, -1
    width = usual_width(rows)
    hits = _hits(rows[:20], expected)
    if width < 2:
        return hits, 0.0 if delimiter == "," else -1.0
    regular = [row for row in rows if len(row) == width]
    return hits, len(regular) / len(rows)


def _hits(rows: Rows, expected: Collection[str]) -> int:
    wanted = {fold(name) for name in expected}
    return max((len(wanted.intersection(map(fold, row))) for row in rows), default=0)


def single_blanks(text: str) -> str:
    """A table whose columns are aligned by blanks, with one blank between fields and quotes as CSV has them."""
    return _SPARE_BLANKS.sub(r"\1", text.replace("\t", " ").replace('\\"', '""'))


def ends_inside_quotes(aligned: str) -> bool:
    quotes = aligned.count('"') - aligned.count('\\"')
    return quotes % 2 == 1


def is_parted_by_blanks(origin: str, head: Head, expected: Collection[str]) -> bool:
    """Whether runs of blanks cut the first rows into columns, and the head's own delimiter does not."""
    if not head.rows or (head.delimiter != " " and _has_other_delimiters(head)):
        return False
    rows = [row for row in read_head(origin, single_blanks("".join(head.lines)), " ").rows if row]
    width = usual_width(rows[1:] or rows)
    if width < 2 or len(rows[0]) not in (width, width - 1):
        return False
    irregular = len([row for row in rows[1:] if len(row) != width])
    if head.delimiter == " ":
        return irregular == 0
    if head.delimiter == "\t":
        return irregular == 0 and len(rows[0]) == width and _has_aligning_tabs(head)
    if irregular > _IRREGULAR_SHARE * len(rows) or _hits(head.rows[:1], expected):
        return False
    return _is_r_header(head) or _is_several_columns(rows, width, expected)


def _has_other_delimiters(head: Head) -> bool:
    bare = re.sub(_QUOTED, "", "".join(head.lines))
    if _is_r_header(head):
        bare = re.sub(r"(?<=\d),(?=\d)", "", bare)  # decimal commas
    return any(delimiter in bare for delimiter in ",;|")


def _has_aligning_tabs(head: Head) -> bool:
    """Whether tabs only line the columns up: doubled here and there, or mixed with runs of blanks."""
    lines = [line.strip() for line in head.lines if line.strip()]
    is_uneven = len({line.count("\t") for line in lines}) > 1
    is_doubled = any("\t\t" in line for line in lines)
    return (is_uneven and is_doubled) or _ALIGNED_NUMBERS.search(lines[0]) is not None


def _is_several_columns(rows: Rows, width: int, expected: Collection[str]) -> bool:
    """A single column of names, dates or amounts has blanks too."""
    if len(rows[0]) == 1:
        return False
    body = [row for row in rows[1:] if len(row) == width]
    has_numbers = any(all(map(is_number, column)) for column in zip(*body, strict=True))
    return has_numbers or width > 3 or _hits(rows[:1], expected) > 0


def _is_r_header(head: Head) -> bool:
    """Whether the first line is quoted names with blanks between them."""
    return re.fullmatch(rf"{_QUOTED}( {_QUOTED})*\s*", head.lines[0]) is not None


def quoted_columns(head: Head, skipped: int, width: int) -> list[int]:
    """The columns whose text is always quoted, as by R, so that a bare NA in them is not text."""
    rows = [head.written(at) for at, line in enumerate(head.lines) if '"' in line and at >= skipped - 1]
    # Other writers quote only the text that needs it, which says nothing about an NA.
    special = re.compile(rf'[{re.escape(head.delimiter)}"\r\n]')
    if not any(cell.startswith('"') and not special.search(cell[1:-1]) for row in rows for cell in row):
        return []
    body = [head.written(at) for at in range(skipped, len(head.rows)) if len(head.rows[at]) == width]
    columns = list(zip(*body, strict=False))[:width]
    is_header_quoted = skipped > 0 and head.lines[skipped - 1].startswith('"')
    return [at for at, cells in enumerate(columns) if _is_quoted_text(cells, is_header_quoted)]


def _is_quoted_text(cells: Collection[str], is_header_quoted: bool) -> bool:
    known = [cell for cell in cells if cell not in ("", "NA")]
    return all(cell.startswith('"') for cell in known) if known else is_header_quoted

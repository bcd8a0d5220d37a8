"""What every reader returns: named columns, with no opinion on what they mean."""

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common import limits
from knndb.common.arrays import Ints, text_offsets
from knndb.common.errors import KnnError
from knndb.common.text import fold

NESTED = "it holds nested or binary values, not numbers, dates, text or lists of numbers or of text"
# A column of this name holds the examples' weights, unless another is named.
EXAMPLE_WEIGHT = "(weight)"

_LISTS = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
_NUMBER_ITEMS = (pa.types.is_floating, pa.types.is_integer, pa.types.is_null)
_TEXT_ITEMS = (pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view)


@dataclass
class Sheet:
    """Consecutive rows of a source.

    Each column holds numbers, or trimmed text with null for an empty cell. Before `batches`, it may hold lists.
    """

    origin: str
    names: list[str]
    columns: list[pa.Array]
    row_numbers: Ints | None = None  # as an editor shows them; None counts the source's rows from 1
    unnamed: bool = False  # the source has no header, so the names are made up
    semicolons: bool = False
    decimal_points: Collection[str] = ()  # the columns whose text was spelled from numbers, so never with a comma
    declared_types: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    label: str | None = None  # the source's own idea of its label and id columns
    id: str | None = None
    image_size: str | None = None
    grey: bool | None = None
    case: str | None = None  # "keep" if the source declares values that differ only in letter case
    marks_own_gaps: Collection[str] = ()  # the columns in which only null is missing, and even ? or NA is a value
    unreadable: Mapping[str, str] = field(default_factory=dict)  # columns left empty, with why; an error if used
    vectors: Mapping[str, int] = field(default_factory=dict)  # the length of each list spread to NAME_0, NAME_1, ...
    tag_lists: Collection[str] = ()  # the columns that held lists of text, which are now spelled as JSON
    notes: list[str] = field(default_factory=list)  # what the reader decided for the user
    counts_blank_lines: bool = False  # in a file of queries, a blank line is no row but has a position
    rows_before: int = 0  # in the earlier sheets of the source
    first_row_number: int = 1  # of the source's first row of data

    def __post_init__(self) -> None:
        check_width(self.origin, len(self.names))
        seen: set[str] = set()
        for name, column in zip(self.names, self.columns, strict=True):
            if fold(name) in seen:
                raise KnnError(f"{self.origin} has two columns named {name!r}. Rename one of them.")
            seen.add(fold(name))
            self._check_cell_length(name, column)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def place(self, row: int) -> str:
        number = self.rows_before + row + 1 if self.row_numbers is None else self.row_numbers[row]
        return f"{self.origin}, row {number}"

    def positions(self) -> Ints:
        """Each row's number, counted from the first row of data as 1."""
        if self.counts_blank_lines and self.row_numbers is not None:
            positions: Ints = self.row_numbers - self.first_row_number + 1
            return positions
        return self.rows_before + np.arange(1, len(self) + 1)

    def part(self, rows: slice) -> "Sheet":
        """Some rows, without a copy of their cells."""
        if rows == slice(0, len(self)):
            return self
        part = copy.copy(self)
        part.names = list(self.names)
        part.columns = [column[rows] for column in self.columns]
        part.row_numbers = None if self.row_numbers is None else self.row_numbers[rows]
        part.rows_before += rows.start
        return part

    def keep_rows(self, rows: Ints) -> None:
        if len(rows) < len(self):
            self.columns = [column.take(rows) for column in self.columns]
            self.row_numbers = self.rows_before + rows + 1 if self.row_numbers is None else self.row_numbers[rows]

    def _check_cell_length(self, name: str, column: pa.Array) -> None:
        row = first_long_cell(column)
        if row is not None:
            raise KnnError(
                f"{self.place(row)}: the cell in column {name!r} is longer than the limit of "
                f"{limits.CELL_CHARACTERS:,} characters. Is a quote left open?"
            )


def part_names(name: str, length: int) -> list[str]:
    """Of the columns that a list of numbers is spread to."""
    return [f"{name}_{position}" for position in range(length)]


def first_long_cell(column: pa.Array) -> int | None:
    """The first row whose text is over the limit."""
    if not is_text(column) or _byte_lengths(column).max(initial=0) <= limits.CELL_CHARACTERS:
        return None
    row: int = pc.index(pc.greater(pc.utf8_length(column), limits.CELL_CHARACTERS), True).as_py()
    return row if row >= 0 else None


def check_width(origin: str, columns: int, remedy: str = "") -> None:
    if columns > limits.COLUMNS:
        raise KnnError(f"{origin} has {columns:,} columns; the limit is {limits.COLUMNS:,}. {remedy}".strip())


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_large_string(column.type))


def is_list(column: pa.Array | pa.ChunkedArray) -> bool:
    """Whether a column holds lists of numbers or of text. Lists without any items may have neither type."""
    return is_text_list(column) or _has_items(column, _NUMBER_ITEMS)


def is_text_list(column: pa.Array | pa.ChunkedArray) -> bool:
    return _has_items(column, _TEXT_ITEMS)


def _has_items(column: pa.Array | pa.ChunkedArray, tests: Sequence[Callable[[pa.DataType], bool]]) -> bool:
    if not any(test(column.type) for test in _LISTS):
        return False
    kind = column.type.value_type
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return any(test(kind) for test in tests)


def empty_column(length: int) -> pa.Array:
    return pa.nulls(length, pa.large_string())


def trimmed(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """As text without blanks around it, and with null for an empty cell. Tidy text is not copied."""
    text = column.cast(pa.large_string())
    if isinstance(text, pa.ChunkedArray):
        text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    if _may_hold_blanks(text):
        text = pc.utf8_trim_whitespace(text)
    is_empty = _byte_lengths(text) == 0
    return pc.if_else(is_empty, None, text) if is_empty.any() else text


def _may_hold_blanks(text: pa.Array) -> bool:
    """A look at the bytes is many times faster than a look at each cell."""
    offsets = text_offsets(text)
    if offsets[0] == offsets[-1]:
        return False
    # As signed bytes, all that is not ASCII lies below the blank too.
    signed = np.frombuffer(text.buffers()[2], np.int8)[offsets[0] : offsets[-1]]
    return bool(signed.min() <= ord(" "))


def _byte_lengths(text: pa.Array) -> Ints:
    offsets = text_offsets(text)
    lengths: Ints = offsets[1:] - offsets[:-1]
    return lengths

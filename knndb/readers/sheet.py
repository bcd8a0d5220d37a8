"""What every reader returns: named columns, with no opinion on what they mean."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common import limits
from knndb.common.arrays import Ints, whole
from knndb.common.errors import KnnError
from knndb.common.text import fold

_EXACT_INTEGERS = 2**53
_BINARY = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_binary_view, pa.types.is_fixed_size_binary)


@dataclass
class Sheet:
    """Each column holds numbers, or trimmed text with null for an empty cell; or lists, until `read` spreads them."""

    origin: str
    names: list[str]
    columns: list[pa.Array]
    row_numbers: Ints | None = None  # as an editor shows them; None counts from 1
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
    notes: list[str] = field(default_factory=list)  # what the reader decided for the user
    counts_blank_lines: bool = False  # in a file of queries, a blank line is no row but has a position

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
        return f"{self.origin}, row {row + 1 if self.row_numbers is None else self.row_numbers[row]}"

    def positions(self) -> Ints:
        """Each row's number, counted from the first row of data as 1."""
        if self.counts_blank_lines and self.row_numbers is not None:
            positions: Ints = self.row_numbers - self.row_numbers[0] + 1
            return positions
        return np.arange(1, len(self) + 1)

    def keep_rows(self, rows: Ints) -> None:
        if len(rows) < len(self):
            self.columns = [column.take(rows) for column in self.columns]
            self.row_numbers = rows + 1 if self.row_numbers is None else self.row_numbers[rows]

    def _check_cell_length(self, name: str, column: pa.Array) -> None:
        if is_text(column) and column.nbytes > limits.CELL_CHARACTERS:
            row = pc.index(pc.greater(pc.utf8_length(column), limits.CELL_CHARACTERS), True).as_py()
            if row >= 0:
                raise KnnError(
                    f"{self.place(row)}: the cell in column {name!r} is longer than the limit of "
                    f"{limits.CELL_CHARACTERS:,} characters. Is a quote left open?"
                )


def check_width(origin: str, columns: int, remedy: str = "") -> None:
    if columns > limits.COLUMNS:
        raise KnnError(f"{origin} has {columns:,} columns; the limit is {limits.COLUMNS:,}. {remedy}".strip())


def is_text(column: pa.Array) -> bool:
    return bool(pa.types.is_large_string(column.type))


def is_list(column: pa.Array | pa.ChunkedArray) -> bool:
    """Whether a column holds lists of numbers."""
    kind = column.type
    if not (pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)):
        return False
    return bool(pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type))


def empty_column(length: int) -> pa.Array:
    return pa.nulls(length, pa.large_string())


def trimmed(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    text = whole(pc.utf8_trim_whitespace(column.cast(pa.large_string())))
    is_empty = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(is_empty, None, text) if pc.any(is_empty).as_py() else text


def from_arrow(origin: str, names: Sequence[str], columns: Sequence[pa.Array | pa.ChunkedArray]) -> Sheet:
    """A sheet from typed columns."""
    names = [name.strip() for name in names]
    simple, unreadable = [], {}
    for name, column in zip(names, columns, strict=True):
        cells = _simple_column(column)
        if cells is None:
            unreadable[name] = "it holds nested or binary values, not numbers, dates, text or lists of numbers"
            cells = empty_column(len(column))
        simple.append(cells)
    types = {name: column.type for name, column in zip(names, columns, strict=True)}
    return Sheet(
        origin,
        names,
        simple,
        decimal_points={name for name, kind in types.items() if pa.types.is_decimal(kind)},
        declared_types={name: "nominal" for name, kind in types.items() if pa.types.is_dictionary(kind)},
        unreadable=unreadable,
    )


def _simple_column(column: pa.Array | pa.ChunkedArray) -> pa.Array | None:
    """The column as a sheet holds it, or None if a sheet cannot."""
    kind = column.type
    if isinstance(kind, pa.UuidType):
        return _uuid_text(whole(column).storage)
    if isinstance(kind, pa.JsonType):
        return None
    if isinstance(kind, pa.BaseExtensionType):
        return _simple_column(whole(column).storage)
    if is_list(column):
        return whole(column)
    if pa.types.is_floating(kind):
        return whole(column.cast(pa.float32()) if pa.types.is_float16(kind) else column)
    if pa.types.is_integer(kind):
        ends = pc.min_max(column).as_py().values() if kind.bit_width == 64 else []
        if all(abs(end or 0) <= _EXACT_INTEGERS for end in ends):
            return whole(column)
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):  # as Polars has them
        column = column.cast(pa.dictionary(kind.index_type, pa.large_string()))
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_duration(kind):
        return whole(pc.divide(column.cast(pa.duration("us"), safe=False).cast(pa.int64()), 1e6))
    return None if pa.types.is_nested(kind) else _text(column)


def _text(column: pa.Array | pa.ChunkedArray) -> pa.Array | None:
    """Hive and Impala store text as bare bytes, so bytes that spell text are text."""
    try:
        text = trimmed(column)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return None
    is_binary = any(test(column.type) for test in _BINARY)
    if is_binary and pc.any(pc.match_substring_regex(text, r"[\x00-\x08\x0e-\x1f]")).as_py():
        return None
    return text


def _uuid_text(storage: pa.Array) -> pa.Array:
    texts = [None if value is None else str(uuid.UUID(bytes=value)) for value in storage.to_pylist()]
    return pa.array(texts, pa.large_string())

"""Names for array types, and conversions between NumPy's NaN and Arrow's null."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pyarrow as pa

Floats: TypeAlias = npt.NDArray[np.floating[Any]]
Ints: TypeAlias = npt.NDArray[np.integer[Any]]
Mask: TypeAlias = npt.NDArray[np.bool_]

_ROWS_TO_TRANSPOSE = 1024


def nullable(values: Floats) -> pa.Array:
    return pa.array(np.ascontiguousarray(values), from_pandas=True)


def floats(values: pa.Array | pa.ChunkedArray) -> Floats:
    numbers: Floats = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return numbers


def mask(values: pa.Array | pa.ChunkedArray) -> Mask:
    flags: Mask = values.fill_null(False).to_numpy(zero_copy_only=False)
    return flags


def whole(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def as_lists(matrix: Any) -> pa.Array:
    """One list for each row of a matrix."""
    rows, width = matrix.shape
    return pa.LargeListArray.from_arrays(np.arange(rows + 1) * width, nullable(matrix.ravel()))


def number_within_groups(is_first: Mask) -> Ints:
    """1, 2, 3, ... starting again wherever `is_first` is set."""
    positions = np.arange(len(is_first))
    numbers: Ints = positions - np.maximum.accumulate(np.where(is_first, positions, 0)) + 1
    return numbers


def spans(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every position in each [start, stop), with the number of the span that it belongs to."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


def spread_sample(count: int, size: int) -> Ints:
    """At most `size` evenly spaced positions below `count`."""
    size = min(count, size)
    return np.arange(size) * count // max(size, 1)


def text_offsets(text: pa.Array) -> Ints:
    """Where each cell of a large string array begins among its bytes, and where the last one ends."""
    if not len(text):
        return np.zeros(1, np.int64)
    return np.frombuffer(text.buffers()[1], np.int64, text.offset + len(text) + 1)[text.offset :]


def side_by_side(columns: Sequence[Floats]) -> Floats:
    """A matrix whose rows lie together in memory. It is filled a few rows at a time, which stay in the cache."""
    matrix = np.empty((len(columns[0]), len(columns)))
    for first in range(0, len(matrix), _ROWS_TO_TRANSPOSE):
        rows = slice(first, first + _ROWS_TO_TRANSPOSE)
        matrix[rows] = np.array([column[rows] for column in columns]).T
    return matrix


def to_bytes(table: pa.Table) -> bytes:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return bytes(stream.getvalue())


def from_bytes(stream: bytes | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(stream).read_all()

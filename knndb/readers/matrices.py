"""NumPy arrays, in memory or as .npy and .npz files. An array of pictures keeps their shape."""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.common.errors import KnnError, first_line, listing
from knndb.options.sources import ReadOptions
from knndb.readers.batching import slices
from knndb.readers.choices import chosen_name
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet, check_width
from knndb.readers.typed.arrow import from_arrow
from knndb.readers.typed.records import column_of

_CHANNELS = ("red", "green", "blue")


def read_arrays(path: Path, options: ReadOptions) -> Sheet:
    """In an .npz file, the flat arrays as long as the matrix are further columns, such as the label."""
    origin = str(path)
    try:
        loaded = np.load(path, allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise KnnError(f"{origin} cannot be read as NumPy arrays: {first_line(error)}") from error
    matrices = [name for name, array in arrays.items() if array.ndim > 1] or list(arrays)[:1]
    if options.table is None and len(matrices) != 1:
        raise KnnError(f"{origin} holds the matrices {listing(matrices)}. Choose one with --table.")
    chosen = matrices[0] if options.table is None else chosen_name(options.table, matrices, "matrix", origin)
    extras = {
        name: array for name, array in arrays.items() if name != chosen and array.shape == arrays[chosen].shape[:1]
    }
    return from_matrix(origin, arrays[chosen], extras)


def read_matrix(origin: str, matrix: Any, reading: ReadRequest) -> Iterator[Sheet]:
    _check_rows(origin, matrix)
    width = math.prod(matrix.shape[1:])
    for rows in slices(len(matrix), reading.resources.batch_rows(width)):
        reading.report(rows.stop, len(matrix), rows=rows.stop, columns=width)
        yield from_matrix(origin, matrix[rows], {}, rows.start)


def from_matrix(origin: str, matrix: Any, extras: dict[str, Any], rows_before: int = 0) -> Sheet:
    if not np.ma.isMaskedArray(matrix):
        matrix = np.asarray(matrix)
    _check_rows(origin, matrix)
    width = math.prod(matrix.shape[1:])
    check_width(origin, width)
    is_grey = matrix.ndim == 3 or matrix.shape[3:] == (1,)
    are_pictures = is_grey or matrix.shape[3:] == (len(_CHANNELS),)
    names = [str(at) for at in range(width)]
    if are_pictures:
        names = _pixel_names(matrix.shape[1], matrix.shape[2], is_grey)
    flat = [*matrix.reshape(len(matrix), width).T.copy(order="C"), *extras.values()]
    names += extras
    columns = [column_of(column.tolist()) if column.dtype == object else pa.array(column) for column in flat]
    sheet = from_arrow(origin, names, columns, rows_before)
    sheet.unnamed = not are_pictures
    if are_pictures:
        sheet.image_size, sheet.grey = f"{matrix.shape[2]}x{matrix.shape[1]}", is_grey
    return sheet


def _check_rows(origin: str, matrix: Any) -> None:
    if matrix.ndim == 0 or matrix.dtype.kind not in "biufUO":
        raise KnnError(f"{origin} must hold rows of numbers or text, not {matrix.dtype}.")


def _pixel_names(height: int, width: int, is_grey: bool) -> list[str]:
    endings = [""] if is_grey else [f"_{channel}" for channel in _CHANNELS]
    return [f"pixel_{y}_{x}{ending}" for y in range(height) for x in range(width) for ending in endings]

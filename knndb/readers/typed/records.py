"""Sources that arrive as Python values: JSON, spreadsheets' cells, other databases' rows, dictionaries."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.common.errors import KnnError
from knndb.readers.sheet import Sheet, from_arrow

_COMPOUND = (list, tuple, set, dict, np.ndarray, bytes, bytearray, memoryview)


class JsonFloat(str):
    """A number, as it was written."""


def has_fractions(values: Iterable[Any]) -> bool:
    return any(
        isinstance(value, float | np.floating | Decimal | JsonFloat) and "." in str(as_text(value)) for value in values
    )


def as_text(value: Any) -> str | None:
    """Spell a value as a CSV file would, so that every source goes through one interpretation."""
    is_pandas_gap = type(value).__name__ in ("NAType", "NaTType")
    if value is None or is_pandas_gap or (isinstance(value, Real) and value != value):
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.timedelta):
        return as_text(value.total_seconds())
    return str(value)


def column_of(values: Sequence[Any]) -> pa.Array:
    """Text, or lists of numbers, or else a nested column that no sheet can hold."""
    if not any(isinstance(value, _COMPOUND) for value in values):
        return pa.array([as_text(value) for value in values], pa.string())
    try:
        return pa.array([_numbers(value) for value in values], pa.list_(pa.float64()))
    except (TypeError, ValueError, OverflowError):
        return pa.nulls(len(values), pa.struct([]))


def _numbers(value: Any) -> list[float | None] | None:
    if isinstance(value, list | tuple | np.ndarray):
        return [None if item is None else float(item) for item in value]
    if as_text(value) is None:
        return None
    raise TypeError(value)


def from_records(origin: str, records: Sequence[Any]) -> Sheet:
    for number, record in enumerate(records, start=1):
        if not isinstance(record, Mapping):
            raise KnnError(f"{origin}, row {number}: expected names with values, but found {record!r:.60}.")
    names = list(dict.fromkeys(name for record in records for name in record))
    return from_values(origin, [str(name) for name in names], [[each.get(name) for each in records] for name in names])


def from_values(origin: str, names: Sequence[str], columns: Sequence[Sequence[Any]]) -> Sheet:
    named = list(zip(names, columns, strict=True))
    sheet = from_arrow(origin, names, [column_of(values) for values in columns])
    sheet.decimal_points = {name.strip() for name, values in named if has_fractions(values)}
    return sheet

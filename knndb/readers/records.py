"""Sources that arrive as Python values: JSON, spreadsheets' cells, other databases' rows, dictionaries."""

import datetime
import json
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.errors import KnnError
from knndb.readers.sheet import Sheet, from_arrow


class _JsonFloat(str):
    """A number, as it was written."""


def has_fractions(values: Iterable[Any]) -> bool:
    return any(
        isinstance(value, float | np.floating | Decimal | _JsonFloat) and "." in str(as_text(value)) for value in values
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


def column_of(origin: str, name: str, values: Sequence[Any]) -> pa.Array:
    try:
        if not any(isinstance(value, list | tuple | np.ndarray | dict | bytes) for value in values):
            return pa.array([as_text(value) for value in values], pa.string())
        return pa.array([None if value is None else [float(item) for item in _items(value)] for value in values])
    except (TypeError, ValueError) as error:
        raise KnnError(f"{origin}: column {name!r} must hold numbers, text or lists of numbers.") from error


def _items(value: Any) -> Iterable[Any]:
    if not isinstance(value, list | tuple | np.ndarray):
        raise TypeError(value)
    return value


def from_records(origin: str, records: Sequence[Any]) -> Sheet:
    for number, record in enumerate(records, start=1):
        if not isinstance(record, Mapping):
            raise KnnError(f"{origin}, row {number}: expected names with values, but found {record!r:.60}.")
    names = list(dict.fromkeys(name for record in records for name in record))
    return from_values(origin, [str(name) for name in names], [[each.get(name) for each in records] for name in names])


def from_values(origin: str, names: Sequence[str], columns: Sequence[Sequence[Any]]) -> Sheet:
    named = list(zip(names, columns, strict=True))
    sheet = from_arrow(origin, names, [column_of(origin, name, values) for name, values in named])
    sheet.decimal_points = {name.strip() for name, values in named if has_fractions(values)}
    return sheet


def read_json(origin: str, text: str) -> Sheet:
    """An array of objects, or objects one after another as in JSON Lines. Numbers stay as written."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(record := dict(pairs)) < len(pairs):
            raise KnnError(f"{origin}: an object repeats a name among {[name for name, _ in pairs]!r:.80}.")
        return record

    decoder = json.JSONDecoder(parse_float=_JsonFloat, parse_int=str, object_pairs_hook=without_repeats)
    documents, position = [], 0
    try:
        while (position := _after_blanks(text, position)) < len(text):
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
    except (json.JSONDecodeError, RecursionError) as error:
        raise KnnError(f"{origin} is not valid JSON: {error}") from error
    is_array = len(documents) == 1 and isinstance(documents[0], list)
    return from_records(origin, documents[0] if is_array else documents)


def _after_blanks(text: str, position: int) -> int:
    while position < len(text) and text[position].isspace():
        position += 1
    return position

"""Sources that arrive as Python values: JSON, spreadsheets' cells, other databases' rows, dictionaries."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.common.errors import KnnError
from knndb.readers.sheet import Sheet, check_width
from knndb.readers.typed.arrow import from_arrow
from knndb.readers.typed.spelling import as_text

SETS = (set, frozenset)
_SEQUENCES = (list, tuple)
_COMPOUND = (*_SEQUENCES, *SETS, dict, np.ndarray, bytes, bytearray, memoryview)


class JsonFloat(str):
    """A number, as it was written."""

    __slots__ = ()


class JsonInteger(str):
    """A whole number, as it was written."""

    __slots__ = ()


_JSON_NUMBERS = (JsonFloat, JsonInteger)
_WHOLE = (int, np.integer, JsonInteger)
_FRACTIONAL = (float, np.floating, Decimal, JsonFloat)
_SPELLED = (str, *_JSON_NUMBERS, type(None))


def has_fractions(values: Sequence[Any]) -> bool:
    if not holds_any(values, _FRACTIONAL):
        return False
    return any(isinstance(value, _FRACTIONAL) and "." in str(as_text(value)) for value in values)


def holds_any(values: Iterable[Any], kinds: tuple[type, ...]) -> bool:
    return any(issubclass(kind, kinds) for kind in set(map(type, values)))


def count_cells(row: Iterable[Any]) -> int:
    """How wide a row is once its lists are spread."""
    return sum(len(value) if isinstance(value, list | tuple) else getattr(value, "size", 1) for value in row)


def column_of(values: Sequence[Any]) -> pa.Array:
    """Text, or lists of numbers or of text, or else a nested column that no sheet can hold."""
    if set(map(type, values)).issubset(_SPELLED):
        return pa.array(values, pa.large_string())
    if not holds_any(values, _COMPOUND):
        return pa.array([as_text(value) for value in values], pa.large_string())
    try:
        return _list_column([_items(value) for value in values])
    except (TypeError, ValueError, OverflowError):
        return pa.nulls(len(values), pa.struct([]))


def _items(value: Any) -> Sequence[Any] | None:
    if isinstance(value, _SEQUENCES):
        return value
    if isinstance(value, np.ndarray):
        return list(value)
    if isinstance(value, SETS):  # without an order it is no vector, even if it holds numbers
        return sorted(word for word in map(_word, value) if word is not None)
    if not (as_text(value) or "").strip():
        return None
    raise TypeError(value)


def _list_column(lists: Sequence[Sequence[Any] | None]) -> pa.Array:
    items = itertools.chain.from_iterable(filter(None, lists))
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {str}:
        return pa.array(lists, pa.large_list(pa.large_string()))
    if any(issubclass(kind, str) for kind in kinds.difference(_JSON_NUMBERS)):
        return _converted(lists, _word, pa.large_string())
    if all(issubclass(kind, _WHOLE) for kind in kinds):
        with contextlib.suppress(OverflowError):  # they may be ids, whose last digits a float would lose
            return _converted(lists, int, pa.int64())
    return _converted(lists, float, pa.float64())


def _converted(lists: Sequence[Sequence[Any] | None], convert: Callable[[Any], Any], kind: pa.DataType) -> pa.Array:
    def converted(items: Sequence[Any]) -> list[Any]:
        return [None if item is None else convert(item) for item in items]

    return pa.array([None if items is None else converted(items) for items in lists], pa.large_list(kind))


def _word(item: Any) -> str | None:
    if isinstance(item, _COMPOUND):
        raise TypeError(item)
    return as_text(item)


def from_records(origin: str, records: Sequence[Any]) -> Sheet:
    return from_named(origin, records, names_in(origin, records))


def names_in(origin: str, records: Sequence[Any], rows_before: int = 0, earlier: Sequence[Any] = ()) -> list[Any]:
    """The names of earlier records, and then those that these add."""
    for number, record in enumerate(records, start=rows_before + 1):
        if not isinstance(record, dict | Mapping):  # a test for dict is much the faster
            raise KnnError(f"{origin}, row {number}: expected names with values, but found {record!r:.60}.")
    return list(dict.fromkeys(itertools.chain(earlier, *records)))


def from_named(origin: str, records: Sequence[Mapping[Any, Any]], names: Sequence[Any], rows_before: int = 0) -> Sheet:
    check_width(origin, len(names))
    columns = [[record.get(name) for record in records] for name in names]
    return from_values(origin, [str(name) for name in names], columns, rows_before)


def from_values(origin: str, names: Sequence[str], columns: Sequence[Sequence[Any]], rows_before: int = 0) -> Sheet:
    sheet = from_arrow(origin, names, [column_of(values) for values in columns], rows_before)
    sheet.decimal_points = {name.strip() for name, values in zip(names, columns, strict=True) if has_fractions(values)}
    return sheet

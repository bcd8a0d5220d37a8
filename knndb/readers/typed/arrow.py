"""Arrow's many types as the few that a sheet holds."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import whole
from knndb.readers.list_text import with_plain_text
from knndb.readers.sheet import NESTED, Sheet, empty_column, is_list, is_text_list, trimmed
from knndb.readers.typed.spelling import as_text

_EXACT_INTEGERS = 2**53
_BINARY = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_binary_view, pa.types.is_fixed_size_binary)


def from_table(origin: str, table: pa.Table, rows_before: int) -> Sheet:
    sheet = from_arrow(origin, table.column_names, table.columns, rows_before)
    ordered = [field.name for field in table.schema if getattr(field.type, "ordered", False)]
    return with_levels(sheet, {name: whole(table[name]).dictionary.to_pylist() for name in ordered})


def with_levels(sheet: Sheet, ordered: Mapping[str, Collection[Any]]) -> Sheet:
    sheet.levels = {
        name.strip(): [str(as_text(level)) for level in levels] for name, levels in ordered.items() if len(levels) > 1
    }
    sheet.declared_types = {**sheet.declared_types, **dict.fromkeys(sheet.levels, "ordinal")}
    return sheet


def from_arrow(
    origin: str, names: Sequence[str], columns: Sequence[pa.Array | pa.ChunkedArray], rows_before: int = 0
) -> Sheet:
    """A sheet from typed columns."""
    names = [name.strip() for name in names]
    simple, unreadable = [], {}
    for name, column in zip(names, columns, strict=True):
        cells = _simple_column(column)
        if cells is None:
            unreadable[name] = NESTED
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
        rows_before=rows_before,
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
    if is_text_list(column):
        return with_plain_text(whole(column))
    if is_list(column):
        return whole(column)
    if pa.types.is_floating(kind):
        return whole(column.cast(pa.float32()) if pa.types.is_float16(kind) else column)
    if pa.types.is_integer(kind) and _fits_floats(column):
        return whole(column)
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):  # as Polars has them
        column = column.cast(pa.dictionary(kind.index_type, pa.large_string()))
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_duration(kind):
        microseconds = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return whole(pc.divide(microseconds, 1e6))
    return None if pa.types.is_nested(kind) else _text(column)


def _fits_floats(integers: pa.Array | pa.ChunkedArray) -> bool:
    if integers.type.bit_width < 64:
        return True
    ends = pc.min_max(integers).as_py().values()
    return all(abs(end or 0) <= _EXACT_INTEGERS for end in ends)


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

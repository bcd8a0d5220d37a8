"""Typed tables: pandas, Polars and Arrow."""

import contextlib
from collections.abc import Collection, Mapping
from typing import Any

import pyarrow as pa

from knndb.common.arrays import whole
from knndb.readers.sheet import Sheet, from_arrow
from knndb.readers.typed.records import as_text, column_of

_ORIGIN = "the table"


def from_frame(frame: Any) -> Sheet:
    if not hasattr(frame, "iloc"):
        return from_table(_ORIGIN, pa.table(frame))
    # A named index is a column that the user set aside as the id; an unnamed one only numbers the rows.
    index = frame.index.name if frame.index.name not in frame.columns else None
    named = list(frame.items()) if index is None else [(index, frame.index.to_series()), *frame.items()]
    sheet = from_arrow(_ORIGIN, [str(name) for name, _ in named], [_pandas_column(series) for _, series in named])
    sheet.id = None if index is None else str(index)
    return with_levels(
        sheet, {str(name): series.cat.categories for name, series in named if getattr(series.dtype, "ordered", False)}
    )


def from_table(origin: str, table: pa.Table) -> Sheet:
    sheet = from_arrow(origin, table.column_names, table.columns)
    ordered = [field.name for field in table.schema if getattr(field.type, "ordered", False)]
    return with_levels(sheet, {name: whole(table[name]).dictionary.to_pylist() for name in ordered})


def with_levels(sheet: Sheet, ordered: Mapping[str, Collection[Any]]) -> Sheet:
    sheet.levels = {
        name.strip(): [str(as_text(level)) for level in levels] for name, levels in ordered.items() if len(levels) > 1
    }
    sheet.declared_types = {**sheet.declared_types, **dict.fromkeys(sheet.levels, "ordinal")}
    return sheet


def _pandas_column(series: Any) -> pa.Array:
    """Values of several types, and pandas' own such as periods and intervals, go by their text."""
    with contextlib.suppress(pa.ArrowException, OverflowError):
        column = pa.array(series, from_pandas=True)
        if not isinstance(getattr(column.type, "value_type", column.type), pa.BaseExtensionType):
            return column
    return column_of(series.astype(object).where(series.notna(), None).tolist())

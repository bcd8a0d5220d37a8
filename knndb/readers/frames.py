"""Typed tables: pandas, Polars, Arrow and Parquet."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from knndb.arrays import whole
from knndb.errors import KnnError, first_line
from knndb.readers.records import as_text, column_of
from knndb.readers.sheet import Sheet, from_arrow

_ORIGIN = "the table"


def from_frame(frame: Any) -> Sheet:
    if not hasattr(frame, "iloc"):
        table = pa.table(frame)
        ordered = [field.name for field in table.schema if getattr(field.type, "ordered", False)]
        sheet = from_arrow(_ORIGIN, table.column_names, table.columns)
        return _with_levels(sheet, {name: whole(table[name]).dictionary.to_pylist() for name in ordered})
    # A named index is a column that the user set aside as the id; an unnamed one only numbers the rows.
    index = frame.index.name if frame.index.name not in frame.columns else None
    named = list(frame.items()) if index is None else [(index, frame.index.to_series()), *frame.items()]
    sheet = from_arrow(_ORIGIN, [str(name) for name, _ in named], [_pandas_column(*pair) for pair in named])
    sheet.id = None if index is None else str(index)
    return _with_levels(
        sheet, {str(name): series.cat.categories for name, series in named if getattr(series.dtype, "ordered", False)}
    )


def _with_levels(sheet: Sheet, ordered: Mapping[str, Collection[Any]]) -> Sheet:
    sheet.levels = {
        name.strip(): [str(as_text(level)) for level in levels] for name, levels in ordered.items() if len(levels) > 1
    }
    sheet.declared_types = {**sheet.declared_types, **dict.fromkeys(sheet.levels, "ordinal")}
    return sheet


def _pandas_column(name: Any, series: Any) -> pa.Array:
    """Values of several types, and pandas' own such as periods and intervals, go by their text."""
    with contextlib.suppress(pa.ArrowException, OverflowError):
        column = pa.array(series, from_pandas=True)
        if not isinstance(getattr(column.type, "value_type", column.type), pa.BaseExtensionType):
            return column
    return column_of(_ORIGIN, str(name), series.astype(object).where(series.notna(), None).tolist())


def read_parquet(paths: Sequence[Path]) -> Sheet:
    import pyarrow.parquet

    tables = []
    for path in paths:
        try:
            tables.append(pyarrow.parquet.ParquetFile(path).read())
        except (pa.ArrowException, OSError) as error:
            raise KnnError(f"{path} cannot be read as Parquet: {first_line(error)}") from error
        if set(tables[-1].column_names) != set(tables[0].column_names):
            raise KnnError(f"{path} and {paths[0]} have different columns.")
    try:
        table = pa.concat_tables(tables, promote_options="permissive") if len(tables) > 1 else tables[0]
    except pa.ArrowException as error:
        raise KnnError(f"The Parquet files disagree on a column's type: {first_line(error)}") from error
    kept = [at for at, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    table = table.select(kept)
    return from_arrow(str(paths[0]), table.column_names, table.columns)

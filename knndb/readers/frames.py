"""Tables in memory: pandas, Polars and Arrow."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from knndb.common.resources import Resources
from knndb.readers.batching import groups, slices
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet, is_list
from knndb.readers.typed.arrow import from_arrow, from_table, with_levels
from knndb.readers.typed.records import SETS, column_of, count_cells, holds_any

_ORIGIN = "the table"


def is_frame(source: Any) -> bool:
    return getattr(source, "ndim", 2) == 2 and (hasattr(source, "__arrow_c_stream__") or hasattr(source, "iloc"))


def is_spark_frame(source: Any) -> bool:
    return hasattr(type(source), "mapInArrow")


def read_frame(frame: Any, reading: ReadRequest) -> Iterator[Sheet]:
    parts = (
        _pandas_parts(frame, reading.resources) if hasattr(frame, "iloc") else _arrow_parts(frame, reading.resources)
    )
    done = 0
    for part in parts:
        sheet = from_frame(part, done)
        done += len(sheet)
        if hasattr(frame, "shape"):  # a stream does not know its length
            reading.report(done, frame.shape[0], rows=done, columns=len(sheet.names))
        yield sheet


def from_frame(frame: Any, rows_before: int = 0) -> Sheet:
    if not hasattr(frame, "iloc"):
        return from_table(_ORIGIN, frame if isinstance(frame, pa.Table) else pa.table(frame), rows_before)
    # A named index is a column that the user set aside as the id; an unnamed one only numbers the rows.
    index = frame.index.name if frame.index.name not in frame.columns else None
    named = list(frame.items()) if index is None else [(index, frame.index.to_series()), *frame.items()]
    columns = [_pandas_column(series) for _, series in named]
    sheet = from_arrow(_ORIGIN, [str(name) for name, _ in named], columns, rows_before)
    sheet.id = None if index is None else str(index)
    ordered = {str(name): series.cat.categories for name, series in named if getattr(series.dtype, "ordered", False)}
    return with_levels(sheet, ordered)


def _arrow_parts(frame: Any, resources: Resources) -> Iterator[pa.Table]:
    def batch_rows(batch: pa.RecordBatch) -> int:
        lists = [column for column in batch.columns if is_list(column) and len(column)]
        further_cells = sum(len(column.flatten()) // len(column) - 1 for column in lists)
        return resources.batch_rows(batch.num_columns + further_cells)

    stream = pa.RecordBatchReader.from_stream(frame)
    parts = (batch[rows] for batch in stream for rows in slices(len(batch), batch_rows(batch)))
    return (pa.Table.from_batches(group, stream.schema) for group in groups(parts, batch_rows))


def _pandas_parts(frame: Any, resources: Resources) -> Iterator[Any]:
    first_row = frame.iloc[:1].to_numpy(object).ravel()
    batch_rows = resources.batch_rows(count_cells(first_row))
    return (frame.iloc[rows] for rows in slices(len(frame), batch_rows))


def _pandas_column(series: Any) -> pa.Array:
    """Values of several types, and pandas' own such as periods and intervals, go by their text."""
    with contextlib.suppress(pa.ArrowException, OverflowError):
        column = pa.array(series, from_pandas=True)
        is_pandas_own = isinstance(getattr(column.type, "value_type", column.type), pa.BaseExtensionType)
        has_sets = (
            is_list(column) and series.dtype == object and holds_any(series, SETS)
        )  # Arrow lists them in an order that varies
        if not is_pandas_own and not has_sets:
            return column
    return column_of(series.astype(object).where(series.notna(), None).tolist())

"""Counts a staged column's values with the SQL in sql/profile, on a DuckDB of its own that spills to disk."""

import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from knndb.columns.cells import Cells
from knndb.columns.distinct import Counted, Values
from knndb.common.arrays import whole
from knndb.common.resources import Resources
from knndb.staging.streams import Span, StreamFile, no_room
from knndb.storage import templates
from knndb.storage.configuration import NO_EXTENSIONS
from knndb.storage.interrupts import interruptible

VALUE_COUNTS = pa.schema({"value": pa.large_string(), "row_count": pa.int64(), "first_row": pa.int64()})
_SPILLING_FAILED = "max_temp_directory_size|^IO Error"


class Counter:
    """What goes into the SQL and what comes out both pass through the file, so neither is ever held whole."""

    def __init__(self, streams: StreamFile, resources: Resources) -> None:
        self._streams = streams
        self._resources = resources
        self._connection: duckdb.DuckDBPyConnection | None = None

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def value_counts(self, batches: Iterable[Cells], chunk_size: int) -> Iterable[Values]:
        batch_values = self._streams.write(VALUE_COUNTS, _values_by_batch(batches))
        with self._running("value_counts", "batch_values", batch_values) as result:
            spans = [self._streams.put(chunk) for chunk in result.to_arrow_reader(chunk_size)]
        counted = _Chunks(self._streams, spans)
        # A column of few values stays in memory, and with it what the rules have worked out about them.
        return list(counted) if len(spans) <= 1 else counted

    def distinct_count(self, arrays: Iterable[pa.Array]) -> int:
        batches = (pa.record_batch([array], ["value"]) for array in arrays)
        first = next(batches)
        cells = self._streams.write(first.schema, itertools.chain([first], batches))
        with self._running("distinct_count", "cells", cells) as result:
            return int(result.fetchall()[0][0])

    @contextmanager
    def _running(self, template: str, relation: str, rows: Span) -> Iterator[duckdb.DuckDBPyRelation]:
        self._connection = self._connection or self._connect()
        self._connection.register(relation, _Stream(self._streams, rows))
        try:
            yield self._connection.sql(templates.render(f"profile/{template}"))
        except duckdb.Error as error:
            if re.search(_SPILLING_FAILED, str(error)):
                raise no_room(error) from error
            raise

    def _connect(self) -> duckdb.DuckDBPyConnection:
        settings: dict[str, Any] = {
            **NO_EXTENSIONS,
            "threads": self._resources.threads,
            "memory_limit": f"{self._resources.database_memory}B",
            "temp_directory": str(self._streams.folder / "spill"),
            "arrow_large_buffer_size": True,
        }
        connection = interruptible(duckdb.connect(":memory:", config=settings))
        connection.execute("SET enable_progress_bar = false")
        return connection


class _Stream:
    """DuckDB reads it from the file as it goes, without calling back into Python."""

    def __init__(self, streams: StreamFile, span: Span) -> None:
        self._streams = streams
        self._span = span

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._streams.read(self._span).__arrow_c_stream__(requested_schema)


class _Chunks:
    def __init__(self, streams: StreamFile, spans: list[Span]) -> None:
        self._streams = streams
        self._spans = spans

    def __iter__(self) -> Iterator[Values]:
        for span in self._spans:
            yield values_of(self._streams.get(span))


def values_of(counted: pa.RecordBatch | pa.Table) -> Values:
    """From rows of sql/profile/value_counts.sql."""
    text, counts, first_rows = map(whole, counted.columns)
    return Values(text.cast(pa.large_string()), Counted(counts.to_numpy(), first_rows.to_numpy()))


def values_in_batch(cells: Cells, rows_before: int) -> pa.RecordBatch:
    """The rows that it takes."""
    first_rows = rows_before + cells.picks.first_rows
    return pa.record_batch([cells.values.text, cells.picks.counts, first_rows], VALUE_COUNTS)


def _values_by_batch(batches: Iterable[Cells]) -> Iterator[pa.RecordBatch]:
    rows_before = 0
    for cells in batches:
        yield values_in_batch(cells, rows_before)
        rows_before += len(cells.encoded)

"""Runs SQL files over Arrow tables on one DuckDB connection."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import duckdb
import pyarrow as pa

from knndb.storage import templates
from knndb.storage.interrupts import interruptible

# A relation is an Arrow table, or the name of one of knndb's own tables.
Relation = Any
_ROWS_PER_BATCH = 32_768
# DuckDB compresses whole row groups on all its threads, but gathers smaller batches on one.
_ROWS_PER_ROW_GROUP = 122_880


class Session(Protocol):
    """All that the search asks of an engine. Names given here are private to the session."""

    def put(self, name: str, relation: Relation) -> None:
        """Make a relation known under a name."""

    def keep(self, name: str, template: str, /, **context: Any) -> None:
        """Run a SQL file, and hold its rows in the engine under a name."""

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        """Run a SQL file, and return its rows."""


class _Stream:
    """Hides that a table is pyarrow's, so that DuckDB filters it itself, which is faster."""

    def __init__(self, rows: pa.Table, batch_size: int) -> None:
        # Threads share the work by batch, so a table is cut up.
        self._table = pa.Table.from_batches(rows.to_batches(batch_size), rows.schema)

    def empty(self) -> None:
        self._table = self._table.schema.empty_table()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._table.__arrow_c_stream__(requested_schema)


class DuckDBSession:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = interruptible(connection)
        connection.execute("SET enable_progress_bar = false; SET SESSION python_enable_replacements = false")

    def put(self, name: str, relation: Relation) -> None:
        if isinstance(relation, str):
            self.connection.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS FROM {relation}")
        else:
            self.connection.register(name, _Stream(relation, _ROWS_PER_BATCH))

    @contextmanager
    def holding(self, name: str, rows: pa.Table) -> Iterator[None]:
        """Like `put`, for the length of a block. A transaction would keep the rows alive until it ends."""
        stream = _Stream(rows, _ROWS_PER_ROW_GROUP)
        self.connection.register(name, stream)
        yield
        self.connection.unregister(name)
        stream.empty()

    def keep(self, name: str, template: str, /, **context: Any) -> None:
        self.connection.execute(f"CREATE OR REPLACE TEMP TABLE kept_{name} AS {templates.render(template, **context)}")
        self.put(name, f"kept_{name}")

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        return self.connection.sql(templates.render(template, **context)).to_arrow_table()

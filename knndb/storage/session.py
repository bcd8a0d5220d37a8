"""Runs SQL files over Arrow tables on one DuckDB connection."""

import math
from typing import Any, Protocol

import duckdb
import pyarrow as pa

from knndb.storage import templates
from knndb.storage.prepared import FEW_ROWS, Prepared
from knndb.storage.tables import SCHEMA

# A relation is an Arrow table, or the name of one of knndb's own tables.
Relation = Any
_ROWS_PER_BATCH = 32_768


class Session(Protocol):
    """All that the search asks of an engine. Names given here are private to the session."""

    def put(self, name: str, relation: Relation) -> None:
        """Make a relation known under a name."""

    def keep(self, name: str, template: str, /, **context: Any) -> None:
        """Run a SQL file, and hold its rows in the engine under a name."""

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        """Run a SQL file, and return its rows."""


class DuckDBSession:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = quietened(connection)
        self.is_reusable = True  # until it holds a view or a table of its own
        self._prepared = Prepared(connection, _ROWS_PER_BATCH)
        self._sizes: dict[str, float] = {}

    def put(self, name: str, relation: Relation) -> None:
        if isinstance(relation, str):
            self.is_reusable = False
            self._prepared.drop(name)
            self.connection.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS FROM {relation}")
            self._sizes[name] = math.inf
        else:
            self._prepared.put(name, relation)
            self._sizes[name] = len(relation)

    def keep(self, name: str, template: str, /, **context: Any) -> None:
        self.connection.execute(f"CREATE OR REPLACE TEMP TABLE kept_{name} AS {templates.render(template, **context)}")
        self.put(name, f"kept_{name}")

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        select = templates.render(template, **context)
        rows_read = math.inf if f"{SCHEMA}." in select else sum(self._sizes.values())
        if rows_read <= FEW_ROWS:
            return self._prepared.fetch(select, rows_read)
        return self.connection.sql(select).to_arrow_table()

    def release(self) -> None:
        """Let go of what was put, so that other work can have the session and its plans."""
        self._prepared.release()
        self._sizes.clear()


def quietened(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """It draws no progress bar, and takes none of the program's variables for a table."""
    connection.execute("SET enable_progress_bar = false; SET SESSION python_enable_replacements = false")
    return connection

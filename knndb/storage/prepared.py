"""Plans a statement once and runs it on one Arrow table after another. Over few rows, planning is most of the time."""

import contextlib

import duckdb
import pyarrow as pa

from knndb.storage.streams import Stream

# DuckDB keeps a plan only if it has not optimised it. Up to this many rows, the optimiser saves less than it costs.
FEW_ROWS = 4096
_ROWS_PER_BATCH = 32_768
_MOST_PLANS = 64


class Prepared:
    """The tables and plans of one connection. A plan that has gone stale is only slower: DuckDB plans it again."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._streams: dict[str, Stream] = {}
        self._plans: dict[str, str] = {}

    def put(self, name: str, rows: pa.Table) -> None:
        stream = self._streams.get(name)
        if stream is not None and stream.schema == rows.schema:
            stream.fill(rows)
            return
        self.forget(name)
        stream = Stream(rows, _ROWS_PER_BATCH)
        self._connection.register(name, stream)
        self._streams[name] = stream

    def forget(self, name: str) -> None:
        """For a name that now means something else. That makes every plan stale."""
        self._streams.pop(name, None)
        self._plans.clear()

    def release(self) -> None:
        """Let go of the rows, and keep the plans."""
        for stream in self._streams.values():
            stream.empty()

    def execute_statement(self, statement: str) -> str:
        """The EXECUTE that runs it."""
        if statement not in self._plans:
            if len(self._plans) == _MOST_PLANS:
                self._plans.clear()
            name = f"plan_{len(self._plans)}"
            self._prepare(name, statement)
            self._plans[statement] = name
        return f"EXECUTE {self._plans[statement]}"

    def _prepare(self, name: str, statement: str) -> None:
        try:
            self._connection.execute(f"SET SESSION enable_optimizer = false; PREPARE {name} AS {statement}")
        finally:
            with contextlib.suppress(duckdb.TransactionException):  # see `after_rollback`
                self._connection.execute("RESET SESSION enable_optimizer")

    def after_rollback(self) -> None:
        """The names that a transaction made known end with it, and one that has failed takes no RESET."""
        self.release()
        self._streams.clear()
        self._plans.clear()
        with contextlib.suppress(duckdb.Error):  # the database must be opened anew
            self._connection.execute("RESET SESSION enable_optimizer")

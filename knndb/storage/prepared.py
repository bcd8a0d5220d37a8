"""Plans a statement once and runs it on one Arrow table after another. Over few rows, planning is most of the time."""

import contextlib
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from knndb.storage.streams import Stream

# DuckDB keeps a plan only if it has not optimised it. Up to this many rows, the optimiser saves less than it costs.
FEW_ROWS = 4096
_MOST_PLANS = 64
# DuckDB takes longer to hand over an Arrow table than Python takes to make one of about this many rows.
_HANDFUL = 256


@dataclass
class _Plan:
    execute: str
    schema: pa.Schema | None = None  # of its rows, once it has given some


class Prepared:
    """The tables and plans of one connection. A plan that has gone stale is only slower: DuckDB plans it again."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, batch_size: int) -> None:
        self._connection, self._batch_size = connection, batch_size
        self._streams: dict[str, Stream] = {}
        self._plans: dict[str, _Plan] = {}
        self._has_new_names = False

    def put(self, name: str, rows: pa.Table) -> None:
        stream = self._streams.get(name)
        if stream is not None and stream.schema == rows.schema:
            stream.fill(rows)
            return
        self.drop(name)
        stream = Stream(rows, self._batch_size)
        self._connection.register(name, stream)
        self._streams[name] = stream

    def drop(self, name: str) -> None:
        """For a name that is about to mean something else. That makes every plan stale."""
        if self._streams.pop(name, None) is not None:
            self._connection.unregister(name)
        self._plans.clear()
        self._has_new_names = True

    def release(self) -> None:
        """Let go of the rows, and keep the plans."""
        for stream in self._streams.values():
            stream.empty()

    def run(self, statement: str) -> None:
        self._connection.execute(self._plan(statement).execute)

    def fetch(self, select: str, rows_read: float) -> pa.Table:
        plan = self._plan(select)
        if plan.schema is None or rows_read > _HANDFUL:
            table = self._connection.sql(plan.execute).to_arrow_table()
            plan.schema = table.schema
            return table
        rows = self._connection.execute(plan.execute).fetchall()
        columns = list(zip(*rows, strict=True)) if rows else [()] * len(plan.schema)
        return pa.table(columns, schema=plan.schema)

    def _plan(self, statement: str) -> _Plan:
        if statement not in self._plans:
            if len(self._plans) == _MOST_PLANS:
                self._plans.clear()
            name = f"plan_{len(self._plans)}"
            self._prepare(name, statement)
            self._plans[statement] = _Plan(f"EXECUTE {name}")
        return self._plans[statement]

    def _prepare(self, name: str, statement: str) -> None:
        try:
            self._connection.execute(f"SET SESSION enable_optimizer = false; PREPARE {name} AS {statement}")
        finally:
            with contextlib.suppress(duckdb.TransactionException):  # see `after_rollback`
                self._connection.execute("RESET SESSION enable_optimizer")

    def after_commit(self) -> None:
        """Plans that were made beside a new name go stale when its transaction ends."""
        if self._has_new_names:
            self._plans.clear()
        self._has_new_names = False

    def after_rollback(self) -> None:
        """The names that a transaction made known end with it, and one that has failed takes no RESET."""
        self.release()
        self._streams.clear()
        self._plans.clear()
        with contextlib.suppress(duckdb.Error):  # the database must be opened anew
            self._connection.execute("RESET SESSION enable_optimizer")

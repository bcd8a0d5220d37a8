"""One open database: its connection, its transactions, and the SQL files and Arrow tables that go through it."""

import contextlib
import functools
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from knndb.common.errors import KnnError
from knndb.common.resources import Resources
from knndb.storage import configuration, formats, opening, templates
from knndb.storage.catalogue import Catalogue
from knndb.storage.interrupts import interruptible
from knndb.storage.prepared import FEW_ROWS, Prepared
from knndb.storage.session import DuckDBSession, quietened
from knndb.storage.streams import Stream
from knndb.storage.tables import SCHEMA

_REORDERING = "join_order,build_side_probe_side"
# DuckDB compresses whole row groups on all its threads, but gathers smaller batches on one.
_ROWS_PER_ROW_GROUP = 122_880


class Store:
    def __init__(self, access: opening.Access, create: bool) -> None:
        self.access, self.resources = access, access.resources
        self._overrides = configuration.overrides_for(access.path)
        self._cursors: set[duckdb.DuckDBPyConnection] = set()
        self._idle_sessions: defaultdict[str, list[DuckDBSession]] = defaultdict(list)
        self.open(create)

    def open(self, create: bool) -> None:
        """It may be closed and opened again, and what was read through it stays good."""
        self.connection = opening.connect(self.access, create)
        try:
            self._is_guest = configuration.is_guest(self.connection)
            if not self._is_guest:
                configuration.configure(self.connection, self.resources)
            self.catalogue = Catalogue(self.connection)
            self._prepared = Prepared(quietened(interruptible(self.connection)), _ROWS_PER_ROW_GROUP)
        except BaseException:
            self.connection.close()
            raise

    def close(self) -> None:
        for sessions in self._idle_sessions.values():
            while sessions:
                sessions.pop().connection.close()
        self.catalogue.close()
        self.connection.close()

    @contextmanager
    def handing_over(self) -> Iterator[None]:
        """Close the store, for a block that needs the file to itself. If the block fails, it is open again."""
        self.close()
        try:
            yield
        except BaseException:
            with contextlib.suppress(KnnError, duckdb.Error):
                self.open(create=False)
            raise

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Stop every statement that the sessions are running or go on to start, until the block ends."""
        done = threading.Event()

        def keep_interrupting() -> None:
            while not done.wait(0.01):
                for cursor in list(self._cursors):
                    with contextlib.suppress(duckdb.ConnectionException):
                        cursor.interrupt()

        threading.Thread(target=keep_interrupting, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    @contextmanager
    def session(self, purpose: str = "") -> Iterator[DuckDBSession]:
        """A connection of its own, for one thread. It sees only what is committed.

        Work with one `purpose` takes over the plans that such work has made before.
        """
        session = self._session_for(purpose)
        self._cursors.add(interruptible(session.connection))
        try:
            yield session
        except BaseException:
            session.connection.close()
            raise
        finally:
            self._cursors.discard(session.connection)
        if session.is_reusable:
            session.release()
            self._idle_sessions[purpose].append(session)
        else:
            session.connection.close()

    def _session_for(self, purpose: str) -> DuckDBSession:
        try:
            return self._idle_sessions[purpose].pop()
        except IndexError:
            return DuckDBSession(self.connection.cursor())

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """A new connection, in which no name is taken."""
        return quietened(interruptible(self.connection.cursor()))

    def working(self, **settings: Any) -> AbstractContextManager[None]:
        """Change DuckDB's settings for the length of a block. A guest brings its own along."""
        if self._is_guest:
            settings.update(configuration.NO_EXTENSIONS, threads=self.resources.threads)
        return self._overrides.applied(self.connection, settings) if settings else contextlib.nullcontext()

    def joining_as_written(self) -> AbstractContextManager[None]:
        """Have each join hold its right side in memory. DuckDB cannot tell the size of an Arrow table."""
        return self.working(disabled_optimizers=_REORDERING)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self.catalogue.transaction():
                yield
        except BaseException:
            self._prepared.after_rollback()
            raise
        self._prepared.after_commit()

    @contextmanager
    def large_transaction(self) -> Iterator[None]:
        """Commit straight to the file. Through the log, the rows would be written twice."""
        # DuckDB reports a size rounded, so a guest could not put the program's own back.
        settings = {} if self._is_guest else {"checkpoint_threshold": "100KB"}
        with self.working(**settings), self.transaction():
            yield

    def table(self, table: str, /, **where: int) -> pa.Table:
        """The rows of one of knndb's tables that have these keys."""
        conditions = "".join(f" AND {name} = {int(value)}" for name, value in where.items())
        return self.connection.sql(f"FROM {_qualified(table)} WHERE TRUE{conditions}").to_arrow_table()

    @functools.cached_property
    def table_functions(self) -> set[str]:
        select = "SELECT DISTINCT lower(function_name) FROM duckdb_functions() WHERE function_type = 'table'"
        return {name for (name,) in self.connection.execute(select).fetchall()}

    def need_views(self) -> None:
        """A database in memory has no other client, so its views are made only once something reads them."""
        if self.access.path is None:
            with self.connection.cursor() as cursor:
                formats.define_views(cursor)

    def view(self, name: str) -> pa.Table:
        self.need_views()
        return self.table(f"main.{name}")

    def append(self, table: str, rows: pa.Table, /, **constants: int) -> None:
        """Insert many rows, matched by column name."""
        if not len(rows):
            return
        columns = "".join(f"{int(value)} AS {name}, " for name, value in constants.items())
        source = f"incoming_{table.rpartition('.')[2]}"
        insert = f"INSERT INTO {_qualified(table)} BY NAME SELECT {columns}* FROM {source}"
        self._prepared.put(source, rows)
        if constants or len(rows) > FEW_ROWS:
            self.connection.execute(insert)
        else:
            self._prepared.run(insert)
        self._prepared.release()

    def report(self, template: str, holes: Mapping[str, Any] | None = None, /, **parameters: Any) -> pa.Table:
        """Run a file of sql/report with bound parameters."""
        select = templates.render(f"report/{template}", **(holes or {}))
        if "main." in select:
            self.need_views()
        return self.connection.sql(select, params=parameters).to_arrow_table()

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        return self.connection.sql(templates.render(template, **context)).to_arrow_table()

    def fetch_again(self, template: str) -> pa.Table:
        """Like `fetch`, for a file that reads a few stored rows at every call."""
        return self._prepared.fetch(templates.render(template), rows_read=0)

    def stream(self, template: str, rows: int, /, **context: Any) -> Iterator[pa.RecordBatch]:
        """Like `fetch`, so many rows at a time. Nothing else may run on the store until they are read."""
        yield from self.connection.sql(templates.render(template, **context)).to_arrow_reader(rows)

    def run(self, template: str, /, **context: Any) -> None:
        self.connection.execute(templates.render(template, **context))

    @contextmanager
    def holding(self, name: str, rows: pa.Table) -> Iterator[None]:
        """Make rows known to SQL under a name, for the length of a block."""
        stream = Stream(rows, _ROWS_PER_ROW_GROUP)
        self._prepared.drop(name)
        self.connection.register(name, stream)
        yield
        self.connection.unregister(name)
        stream.empty()  # or a transaction would keep the rows alive until it ends

    @contextmanager
    def scratch(self, *names: str) -> Iterator[None]:
        """Drop these temporary tables after the block. If it fails, the transaction takes them along."""
        yield
        for name in names:
            self.connection.execute(f"DROP TABLE IF EXISTS temp.{name}")

    def keep(self, name: str, template: str, /, **context: Any) -> None:
        """Hold the rows of a SQL file in a temporary table, which spills to disk if need be."""
        self.connection.execute(f"CREATE TEMP TABLE {name} AS {templates.render(template, **context)}")

    def gather(self, name: str, rows: pa.Table) -> None:
        """Add rows to a temporary table, which the first of them create."""
        with self.holding("incoming", rows):
            self.connection.execute(f"CREATE TEMP TABLE IF NOT EXISTS {name} AS FROM incoming LIMIT 0")
            self.connection.execute(f"INSERT INTO temp.{name} FROM incoming")


def in_memory(resources: Resources) -> Store:
    """A new database that no file holds."""
    return Store(opening.Access(path=None, read_only=False, wait=0, resources=resources), create=True)


def _qualified(table: str) -> str:
    return table if "." in table else f"{SCHEMA}.{table}"

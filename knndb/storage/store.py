"""One open database: its connection, its transactions, and plain statements on knndb's tables."""

import contextlib
import os
import secrets
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import sqlalchemy as sa

from knndb import templates
from knndb.errors import KnnError, UsageError, first_line
from knndb.storage import dialect, files, formats
from knndb.storage.session import DuckDBSession

SCHEMA = "_knndb"
_REORDERING = "join_order,build_side_probe_side"


@dataclass(frozen=True)
class Access:
    """How to open a database. `path` is None for one that lives in memory."""

    path: Path | None
    read_only: bool
    wait: float
    threads: int
    memory: str

    @property
    def is_read_only(self) -> bool:
        return self.read_only or bool(self.path and self.path.exists() and not _is_writable(self.path))


def _is_writable(path: Path) -> bool:
    """The superuser may write to any file, but should still respect one that is marked read-only."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


class Store:
    def __init__(self, access: Access, create: bool) -> None:
        self.access = access
        self.connection = _open(access, create)
        self._core = dialect.wrap(self.connection)
        self.bulk = DuckDBSession(self.connection)
        self._lock, self._pinned = threading.Lock(), 0
        self._cursors: set[duckdb.DuckDBPyConnection] = set()

    def close(self) -> None:
        with contextlib.suppress(sa.exc.DBAPIError, duckdb.Error):
            self._core.close()
        self.connection.close()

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
    def session(self) -> Iterator[DuckDBSession]:
        """A connection of its own, for one thread. It sees only what is committed."""
        with self.connection.cursor() as cursor:
            self._cursors.add(cursor)
            try:
                yield DuckDBSession(cursor)
            finally:
                self._cursors.discard(cursor)

    @contextmanager
    def joining_as_written(self) -> Iterator[None]:
        """Have each join hold its right side in memory. DuckDB cannot tell the size of an Arrow table."""
        self._count_pinned(+1)
        try:
            yield
        finally:
            self._count_pinned(-1)

    def _count_pinned(self, change: int) -> None:
        with self._lock, self.connection.cursor() as cursor:
            self._pinned += change
            if self._pinned == max(change, 0):
                cursor.execute(f"SET disabled_optimizers = '{_REORDERING if self._pinned else ''}'")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with contextlib.nullcontext() if self._core.in_transaction() else self._core.begin():
            yield

    @contextmanager
    def large_transaction(self) -> Iterator[None]:
        """Commit straight to the file. Through the log, the rows would be written twice."""
        self.connection.execute("SET checkpoint_threshold = '100KB'")
        with self.transaction():
            yield
        self.connection.execute("RESET checkpoint_threshold")

    def select(self, table: str, **where: Any) -> Sequence[sa.Row[Any]]:
        with self.transaction():
            statement = sa.select(sa.text("*")).select_from(_table(table)).where(*_matching(where))
            return self._core.execute(statement).all()

    def table(self, table: str, /, **where: int) -> pa.Table:
        """Like `select`, for many rows."""
        conditions = "".join(f" AND {name} = {int(value)}" for name, value in where.items())
        return self.connection.sql(f"FROM {_qualified(table)} WHERE TRUE{conditions}").to_arrow_table()

    def view(self, name: str) -> pa.Table:
        return self.table(f"main.{name}")

    def next_key(self, table: str, column: str, **where: Any) -> int:
        with self.transaction():
            largest: sa.Select[Any] = sa.select(sa.func.max(sa.column(column))).select_from(_table(table))
            return int(self._core.execute(largest.where(*_matching(where))).all()[0][0] or 0) + 1

    def insert(self, table: str, /, **values: Any) -> None:
        self._core.execute(sa.insert(_table(table, *values)).values(values))

    def update(self, table: str, changes: dict[str, Any], /, **where: Any) -> None:
        self._core.execute(sa.update(_table(table, *changes)).where(*_matching(where)).values(changes))

    def delete(self, table: str, /, **where: Any) -> None:
        self._core.execute(sa.delete(_table(table)).where(*_matching(where)))

    def append(self, table: str, rows: pa.Table, /, **constants: int) -> None:
        """Insert many rows, matched by column name."""
        if len(rows):
            columns = "".join(f"{int(value)} AS {name}, " for name, value in constants.items())
            with self.bulk.holding("incoming", rows):
                self.connection.execute(f"INSERT INTO {_qualified(table)} BY NAME SELECT {columns}* FROM incoming")

    def report(self, template: str, /, **parameters: Any) -> pa.Table:
        """Run a file of sql/report with bound parameters."""
        return self.connection.sql(templates.render(f"report/{template}"), params=parameters).to_arrow_table()

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        return self.bulk.fetch(template, **context)


def _qualified(table: str) -> str:
    return table if "." in table else f"{SCHEMA}.{table}"


def _table(name: str, *columns: str) -> sa.TableClause:
    return sa.table(name, *map(sa.column, columns), schema=SCHEMA)


def _matching(where: dict[str, Any]) -> list[sa.ColumnElement[bool]]:
    return [
        sa.column(name).in_(value) if isinstance(value, list) else sa.column(name) == value
        for name, value in where.items()
    ]


def _open(access: Access, create: bool) -> duckdb.DuckDBPyConnection:
    path = access.path
    if path is None:
        connection = duckdb.connect()
        formats.upgrade(connection)
        return _configured(connection, access)
    if not path.exists():
        raise KnnError(f"No database at {path}. `knndb load` creates one; --db or $KNNDB_DB names another.")
    read_only = access.is_read_only
    connection = files.connect(path, read_only, access.wait)
    try:
        if _needs_upgrade(connection, path, create):
            if read_only:
                connection.close()
                with files.connect(path, False, access.wait) as writer:
                    formats.upgrade(writer)
                return _open(access, create)
            formats.upgrade(connection)
        return _configured(connection, access)
    except BaseException:
        connection.close()
        raise


@contextmanager
def creating(path: Path | None) -> Iterator[None]:
    """Make a new database while the block runs, and put it in place only if the block succeeds.

    The file appears whole or not at all, so no crash leaves one that cannot be opened.
    """
    if path is None or path.exists():
        yield
        return
    if not path.parent.is_dir():
        raise KnnError(f"Cannot create {path}: there is no folder {path.parent}.")
    with files.draft_beside(path) as draft, ThreadPoolExecutor(1) as pool:
        made = pool.submit(_make_empty, draft)
        yield
        made.result()
        files.publish_new(draft, path)


def _make_empty(path: Path) -> None:
    with files.create(path) as connection:
        formats.upgrade(connection)
        connection.execute("CHECKPOINT")


def _needs_upgrade(connection: duckdb.DuckDBPyConnection, path: Path, create: bool) -> bool:
    found, current = formats.format_of(connection), len(formats.migrations())
    if found > current:
        raise KnnError(
            f"{path} was written by a newer knndb (format {found}; this one reads up to {current}). Upgrade knndb."
        )
    if found == 0:
        if not create:
            raise KnnError(f"{path} holds no knndb datasets yet. Add one with `knndb load`.")
        formats.refuse_taken_names(connection, "table", "view", "function")
    return found < current or (_is_writable(path) and not formats.has_current_views(connection))


def _configured(connection: duckdb.DuckDBPyConnection, access: Access) -> duckdb.DuckDBPyConnection:
    connection.execute("SET autoinstall_known_extensions = false; SET autoload_known_extensions = false")
    # The default, beside the database, may be read-only or shared with other readers.
    spill = Path(tempfile.gettempdir()) / f"knndb-{secrets.token_hex(8)}"
    with contextlib.suppress(duckdb.NotImplementedException):  # another connection has spilled already
        connection.execute("SET temp_directory = ?", [str(spill)])
    connection.execute("SET threads = ?", [access.threads])
    try:
        connection.execute("SET memory_limit = ?", [access.memory])
    except duckdb.Error as error:
        raise UsageError(f"--memory takes a size such as 4GB, not {access.memory!r}: {first_line(error)}") from error
    return connection

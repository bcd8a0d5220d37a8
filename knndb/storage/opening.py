"""Creates a database, or opens one in the current format."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from knndb.errors import KnnError
from knndb.storage import configuration, files, formats
from knndb.storage.interrupts import interruptible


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


def connect(access: Access, create: bool) -> duckdb.DuckDBPyConnection:
    path = access.path
    if path is None:
        connection = duckdb.connect()
        formats.upgrade(connection)
        return connection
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
                return connect(access, create)
            formats.upgrade(connection)
        return connection
    except BaseException:
        connection.close()
        raise


@contextmanager
def connect_alone(access: Access, path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    with files.connect(path, False, access.wait, alone=True) as connection:
        configuration.configure(connection, access.threads, access.memory)
        yield interruptible(connection)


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

"""Creates a database, or opens one in the current format."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from knndb.common.errors import KnnError, UnavailableError
from knndb.common.resources import Resources
from knndb.storage import configuration, files, formats
from knndb.storage.interrupts import interruptible

_UPGRADE_WAIT_SECONDS = 1


class NothingStoredError(UnavailableError):
    """There is no database, or knndb has not written to it."""


@dataclass(frozen=True)
class Access:
    """How to open a database. `path` is None for one that lives in memory."""

    path: Path | None
    read_only: bool
    wait: float
    resources: Resources

    @property
    def is_read_only(self) -> bool:
        return self.read_only or bool(self.path and self.path.exists() and not _is_writable(self.path))


def _is_writable(path: Path) -> bool:
    """The superuser may write to any file, but should still respect one that is marked read-only."""
    return _has_writable_folder(path) and os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def _has_writable_folder(path: Path) -> bool:
    """A write needs a log beside the file."""
    return os.access(path.parent, os.W_OK)


def refuse_writing(access: Access) -> KnnError:
    in_read_only_folder = access.path is not None and not _has_writable_folder(access.path)
    cause = "is in a read-only folder" if in_read_only_folder else "is read-only"
    return KnnError(f"{access.path} {cause}. A search can use --no-save; otherwise work on a copy.")


def connect(access: Access, create: bool) -> duckdb.DuckDBPyConnection:
    path = access.path
    if path is None:
        connection = duckdb.connect()
        formats.migrate(connection)
        return connection
    if not path.exists():
        raise NothingStoredError(f"No database at {path}. `knndb load` creates one; --db or $KNNDB_DB names another.")
    if access.is_read_only:
        return _connect_to_read(path, access.wait)
    connection = files.connect(path, False, access.wait)
    with _closing_on_failure(connection):
        if _needs_upgrade(connection, path, create):
            formats.upgrade(connection)
    return connection


def _connect_to_read(path: Path, wait: float, may_upgrade: bool = True) -> duckdb.DuckDBPyConnection:
    """An older file is upgraded if it can be written. If not, what is read is an upgraded copy."""
    connection = files.connect(path, True, wait)
    with _closing_on_failure(connection):
        if not _needs_upgrade(connection, path, create=False):
            return connection
    with connection:
        if not (may_upgrade and _is_writable(path)):
            return _upgraded_copy(connection, path.name)
    _upgrade_unless_in_use(path, min(wait, _UPGRADE_WAIT_SECONDS))
    return _connect_to_read(path, wait, may_upgrade=False)


def _upgrade_unless_in_use(path: Path, wait: float) -> None:
    try:
        writer = files.connect(path, False, wait)
    except KnnError:
        return
    with writer:
        formats.upgrade(writer)


def _upgraded_copy(connection: duckdb.DuckDBPyConnection, name: str) -> duckdb.DuckDBPyConnection:
    folder = tempfile.mkdtemp(prefix="knndb-")
    copy = Path(folder) / name
    try:
        files.copy_database(interruptible(connection), copy)
        with files.connect(copy, False, wait=0) as writer:
            formats.upgrade(writer)
        return files.connect(copy, True, wait=0)
    finally:
        # The open file outlives its name, so not even a kill leaves it behind. Windows removes it only once closed.
        shutil.rmtree(folder, ignore_errors=True)
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


@contextmanager
def _closing_on_failure(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    try:
        yield
    except BaseException:
        connection.close()
        raise


@contextmanager
def connect_alone(access: Access, path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    with files.connect(path, False, access.wait, alone=True) as connection:
        configuration.configure(connection, access.resources)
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
    if not _has_writable_folder(path):
        raise KnnError(f"Cannot create {path}: the folder {path.parent} is read-only. Choose another place with --db.")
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
            raise NothingStoredError(f"{path} holds no knndb datasets yet. Add one with `knndb load`.")
        formats.refuse_taken_names(connection, "table", "view", "function")
    return found < current or not formats.has_current_views(connection)

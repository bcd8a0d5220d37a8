"""Sets DuckDB's settings, which all the connections of a program to one file share."""

import contextlib
import secrets
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from knndb.common.resources import Resources

NO_EXTENSIONS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_SPILL_PREFIX = "knndb-"


def is_guest(connection: duckdb.DuckDBPyConnection) -> bool:
    """Whether the program had the file open before knndb, so that the settings are the program's."""
    select = "SELECT count, current_setting('temp_directory') FROM duckdb_connection_count()"
    connections, spill = connection.execute(select).fetchall()[0]
    return connections > 1 and not Path(spill).name.startswith(_SPILL_PREFIX)


def configure(connection: duckdb.DuckDBPyConnection, resources: Resources) -> None:
    """For good, so not for a guest: DuckDB reports sizes rounded, and keeps a temporary folder once it is used."""
    # The default, beside the database, may be read-only or shared with other readers.
    spill = Path(tempfile.gettempdir()) / f"{_SPILL_PREFIX}{secrets.token_hex(8)}"
    with contextlib.suppress(duckdb.NotImplementedException):  # another connection has spilled already
        _set(connection, {"temp_directory": str(spill)})
    # A long load leaves many part-filled row groups. Merging them all would hold up the next small change for seconds.
    _set(connection, {"max_vacuum_tasks": 1})
    _set(connection, {**NO_EXTENSIONS, "threads": resources.threads, "memory_limit": f"{resources.database_memory}B"})


@contextmanager
def limited_to_search_memory(connection: duckdb.DuckDBPyConnection, resources: Resources) -> Iterator[None]:
    """Not one of the `Overrides`, which would put back a rounded size. A guest leaves the program's limit alone."""
    with connection.cursor() as cursor:
        if is_guest(cursor):
            yield
            return
        try:
            with contextlib.suppress(duckdb.OutOfMemoryException):  # other work holds more than that
                _set(cursor, {"memory_limit": f"{resources.search_memory}B"})
            yield
        finally:
            with contextlib.suppress(duckdb.FatalException):  # the database must be opened anew
                _set(cursor, {"memory_limit": f"{resources.database_memory}B"})


class Overrides:
    """Settings that hold for a while. Each is put back when the last block that needs it ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._originals: dict[str, Any] = {}
        self._blocks: list[Mapping[str, Any]] = []

    @contextmanager
    def applied(self, connection: duckdb.DuckDBPyConnection, settings: Mapping[str, Any]) -> Iterator[None]:
        try:
            with self._lock:
                self._blocks.append(settings)
                self._update(connection)
            yield
        finally:
            with self._lock, contextlib.suppress(duckdb.FatalException):  # the database must be opened anew
                self._blocks.remove(settings)
                self._update(connection)

    def _update(self, connection: duckdb.DuckDBPyConnection) -> None:
        wanted = {name: value for block in self._blocks for name, value in block.items()}
        ended = {name: self._originals.pop(name) for name in self._originals.keys() - wanted.keys()}
        with connection.cursor() as cursor:
            for name in wanted.keys() - self._originals.keys():
                self._originals[name] = cursor.execute(f"SELECT current_setting('{name}')").fetchall()[0][0]
            _set(cursor, ended | wanted)


_overrides_by_path: "weakref.WeakValueDictionary[Path, Overrides]" = weakref.WeakValueDictionary()
_overrides_lock = threading.Lock()


def overrides_for(path: Path | None) -> Overrides:
    """The stores of one file share them, or one would take another's value for the original."""
    if path is None:
        return Overrides()
    with _overrides_lock:
        return _overrides_by_path.setdefault(path, Overrides())


def _set(connection: duckdb.DuckDBPyConnection, settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        connection.execute(f"SET {name} = ?", [value])

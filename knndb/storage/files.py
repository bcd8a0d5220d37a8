"""Opens database files safely, and puts finished files in place in one step."""

import glob
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from knndb.common.errors import KnnError, UnavailableError, first_line
from knndb.storage import templates, waiting

# The oldest format that has all we need, so that older DuckDB clients can read the views.
STORAGE_VERSION = "v1.4.0"
_RETRY_SECONDS = 0.05
# The first of each is DuckDB's wording on Linux and macOS; the others are its wordings on Windows.
_LOCKED = "Could not set lock|File is already open in|being used by another process"
_HOLDER = r"(?:held in|already open in)\s+(.*?\(PID \d+\))"
_ALREADY_OPEN = (duckdb.ConnectionException, duckdb.ResourceInUseException)


def connect(path: Path, read_only: bool, wait: float, alone: bool = False) -> duckdb.DuckDBPyConnection:
    """Open an existing file, waiting up to `wait` seconds for other programs to let go of it.

    With `alone`, no other connection of this program has the file, or gets it until this one is closed.
    """
    # DuckDB shares a file only among connections that ask for the same configuration.
    config = {"custom_user_agent": f"knndb-{secrets.token_hex(8)}"} if alone else {}
    deadline, has_waited = time.monotonic() + wait, False
    try:
        while True:
            try:
                return _connect_to_current(path, read_only, config)
            except _ALREADY_OPEN as error:
                raise _already_open(path, alone) from error
            except duckdb.Error as error:
                if not re.search(_LOCKED, str(error)):
                    raise _cannot_open(path, error) from error
                if time.monotonic() >= deadline:
                    raise _locked(path, error, wait) from error
            has_waited = True
            waiting.announce(path)
            time.sleep(_RETRY_SECONDS)
    finally:
        if has_waited:
            waiting.withdraw(path)


def _connect_to_current(path: Path, read_only: bool, config: dict[str, Any]) -> duckdb.DuckDBPyConnection:
    while True:
        identity = path.stat().st_ino
        connection = _connect_if_duckdb(path, read_only, config)
        if path.stat().st_ino == identity:
            return connection
        connection.close()  # `compact` replaced the file while we were opening it


def _connect_if_duckdb(path: Path, read_only: bool, config: dict[str, Any]) -> duckdb.DuckDBPyConnection:
    """Without the prefix, DuckDB would take x.csv for data, or fetch an extension for a SQLite file."""
    try:
        return duckdb.connect(f"duckdb:{path}", read_only=read_only, config=config)
    except duckdb.ResourceInUseException:
        return duckdb.connect(path, read_only=read_only, config=config)  # this program has it open: share that


def _already_open(path: Path, alone: bool) -> KnnError:
    if alone:
        return KnnError(f"{path} is also open elsewhere in this program. Close that connection and its cursors first.")
    return KnnError(f"{path} is already open in this program with other settings. Close that connection.")


def _cannot_open(path: Path, error: duckdb.Error) -> KnnError:
    if "Permission denied" in str(error) or "Read-only file" in str(error):
        return UnavailableError(f"{path} cannot be written. Use --no-save, or work on a copy.")
    return UnavailableError(f"{path} is damaged or is not a DuckDB database, and was left as it is. Check --db.")


def _locked(path: Path, error: duckdb.Error, wait: float) -> KnnError:
    found = re.search(_HOLDER, str(error))
    holder = found[1] if found else "another program"
    return UnavailableError(
        f"{path} is still in use by {holder} after {wait:g} s. Close it, or raise --wait. "
        "A program that keeps the file open can have a copy from `knndb backup`."
    )


def create(path: Path) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(f"duckdb:{path}", config={"storage_compatibility_version": STORAGE_VERSION})


def copy_database(connection: duckdb.DuckDBPyConnection, target: Path) -> None:
    """Write all that the connection's database holds to a new file, which the same clients can read."""
    name, version = connection.execute(
        "SELECT database_name, tags['storage_version'] FROM duckdb_databases() WHERE database_name = current_database()"
    ).fetchall()[0]
    address = templates.text_literal(f"duckdb:{target}")
    oldest = templates.text_literal(max((version or "").rstrip("+"), STORAGE_VERSION))
    connection.execute(f"ATTACH {address} AS _knndb_copy (READ_WRITE, STORAGE_VERSION {oldest})")
    try:
        connection.execute(f"""COPY FROM DATABASE "{name.replace('"', '""')}" TO _knndb_copy""")
        connection.execute("CHECKPOINT _knndb_copy")
    finally:
        connection.execute("DETACH DATABASE IF EXISTS _knndb_copy")


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A name to build a file under, on the same disk. Whatever is left there afterwards is removed."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")
    try:
        yield draft
    finally:
        for leftover in draft, draft.with_name(f"{draft.name}.wal"):
            leftover.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Those that a killed process left, which may hold data that has since been dropped."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*.draft*"):
        leftover.unlink(missing_ok=True)


def is_device_or_pipe(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Write a file that takes the place of `path` only once it is whole."""
    try:
        if is_device_or_pipe(path):
            yield path
            return
        target = path.resolve()
        with draft_beside(target) as draft:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise KnnError(f"Cannot write {path}: {error.strerror or first_line(error)}") from error


def publish_new(draft: Path, path: Path) -> None:
    """Give a draft its name, unless another process has created that file in the meantime."""
    try:
        os.link(draft, path)
    except OSError:  # it exists, or this file system has no hard links
        if not path.exists():
            draft.rename(path)

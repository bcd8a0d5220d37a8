"""Brings a database to the current format: numbered migrations, then the views and macros."""

import datetime
import functools
import hashlib
import re
from pathlib import Path

import duckdb

from knndb.common.errors import KnnError, listing
from knndb.storage import templates
from knndb.storage.interrupts import interruptible

_LEDGER = """
CREATE SCHEMA _knndb;
CREATE TABLE _knndb.migrations (number INTEGER NOT NULL, name VARCHAR NOT NULL, applied_at TIMESTAMP NOT NULL);
CREATE TABLE _knndb.definitions (digest VARCHAR NOT NULL);
"""


def migrations() -> list[Path]:
    return sorted(templates.resource_folder("migrations").glob("[0-9]*.sql"))


def format_of(connection: duckdb.DuckDBPyConnection) -> int:
    """The number of the last migration applied; 0 for a database that knndb has not written to."""
    if not connection.execute("FROM duckdb_schemas() WHERE schema_name = '_knndb'").fetchall():
        return 0
    return int(connection.execute("SELECT max(number) FROM _knndb.migrations").fetchall()[0][0])


def has_current_views(connection: duckdb.DuckDBPyConnection) -> bool:
    return connection.execute("FROM _knndb.definitions").fetchall() == [(_digest(),)]


def upgrade(connection: duckdb.DuckDBPyConnection) -> None:
    migrate(connection)
    define_views(connection)


def migrate(connection: duckdb.DuckDBPyConnection) -> None:
    """Each step is one transaction, with its ledger row."""
    applied = format_of(interruptible(connection))
    for number, migration in list(enumerate(migrations(), start=1))[applied:]:
        connection.begin()
        connection.execute((_LEDGER if number == 1 else "") + migration.read_text(encoding="utf-8"))
        connection.execute("INSERT INTO _knndb.migrations VALUES (?, ?, ?)", [number, migration.stem, now()])
        connection.commit()


def define_views(connection: duckdb.DuckDBPyConnection) -> None:
    if has_current_views(connection):
        return
    refuse_taken_names(connection, "table")
    connection.begin()
    for definition in _definitions():
        connection.execute(templates.render(f"views/{definition.stem}"))
    connection.execute("DELETE FROM _knndb.definitions; INSERT INTO _knndb.definitions VALUES (?)", [_digest()])
    connection.commit()


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC).replace(tzinfo=None, microsecond=0)


def _definitions() -> list[Path]:
    return sorted((templates.resource_folder("sql") / "views").glob("*.sql"))


@functools.cache
def _digest() -> str:
    """Of every file that the views are made from."""
    fragments = sorted(templates.resource_folder("sql").glob("*.sql"))
    digest = hashlib.sha256()
    for path in *fragments, *templates.distance_files(), *_definitions():
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def refuse_taken_names(connection: duckdb.DuckDBPyConnection, *kinds: str) -> None:
    """knndb can share a file with the user's own tables, views and functions, but never replaces one."""
    source = "".join(path.read_text(encoding="utf-8") for path in _definitions())
    ours = set(re.findall(r"CREATE OR REPLACE (?:VIEW|MACRO) main\.(\w+)", source))
    here = "database_name = current_database() AND schema_name = 'main'"
    selects = [f"SELECT {kind}_name FROM duckdb_{kind}s() WHERE {here}" for kind in kinds]
    taken = [name for (name,) in connection.execute(" UNION ".join(selects)).fetchall() if name.lower() in ours]
    if taken:
        raise KnnError(
            f"This database has its own {listing(taken)}, and knndb needs such names for its views. "
            "It was left as it is; rename yours, or choose another file with --db."
        )

"""A table or a query in another database, through a SQLAlchemy URL."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from knndb.common.errors import KnnError, UsageError, first_line
from knndb.options.sources import ReadOptions
from knndb.readers.choices import chosen_name
from knndb.readers.sheet import Sheet
from knndb.readers.typed.records import count_cells, from_values

FIRST_FETCH_ROWS = 500
FETCH_CELLS = 200_000
_ORIGIN = "the source database"
_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|key|credential|signature|odbc_connect", re.IGNORECASE)


def read_database(address: str, options: ReadOptions) -> Iterator[Sheet]:
    """No message repeats the URL, since credentials can stand anywhere in it."""
    if (options.table is None) == (options.select is None):
        raise UsageError("With a database URL, pass either --table NAME or --select 'SELECT ...'.")
    engine = _engine(address)
    try:
        with engine.connect() as connection, _rows(connection, options) as result:
            yield from _sheets(result)
    except sa.exc.SQLAlchemyError as error:
        reason = first_line(getattr(error, "orig", None) or error)
        raise KnnError(f"Cannot read {_ORIGIN}: {_without_secrets(reason, engine.url)}") from None


def _engine(address: str) -> sa.Engine:
    try:
        url = sa.make_url(address)
        engine = sa.create_engine(url, poolclass=sa.NullPool)
    except ImportError as error:
        raise KnnError(f"The driver for that URL is not installed: {first_line(error)}") from None
    except (sa.exc.SQLAlchemyError, ValueError):
        raise KnnError("That is not a SQLAlchemy URL of a known database, such as sqlite:///a.db.") from None
    # SQLite would create the file.
    if url.get_backend_name() == "sqlite" and "uri" not in url.query and not Path(url.database or "").is_file():
        raise KnnError(f"No SQLite file {url.database!r}.")
    return engine


def _rows(connection: sa.Connection, options: ReadOptions) -> sa.CursorResult[Any]:
    """Through a cursor on the server, where the driver has one."""
    if options.table is not None:
        everything = sa.select(sa.text("*")).select_from(_table(connection, options.table))
        return connection.execute(everything, execution_options={"stream_results": True})
    # pysqlite would not roll back a statement that changes the schema.
    select = f"SELECT * FROM ({_bare(options.select)}\n) AS chosen"
    # Given parameters, even none, a driver takes each % for a placeholder.
    return connection.exec_driver_sql(select, execution_options={"stream_results": True, "no_parameters": True})


def _sheets(result: sa.CursorResult[Any]) -> Iterator[Sheet]:
    names = list(result.keys())
    rows = result.fetchmany(FIRST_FETCH_ROWS)
    if not rows:
        yield from_values(_ORIGIN, names, [[] for _ in names])
    rows_before = 0
    while rows:
        yield from_values(_ORIGIN, names, list(zip(*rows, strict=True)), rows_before)
        rows_before += len(rows)
        rows = result.fetchmany(FETCH_CELLS // max(count_cells(rows[0]), 1) + 1)


def _without_secrets(message: str, url: sa.URL) -> str:
    """A secret is masked where it stands by itself: the password 1 is no part of 127.0.0.1."""
    secrets = [url.password or ""]
    for option, values in url.normalized_query.items():
        if _SECRET_OPTION.search(option):
            secrets += values
    # An @ that was not escaped leaves the rest of the password in the host's name.
    secrets.append((url.host or "").rpartition("@")[0])
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = re.sub(rf"(?<!\w)(?<!\w\.){re.escape(secret)}(?!\.?\w)", "***", message)
    return message


def _bare(select: str | None) -> str:
    return (select or "").strip().rstrip(";")


def _table(connection: sa.Connection, wanted: str) -> sa.TableClause:
    inspector = sa.inspect(connection)
    prefix, _, name = wanted.rpartition(".")
    schema, name = (prefix, name) if prefix in inspector.get_schema_names() else (None, wanted)
    known = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    with contextlib.suppress(NotImplementedError):
        known += inspector.get_materialized_view_names(schema)
    if name not in known and inspector.has_table(name, schema):  # such as a foreign table
        known.append(name)
    return sa.table(chosen_name(name, known, "table", _ORIGIN), schema=schema)

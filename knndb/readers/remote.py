"""A table or a query in another database, through a SQLAlchemy URL."""

from pathlib import Path

import sqlalchemy as sa

from knndb.errors import KnnError, UsageError, first_line
from knndb.options import ReadOptions
from knndb.readers.records import from_values
from knndb.readers.sheet import Sheet
from knndb.text import Names

_ORIGIN = "the source database"


def read_database(address: str, options: ReadOptions) -> Sheet:
    """No message repeats the URL, since credentials can stand anywhere in it."""
    if (options.table is None) == (options.select is None):
        raise UsageError("With a database URL, pass either --table NAME or --select 'SELECT ...'.")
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
    try:
        with engine.connect() as connection:
            if options.table is None:
                # pysqlite would not roll back a statement that changes the schema.
                result = connection.exec_driver_sql(f"SELECT * FROM ({_bare(options.select)}\n) AS chosen")
            else:
                result = connection.execute(sa.select(sa.text("*")).select_from(_table(connection, options.table)))
            names, rows = list(result.keys()), result.fetchall()
    except sa.exc.SQLAlchemyError as error:
        reason = first_line(getattr(error, "orig", None) or error)
        for secret in filter(None, [url.password, url.username, *map(str, url.query.values())]):
            reason = reason.replace(secret, "***")
        raise KnnError(f"Cannot read {_ORIGIN}: {reason}") from None
    return from_values(_ORIGIN, names, [[row[at] for row in rows] for at in range(len(names))])


def _bare(select: str | None) -> str:
    return (select or "").strip().rstrip(";")


def _table(connection: sa.Connection, wanted: str) -> sa.TableClause:
    inspector = sa.inspect(connection)
    prefix, _, name = wanted.rpartition(".")
    schema, name = (prefix, name) if prefix in inspector.get_schema_names() else (None, wanted)
    known = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    return sa.table(known[Names(known, "table", _ORIGIN)[name]], schema=schema)

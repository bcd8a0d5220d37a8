"""A SQLAlchemy Core dialect over one DuckDB connection. No published dialect supports DuckDB 2."""

from typing import Any

import duckdb
import sqlalchemy as sa
from sqlalchemy.dialects import registry
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.sql.compiler import IdentifierPreparer


class _Connection:
    """Its own cursor, because DuckDB's `cursor()` is another connection with another transaction."""

    def __init__(self, raw: duckdb.DuckDBPyConnection) -> None:
        self._raw = raw

    def cursor(self) -> "_Connection":
        return self

    def close(self) -> None:
        """The store closes the connection; a cursor must not."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)


class _QuoteEverything(IdentifierPreparer):
    def _requires_quotes(self, value: str) -> bool:
        return True


class DuckDBDialect(DefaultDialect):
    name = "knndb_duckdb"
    supports_statement_cache = True
    supports_native_boolean = True
    supports_sane_rowcount = False
    preparer = _QuoteEverything

    @classmethod
    def import_dbapi(cls) -> Any:
        return duckdb

    def do_begin(self, dbapi_connection: Any) -> None:
        dbapi_connection.begin()

    def do_rollback(self, dbapi_connection: Any) -> None:
        try:
            dbapi_connection.rollback()
        except duckdb.TransactionException as error:
            if "no transaction is active" not in str(error):
                raise


registry.register(DuckDBDialect.name, __name__, DuckDBDialect.__name__)


def wrap(raw: duckdb.DuckDBPyConnection) -> sa.Connection:
    engine = sa.create_engine(
        f"{DuckDBDialect.name}://",
        creator=lambda: _Connection(raw),
        poolclass=sa.NullPool,
        paramstyle="qmark",
        pool_reset_on_return=None,  # a rollback after a failed write fails too, and the pool would log its traceback
    )
    return engine.connect()

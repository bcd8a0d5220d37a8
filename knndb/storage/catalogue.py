"""Small statements on knndb's own tables, through SQLAlchemy Core. Only this package uses it."""

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import sqlalchemy as sa

from knndb.storage import dialect

Row = sa.Row[Any]


class Catalogue:
    """Each keyword is a column and the value that it must have, or a list of values that it may have."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._core = dialect.wrap(connection)

    def close(self) -> None:
        with contextlib.suppress(sa.exc.DBAPIError, duckdb.Error):
            self._core.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with contextlib.nullcontext() if self._core.in_transaction() else self._core.begin():
            yield

    def rows(self, statement: sa.Select[Any]) -> Sequence[Row]:
        with self.transaction():
            return self._core.execute(statement).all()

    def select(self, table: sa.Table, /, **where: Any) -> Sequence[Row]:
        return self.rows(table.select().where(*_matching(table, where)))

    def largest(self, column: sa.Column[Any], /, **where: Any) -> int:
        """0 if there are no such rows."""
        (row,) = self.rows(sa.select(sa.func.max(column)).where(*_matching(column.table, where)))
        return int(row[0] or 0)

    def insert(self, table: sa.Table, /, **values: Any) -> None:
        self._core.execute(table.insert().values(values))

    def update(self, table: sa.Table, changes: dict[str, Any], /, **where: Any) -> None:
        self._core.execute(table.update().where(*_matching(table, where)).values(changes))

    def delete(self, table: sa.Table, /, **where: Any) -> None:
        self._core.execute(table.delete().where(*_matching(table, where)))


def _matching(table: sa.Table, where: dict[str, Any]) -> list[sa.ColumnElement[bool]]:
    return [
        table.c[name].in_(value) if isinstance(value, list) else table.c[name] == value for name, value in where.items()
    ]

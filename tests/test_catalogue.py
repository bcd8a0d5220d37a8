"""The declared tables are those that the migrations make, and SQLAlchemy stays inside the storage layer."""

import re

from conftest import ROOT

from knndb.storage import tables
from knndb.storage.dialect import DuckDBDialect

OWN_TO_MIGRATIONS = ("migrations", "definitions")


def as_duckdb_names_it(kind):
    if hasattr(kind, "item_type"):
        return f"{as_duckdb_names_it(kind.item_type)}[]"
    return kind.compile(DuckDBDialect())


def test_the_declared_tables_are_those_of_the_migrations(penguins):
    made = {}
    for row in penguins.sql("FROM duckdb_columns() WHERE schema_name = '_knndb'"):
        if row["table_name"] not in OWN_TO_MIGRATIONS:
            made.setdefault(row["table_name"], {})[row["column_name"]] = row["data_type"]
    declared = {
        table.name: {column.name: as_duckdb_names_it(column.type) for column in table.columns}
        for table in tables.metadata.tables.values()
    }
    assert declared == made


def test_only_storage_uses_the_catalogue():
    """The reader of other databases takes a SQLAlchemy URL, which is another matter."""
    users = {
        path.relative_to(ROOT / "knndb").parts[0]
        for path in (ROOT / "knndb").rglob("*.py")
        if re.search(r"import sqlalchemy|\.catalogue\b", path.read_text())
    }
    assert users == {"storage", "readers"}

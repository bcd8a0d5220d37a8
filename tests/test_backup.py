"""A backup is whole, opens, and overwrites nothing by surprise."""

import shutil
from pathlib import Path

import duckdb
import pytest
from conftest import NEW_PENGUINS, PENGUINS, rows, run

import knndb


def every_row(path):
    with duckdb.connect(path, read_only=True) as connection:
        tables = connection.sql("SELECT schema_name || '.' || table_name FROM duckdb_tables()").fetchall()
        return {table: connection.sql(f"FROM {table} ORDER BY ALL").fetchall() for (table,) in tables}


def test_a_backup_has_every_row_and_the_same_permissions(stored):
    stored.chmod(0o600)
    with duckdb.connect(stored) as own:
        own.execute("CREATE TABLE mine AS SELECT 7 AS n")
    run("backup copy.duckdb")
    assert every_row("copy.duckdb") == every_row(stored)
    assert Path("copy.duckdb").stat().st_mode & 0o777 == 0o600
    assert rows("--db copy.duckdb explain monday 2") == rows("explain monday 2")
    run(f"--db copy.duckdb classify penguins {NEW_PENGUINS}")


@pytest.mark.parametrize("path", [":memory:", "open.duckdb"])
def test_it_holds_what_has_just_been_stored(path):
    with knndb.open(path) as db:
        db.load("penguins", PENGUINS, label="species")
        db.classify("penguins", NEW_PENGUINS)
        db.backup("copy.duckdb")
    with duckdb.connect("copy.duckdb", read_only=True) as copy:
        assert copy.sql("SELECT count(*) FROM predictions").fetchall() == [(4,)]


def test_it_overwrites_only_when_told_and_never_the_database_or_a_source(stored):
    run("backup copy.duckdb")
    assert "--replace" in run("backup copy.duckdb", 1).stderr
    run("load other examples/shapes.csv")
    run("backup copy.duckdb --replace")
    assert len(rows("--db copy.duckdb datasets list")) == 2
    shutil.copy("copy.duckdb", "used.duckdb.wal")
    for target, cause in {
        "./knndb.duckdb": "the database itself",
        "knndb.duckdb.wal": "its log",
        "examples/shapes.csv": "a source of 'other'",
        "examples": "the name of a file",
        "nowhere/copy.duckdb": "a folder that exists",
        "used.duckdb": "holds changes",
    }.items():
        assert cause in run(f"backup {target} --replace", 1).stderr
    assert not list(Path().glob(".*draft*"))

"""`sql` and --where write nothing and change no setting, and --where reads nothing but its own pair."""

import contextlib
from pathlib import Path
from unittest import mock

import duckdb
import pytest
from conftest import run, write

import knndb

LOGGING = "enable_logging(storage = 'file', storage_path = 'logs')"
COPY = "COPY (SELECT 1) TO 'mine.csv'"
EFFECTS = [
    LOGGING,
    "enable_logging()",
    "enable_profiling(format = 'json', save_location = 'mine.csv')",
    "checkpoint()",
    "`checkpoint`()",
    'system.main."Force_Checkpoint" /* ( */ ()',
    "checkpoint\u00a0()",
    "checkpoint\u200b()",
    "truncate_duckdb_logs()",
    "query('FROM enable_' || 'logging()')",
    "query('FROM checkpoint()')",
    f"json_execute_serialized_sql(json_serialize_sql($$WITH c AS ({COPY}) SELECT 1$$))",
    f"(WITH c AS ({COPY}) PIVOT (SELECT 1 AS a) ON a)",
    f"(PIVOT (SELECT 'é' AS a FROM {LOGGING}) ON a)",
]
CHANGES = [
    *(f"FROM {effect}" for effect in EFFECTS),
    f"EXPLAIN ANALYZE {COPY}",
    f"explain /* a */ (analyze, format json) {COPY};",
    f"EXPLAIN ANALYZE FROM {LOGGING}",
    "EXPLAIN ANALYZE SET threads = 7",
    "EXPLAIN ANALYZE ATTACH 'new.duckdb'",
    "EXPLAIN EXPORT DATABASE 'exported'",
    "SELECT json_serialize_plan('EXPORT DATABASE ''exported''')",
    f"WITH c AS ({COPY}) SELECT 1",
    f"WITH c AS (({COPY})) SELECT 1",
    f"WITH c(n) AS NOT MATERIALIZED (/* a */ {COPY}) PIVOT runs ON task",
    f"WITH c AS (WITH d AS (SELECT 1) {COPY}) SELECT 1",
    "WITH c AS (COPY (PIVOT runs ON task) TO 'mine.csv') SELECT 1",
    "WITH c AS (DELETE FROM _knndb.runs RETURNING *) FROM c",
    "COPY (PIVOT runs ON task) TO 'mine.csv'",
    f"PIVOT runs ON task; {COPY}",
    f"SELECT 1 -- \n; {COPY}",
    f"CALL {LOGGING}",
    "CHECKPOINT",
    "PRAGMA enable_profiling",
    "SET threads = 7",
    "",
    "EXPLAIN",
]


def state(connection):
    """Opening the database to read it would drop the program's lock, so its size and time stand for it."""
    files = {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in Path().rglob("*")}
    return files, connection.sql("SELECT name, value FROM duckdb_settings()").fetchall()


@pytest.fixture
def watched(stored):
    """A database whose files and settings must be the same after the test."""
    write("mine.csv", "sex\nmale\n")
    with duckdb.connect(stored) as own, knndb.open() as db:
        own.execute("CREATE TABLE mine AS SELECT 'male' AS sex; CREATE MACRO my_sex() AS (FROM mine)")
        before = state(own)
        yield db
        assert state(own) == before


@pytest.mark.parametrize("statement", CHANGES)
def test_sql_changes_nothing(watched, statement):
    with pytest.raises(knndb.KnnError, match=r"only reads|syntax error"):
        watched.sql(statement)


def test_the_command_overwrites_no_file(stored):
    write("mine.csv", "precious")
    assert "only reads" in run(["sql", f"EXPLAIN ANALYZE {COPY}"], 1).stderr
    assert Path("mine.csv").read_text() == "precious"


@pytest.mark.parametrize(
    "select",
    [
        "PIVOT neighbours ON label USING count(*) GROUP BY query; -- the end",
        "SELECT Gentoo FROM (PIVOT neighbours ON label USING count(*) GROUP BY query)",
        "WITH votes AS MATERIALIZED (PIVOT predictions ON prediction) FROM votes",
        "EXPLAIN FROM runs",
        "EXPLAIN (SELECT 1)",
        "EXPLAIN ANALYZE PIVOT runs ON task",
        "EXPLAIN (FORMAT json) FROM runs",
        "DESCRIBE runs",
        "SUMMARIZE predictions",
        "SHOW TABLES",
        "/* é */ SELECT 'checkpoint();' AS copy, count(query), max(query) IN ('1') FROM predictions -- checkpoint()",
        "SELECT rank() OVER w FROM neighbours WINDOW w AS (PARTITION BY query ORDER BY distance)",
        "FROM examples, range(2), unnest([example]) LIMIT 1",
        "FROM nearest('penguins', MAP {'sex': 'male'})",
        "FROM 'mine.csv' a JOIN read_csv('mine.csv') b USING (sex) JOIN mine USING (sex)",
        "FROM duckdb_views()",
    ],
)
def test_sql_still_reads(watched, select):
    assert len(watched.sql(select)) > 0


def test_sql_is_guarded_in_memory_too(penguins):
    assert penguins.sql("PIVOT examples ON label USING count(*) GROUP BY dataset")["Gentoo"] == [124]
    with pytest.raises(knndb.KnnError, match="only reads"):
        penguins.sql(f"FROM {LOGGING}")
    assert not list(Path().iterdir())


OUTSIDE = ["'mine.csv'", "read_csv('mine.csv')", "glob('*')", "mine", "examples", "_knndb.runs", "points", "queries"]
OUTSIDE += ["query_table('mine')", "duckdb_tables()", "information_schema.tables", "(SHOW TABLES)", "(SELECT my_sex())"]
OUTSIDE += ["(WITH mine AS (FROM mine) FROM mine)", "(SELECT json_serialize_plan('EXPORT DATABASE ''exported'''))"]


@pytest.mark.parametrize("source", [*EFFECTS, *OUTSIDE])
def test_a_condition_reaches_nothing_outside(watched, source):
    with pytest.raises(knndb.KnnError, match="--where"):
        watched.neighbours("penguins", query={"sex": "male"}, where=f"EXISTS (FROM {source})", save=False)


@pytest.mark.parametrize(
    "where",
    [
        "EXISTS (SELECT 1 FROM csv.`mine.csv`)",
        "EXISTS (SELECT 1 FROM points)",
        "example.sex = reflect('java.lang.System', 'getProperty', 'user.home')",
    ],
)
def test_a_condition_is_checked_before_spark_sees_it(watched, where, monkeypatch):
    cluster = mock.Mock()
    monkeypatch.setattr("knndb.spark.connected", lambda *_: contextlib.nullcontext())
    monkeypatch.setattr("knndb.spark.engine.SparkEngine", lambda *_: cluster)
    with pytest.raises(knndb.KnnError, match="--where"):
        watched.neighbours("penguins", query={"sex": "male"}, where=where, engine="spark", save=False)
    assert not cluster.mock_calls

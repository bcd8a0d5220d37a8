"""The Spark engine, on real Spark. `make test-spark` runs those marked `spark`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import random_data
from conftest import NEW_PENGUINS, assert_same, rows, run, write
from spark_cluster import LOOPBACK, free_port, on_spark, own_session, standalone
from test_compounds import PLACE, globe
from test_faults import KNNDB, started, wait_for
from test_search import DISTANCES, name_of, with_weight_set

import knndb


@pytest.fixture(scope="module")
def spark():
    with own_session() as session:
        yield session


@pytest.fixture(scope="module")
def mixed():
    data, queries = random_data.mixed(1, 1500), random_data.mixed(2, 40, gaps=0.15, is_query=True)
    with knndb.open(":memory:") as db:
        random_data.load(db, "d", data)
        yield db, random_data.as_table(queries)


def unfinished_copies():
    return [copy for copy in Path("staging").glob("*/*") if not (copy / "whole" / "_SUCCESS").exists()]


@pytest.mark.spark
@pytest.mark.parametrize(
    "options",
    [
        *DISTANCES,
        {"metric": "cosine", "weights": {"stamp": 0, "colour": 0, "town": 0, "grade": 0}},
        {"radius": 0.15},
        {"metric": "learned", "k": 30},
        {"metric": "hamming", "ties": "cut"},
        {"search": "scan"},
        {"where": "'low' <= example.grade AND lower(example.colour) <> 'red'"},
        {"where": "example.town = query.town AND example.colour <> 'it''s \\' AND example.grade > 'none'"},
    ],
    ids=name_of,
)
def test_neighbours_are_those_of_duckdb(spark, mixed, options):
    db, queries = mixed
    options = with_weight_set(db, "d", options)
    assert_same(db.neighbours("d", queries, spark=spark, **options), db.neighbours("d", queries, **options))


@pytest.mark.spark
@pytest.mark.parametrize(
    "options",
    [{"vote": "dudani", "balance": True}, {"vote": "fuzzy", "memberships": "keller"}, {"prototypes": "centroid"}],
    ids=name_of,
)
def test_a_run_on_spark_is_an_ordinary_run(spark, mixed, options):
    db, queries = mixed
    found, expected = db.classify("d", queries, spark=spark, **options), db.classify("d", queries, **options)
    assert_same(found, expected)
    difference = db.runs.diff(expected.name, found.name)
    assert (len(difference.changed), difference.differences["setting"]) == (0, ["engine"])
    assert db.explain(found, 1).neighbours == db.explain(expected, 1).neighbours


@pytest.mark.spark
def test_dates_words_regression_and_evaluation(spark, db):
    sales = [
        {"sold": f"2024-01-{at % 28 + 1:02}", "street": f"Höhe {at % 9}", "side": "ns"[at % 2], "price": at + 1}
        for at in range(90)
    ]
    db.load("d", sales, label="price")
    db.attributes.set("d", "street", distance="edit")
    db.attributes.set("d", "side", table=[{"a": "n", "b": "s", "distance": 0.2}])
    options = {"where": "example.sold > query.sold - 3", "vote": "inverse"}
    assert_same(db.evaluate("d", regress=True, spark=spark, **options), db.evaluate("d", regress=True, **options))
    assert_same(db.regress("d", sales[:9], spark=spark), db.regress("d", sales[:9]))


@pytest.mark.spark
def test_a_version_is_staged_once_with_its_copies_spread_over_the_files(spark, db):
    db.load("d", pa.table({"x": np.arange(40_000) % 2, "y": np.arange(40_000) % 3}), label="y")
    options = {"query": {"x": 0}, "staging": "staging"}
    assert_same(db.neighbours("d", spark=spark, **options), db.neighbours("d", query={"x": 0}))
    staged = {path: path.stat().st_mtime_ns for path in Path("staging").rglob("*.parquet")}
    points = [pq.read_table(path) for path in staged if "draw" in pq.read_schema(path).names]
    assert [len(set(part["leaf"].to_pylist())) for part in points] == [2] * 8
    db.classify("d", spark=spark, k=1, **options)
    assert {path: path.stat().st_mtime_ns for path in Path("staging").rglob("*.parquet")} == staged


@pytest.mark.spark
def test_the_program_s_own_session_is_found_without_being_passed(spark, penguins):
    with pytest.raises(knndb.KnnError, match=r"already runs Spark on local\[2\]"):
        penguins.classify("penguins", NEW_PENGUINS, engine="spark", master="local[1]")


@pytest.mark.spark
def test_a_session_that_is_found_on_another_machine_needs_staging(spark, penguins, monkeypatch):
    monkeypatch.setattr("knndb.spark.launch.master_of", lambda _: "yarn")
    with pytest.raises(knndb.UsageError, match="needs --staging"):
        penguins.classify("penguins", NEW_PENGUINS, engine="spark")


@pytest.mark.spark
def test_a_url_is_never_taken_for_a_local_folder(spark, penguins):
    with pytest.raises(knndb.KnnError, match="no connector"):
        penguins.classify("penguins", NEW_PENGUINS, spark=spark, staging="nowhere://bucket/x")
    assert not list(Path().iterdir())


@pytest.mark.spark
def test_a_failed_job_stores_nothing_and_leaves_no_scratch_files(spark, penguins):
    with pytest.raises(knndb.KnnError, match=r"Spark job failed.*CAST_INVALID_INPUT"):
        penguins.classify(
            "penguins", NEW_PENGUINS, spark=spark, staging="staging", where="CAST(example.island AS INT) > 0"
        )
    assert len(penguins.runs.list()) == 0
    assert not unfinished_copies()


@pytest.mark.spark
def test_locations(spark, db):
    db.load("d", globe(3000, 0), label="label", **PLACE)
    for options in {}, {"where": "km(example.place, query.place) < 2000"}:
        ours = db.classify("d", globe(20, 1), **options)
        theirs = db.classify("d", globe(20, 1), spark=spark, **options)
        assert theirs["prediction"] == ours["prediction"]
        assert theirs["nearest"] == pytest.approx(ours["nearest"], rel=1e-12)


@pytest.mark.spark
@pytest.mark.parametrize(("type_", "values"), [("text", ["a b", "c"]), ("tags", [["a"], []]), ("vector", [[1, 2]] * 2)])
def test_lists_are_refused_by_name_before_spark_starts(db, type_, values):
    db.load("d", pa.table({"it": values}), text=["it"] if type_ == "text" else [])
    with pytest.raises(knndb.KnnError, match=f"'it', because its type is {type_}"):
        db.neighbours("d", pa.table({"it": values}), engine="spark", master="spark://127.0.0.1:1")


@pytest.mark.spark
def test_wide_data_is_refused_before_spark_starts(db):
    random_data.load(db, "d", data := random_data.numeric(1, 20, 200))
    with pytest.raises(knndb.KnnError, match="wide data"):
        db.classify("d", random_data.as_table(data), engine="spark", master="spark://127.0.0.1:1")


@pytest.mark.spark
@pytest.mark.parametrize("lacking", ["java", "master"])
def test_what_is_lacking_is_named(stored, lacking):
    command = [*KNNDB, "classify", "penguins", NEW_PENGUINS, "--engine", "spark", "--staging", "staging"]
    command += ["--master", f"spark://127.0.0.1:{free_port()}"] * (lacking == "master")
    failed = subprocess.run(
        command, env=LOOPBACK | ({"JAVA_HOME": "nowhere"} if lacking == "java" else {}), capture_output=True, text=True
    )
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert ("needs Java" if lacking == "java" else "does not answer") in failed.stderr
    assert len(rows("runs list")) == 1


def test_without_pyspark_the_extra_is_named(stored, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    assert "'spark' extra" in run("classify penguins -q sex=male --engine spark", 1).stderr


@pytest.mark.spark
@pytest.mark.parametrize("sign", ["temporary/tmp*", "staging/*/*/whole/_SUCCESS"], ids=["starting", "searching"])
def test_ctrl_c_stores_nothing_and_leaves_no_scratch_files_or_java(stored, sign):
    command = [*KNNDB, "classify", "penguins", NEW_PENGUINS, "--engine", "spark", "--staging", "staging"]
    (temporary := Path("temporary").resolve()).mkdir()
    with started(*command, env=LOOPBACK | {"TMPDIR": str(temporary)}, start_new_session=True) as child:
        wait_for(lambda: list(Path().glob(sign)), child)
        os.killpg(child.pid, signal.SIGINT)
        # Java shares the pipes, so this also waits for it to end.
        assert "Traceback" not in child.communicate(timeout=90)[1]
    assert (child.returncode, len(rows("runs list")), unfinished_copies()) == (1, 1, [])


def workers_at_work(folder):
    def is_busy(log):
        return any(sign in log.read_text() for sign in ("ShuffleMapTask", "Finished task 3"))

    return [number for number in range(2) if any(map(is_busy, folder.glob(f"worker{number}/*/*/stderr")))]


@pytest.mark.spark
def test_a_cluster_that_loses_a_worker_gives_duckdb_s_answer(tmp_path):
    pq.write_table(random_data.as_table(random_data.mixed(1, 20_000)), "train.parquet")
    pq.write_table(random_data.as_table(random_data.mixed(2, 500, is_query=True)), "queries.parquet")
    run("load d train.parquet --label label")
    expected = run("neighbours d queries.parquet").stdout
    with standalone(2, tmp_path) as (url, workers), Path(write("found.csv", "")).open("w") as found:
        command = [*KNNDB, "neighbours", "d", "queries.parquet", *on_spark(url)]
        with started(*command, env=LOOPBACK, stdout=found) as child:
            wait_for(lambda: workers_at_work(tmp_path), child)
            os.killpg(workers[workers_at_work(tmp_path)[0]].pid, signal.SIGKILL)
            complaints = child.communicate(timeout=300)[1]
            assert child.returncode == 0, complaints
    assert Path("found.csv").read_text() == expected


@pytest.mark.spark
def test_a_cluster_without_workers_is_given_up_on(stored, tmp_path):
    impatient = "import knndb.cli, knndb.spark.calls as calls; calls.WORKER_PATIENCE = 8; knndb.cli.main()"
    with standalone(0, tmp_path) as (url, _):
        command = ["classify", "penguins", NEW_PENGUINS, *on_spark(url)]
        failed = subprocess.run(
            [sys.executable, "-c", impatient, *command], capture_output=True, text=True, timeout=200
        )
    assert (failed.returncode, len(rows("runs list"))) == (1, 1)
    assert "has had no worker" in failed.stderr

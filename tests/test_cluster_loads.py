"""Loading onto a cluster: sources, versions, failures, and the kinds of Spark. `make test-spark` runs these."""

import datetime
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import random_data
from conftest import NEW_PENGUINS, PENGUINS, assert_same, rows, run, write
from spark_cluster import LOOPBACK, connect_server, on_spark, own_session, standalone
from test_compounds import PLACE, globe
from test_faults import KNNDB, started, wait_for

import knndb
from knndb.cluster import top
from knndb.cluster.source import ClusterSource
from knndb.common import limits
from knndb.examples import on_cluster
from knndb.spark import link

pytestmark = pytest.mark.spark

FAR = {"engine": "spark", "staging": "staging"}


@pytest.fixture(scope="module")
def spark():
    with own_session() as session:
        yield session


def numbers(first, end):
    return pa.table({"x": np.arange(first, end) / 2, "y": np.arange(first, end) % 3})


def saved(name, table):
    pq.write_table(table, name)
    return name


def files_under(folder):
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())


def roles_under(folder):
    return sorted(path.name.rpartition("-")[2] for path in Path(folder).glob("knndb-*"))


def assert_described_alike(far, local):
    assert (list(far.attributes), far.notes) == (list(local.attributes), local.notes)


def test_a_csv_file_as_people_save_it_is_read_alike_in_many_stretches(spark, db, monkeypatch):
    monkeypatch.setitem(link._SETTINGS, "spark.sql.files.maxPartitionBytes", "9000")
    rng = np.random.default_rng(0)
    lines = ["Sales of the year", "", "Id;Sold;Area m2;Town;Price"]
    for at in range(600):
        area = "NA" if at == 590 else f"{rng.integers(30, 200)},{at % 10}"
        sold = f"{25 if at == 595 else at % 12 + 1}/{at % 11 + 1}/2024"
        lines += [
            f"s{at};{sold};{area};{['Köln', 'KÖLN', 'Bonn'][at % 3]};{rng.integers(1, 9000)}",
            *[";;;;"] * (at == 300),
        ]
    write("sales.csv", "\r\n".join([*lines, "Source: the office"]), "cp1252")
    far, local = db.load("far", "sales.csv", label="price", **FAR), db.load("local", "sales.csv", label="price")
    assert list(far.attributes) == list(local.attributes)
    assert "as a footer" in far.notes[0]
    query = {"sold": "2024-03-04", "area m2": 90.5, "town": "köln"}
    assert_same(*(db.regress(name, query=query, adjust=True) for name in ("far", "local")))

    before = files_under("staging")
    write("more.csv", "\n".join([lines[2], "s7;25/1/2024;30,5;Bonn;1"]))
    with pytest.raises(knndb.KnnError, match="already has an example with the id 's7'"):
        db.load("far", "more.csv", append=True)
    write("more.csv", "\n".join([*lines[2:], "t1;25/1/2024;large;Bonn;1"]))
    with pytest.raises(knndb.KnnError, match=r"more.csv after byte 18,000, row \d+: 'large' in column 'Area m2'"):
        db.load("far", "more.csv", append=True)
    write("more.csv", "\n".join([*lines[2:], "t1;1;2", lines[3]]))
    with pytest.raises(knndb.KnnError, match="should have 5 fields, not 3"):
        db.load("far", "more.csv", append=True)
    assert (files_under("staging"), db.datasets.show("far").version) == (before, 1)


def test_what_has_too_many_values_for_the_driver_is_judged_on_the_workers(spark, db, monkeypatch):
    monkeypatch.setattr(limits, "CLUSTER_WORDS", 50)
    monkeypatch.setattr(ClusterSource, "most_words", 50)
    monkeypatch.setattr(limits, "CLUSTER_CLASSES", 50)
    monkeypatch.setattr(on_cluster, "_MOST_SAMPLED", 100)
    monkeypatch.setattr(top, "FEWEST_IN_A_BRANCH", 100)
    rng, start = np.random.default_rng(0), datetime.datetime(2024, 1, 1)
    table = pa.table(globe(600, 0)).drop_columns("label")
    table = table.append_column("at", [[start + datetime.timedelta(minutes=at * at) for at in range(600)]])
    table = table.append_column("a.b", [np.where(np.arange(600) % 50, rng.random(600), -999)])
    table = table.append_column("worth", [rng.random(600)])
    saved("places.parquet", table)
    far, local = (
        db.load(name, "places.parquet", label="worth", **PLACE, **home) for name, home in (("far", FAR), ("local", {}))
    )
    assert_described_alike(far, local)
    assert db.sql("SELECT count(*) AS held FROM _knndb.examples WHERE dataset = 1")["held"][0] < 150
    found, expected = (db.regress(name, table[::30]) for name in ("far", "local"))
    assert_same(found, expected)
    assert db.explain(found, 20).neighbours == db.explain(expected, 20).neighbours
    with pytest.raises(knndb.KnnError, match="at most 50 classes"):
        db.classify("far", table[:1])
    remarks = saved("remarks.parquet", numbers(0, 60).append_column("remark", [[f"r{at}" for at in range(60)]]))
    with pytest.raises(knndb.KnnError, match="'remark' holds over 50 different words"):
        db.load("remarks", remarks, **FAR)


def test_a_data_frame_a_table_appends_a_replacement_and_a_drop(spark, db, monkeypatch):
    monkeypatch.setattr(top, "FEWEST_IN_A_BRANCH", 100)
    Path("staging").mkdir()
    write("staging/mine.txt", "not knndb's")
    copies = pa.table({"x": np.arange(900) % 2 / 2, "y": np.arange(900) % 3})
    db.load("d", spark.createDataFrame(copies), label="y", staging="staging")
    first = db.neighbours("d", query={"x": 0.2})
    spark.createDataFrame(numbers(0, 500)).createOrReplaceTempView("later")
    assert db.load("d", "later", append=True).examples == 1400
    assert roles_under("staging") == ["index", "rows", "rows"]
    db.load("local", pa.concat_tables([copies, numbers(0, 500)]), label="y")
    assert_same(*(db.neighbours(name, numbers(0, 500)[::40]) for name in ("d", "local")))
    assert type(spark).active() is spark
    with pytest.raises(knndb.KnnError, match="added these very rows"):
        db.load("d", "later", append=True)

    db.backup("copy.duckdb")
    with knndb.open("copy.duckdb") as copy:
        assert len(copy.datasets.drop("d", yes=True)) == 3
    assert roles_under("staging") == ["index", "rows", "rows"]

    db.load("d", saved("other.parquet", numbers(10, 20)), label="y", replace=True)
    assert roles_under("staging") == ["index", "rows"]
    assert db.neighbours("d", query={"x": 0}, k=1)["distance"] == [pytest.approx(5 / 4.5)]
    db.compact()
    assert {row["value"] for row in db.sql("FROM neighbour_values WHERE run = ?", [first.name])} == {"0"}
    assert db.datasets.drop("d", yes=True) == []
    assert list(Path("staging").iterdir()) == [Path("staging/mine.txt")]


def test_a_data_frame_serves_as_queries(spark, db):
    db.load("d", [{"at": datetime.datetime(2021, 1, day), "y": f"day {day}"} for day in (1, 2)], label="y")
    queries = spark.sql("SELECT TIMESTAMP '2021-01-02 01:00:00Z' AS at")
    assert db.classify("d", queries, k=1)["prediction"] == ["day 2"]
    with pytest.raises(knndb.KnnError, match=r"The Spark job failed.*broken"):
        db.classify("d", spark.range(1).selectExpr("CAST(raise_error('broken') AS STRING) AS at"))
    with pytest.raises(knndb.UsageError, match="pass its toArrow"):
        db.load("other", queries, engine="duckdb")


def test_a_replacement_moves_a_dataset_to_a_cluster_and_back(spark, db):
    db.load("d", PENGUINS, label="species")
    runs = [db.classify("d", NEW_PENGUINS)]
    for home in FAR, {"engine": "duckdb"}:
        db.load("d", PENGUINS, label="species", replace=True, **home)
        runs.append(db.classify("d", NEW_PENGUINS))
    assert files_under("staging") == []
    db.compact()
    assert db.sql("SELECT count(*) AS held FROM examples")["held"] == [344]
    for later in runs[1:]:
        assert_same(later, runs[0])
        assert db.explain(later, 2).neighbours == db.explain(runs[0], 2).neighbours


@pytest.mark.parametrize(
    ("source", "named"),
    [
        (lambda: saved("lists.parquet", pa.table({"x": [1], "embedding": [[1.0, 2.0]]})), "'embedding' cannot be read"),
        (lambda: write("lists.csv", 'x,embedding\n1,"[1,2]"\n2,"[3,4]"\n'), "'embedding' cannot be read"),
        (lambda: saved("wide.parquet", pa.table({f"x{at}": [1] for at in range(200)})), "at most 128 attributes"),
        (lambda: write("cases.json", "[]"), "is neither"),
        (lambda: write("wide.csv", "x,y\n1,2\n", "utf-16"), "UTF-16"),
        (lambda: write("empty.csv", "x,y\n"), "has no rows"),
        (lambda: "absent.parquet", "finds no file"),
        (lambda: "absent", "no table of that name"),
        (lambda: numbers(0, 3), "this is none"),
    ],
)
def test_a_source_that_cannot_be_loaded_leaves_nothing(spark, db, source, named):
    with pytest.raises(knndb.KnnError, match=named):
        db.load("d", source(), **FAR)
    assert (files_under("staging"), len(db.datasets.list())) == ([], 0)


def test_a_file_system_that_only_spark_knows(spark, db):
    Path("mounted").mkdir()
    shutil.copy(PENGUINS, "mounted")
    spark.conf.set("fs.viewfs.mounttable.elsewhere.link./data", Path("mounted").resolve().as_uri())
    db.load(
        "far", "viewfs://elsewhere/data/penguins.csv", label="species", spark=spark, staging="viewfs://elsewhere/data/x"
    )
    db.load("local", PENGUINS, label="species")
    assert_same(*(db.classify(name, NEW_PENGUINS) for name in ("far", "local")))
    assert roles_under("mounted/x") == ["index", "rows"]
    db.datasets.drop("far", yes=True)
    assert (list(Path().iterdir()), files_under("mounted/x")) == ([Path("mounted")], [])


def command(*words):
    with started(*KNNDB, *map(str, words), env=LOOPBACK) as child:
        printed, complaints = child.communicate(timeout=600)
    assert child.returncode == 0, complaints
    return printed


def test_spark_connect():
    run(["load", "local", str(PENGUINS), "--label", "species"])
    expected = run(["neighbours", "local", str(NEW_PENGUINS)]).stdout
    with connect_server() as url:
        assert command("neighbours", "local", NEW_PENGUINS, *on_spark(url, "copies")) == expected
        command("load", "far", PENGUINS, "--label", "species", *on_spark(url))
        assert command("neighbours", "far", NEW_PENGUINS) == expected
        command("datasets", "drop", "far", "--yes")
    assert files_under("staging") == []


def in_python_tasks(folder):
    """The workers that have begun to run knndb's Python, and have a task in hand."""

    def is_busy(log):
        text = log.read_text()
        return "MapInBatch" in text and text.count("Running task") > text.count("Finished task")

    return [worker for worker in sorted(folder.glob("worker*")) if any(map(is_busy, worker.glob("*/*/stderr")))]


def losing_a_worker(folder, workers, *words, when):
    for log in folder.glob("worker*/*/*/stderr"):
        log.unlink()
    with (
        Path(write("printed.csv", "")).open("w") as printed,
        started(*KNNDB, *words, env=LOOPBACK, stdout=printed) as child,
    ):
        busy = []
        wait_for(lambda: when() and (busy.extend(in_python_tasks(folder)) or busy), child)
        os.killpg(workers[int(busy[0].name.removeprefix("worker"))].pid, signal.SIGKILL)
        complaints = child.communicate(timeout=600)[1]
    assert child.returncode == 0, complaints
    return Path("printed.csv").read_text()


def test_a_cluster_that_loses_workers_and_a_driver_gives_the_local_answer(tmp_path):
    saved("train.parquet", random_data.as_table(random_data.mixed(1, 60_000)))
    saved("queries.parquet", random_data.as_table(random_data.mixed(2, 500, is_query=True)))
    run("load local train.parquet --label label")
    expected = run("classify local queries.parquet --run local").stdout
    with standalone(3, tmp_path) as (url, workers):
        load = ["load", "far", "train.parquet", "--label", "label", *on_spark(url)]
        losing_a_worker(tmp_path, workers, *load, when=lambda: "index" in roles_under("staging"))
        whole = files_under("staging")

        with started(*KNNDB, *load, "--replace", env=LOOPBACK, start_new_session=True) as child:
            wait_for(lambda: len(files_under("staging")) > len(whole), child)
            os.killpg(child.pid, signal.SIGKILL)
        assert [row["version"] for row in rows("datasets list")] == ["1", "1"]
        assert "scratch" in roles_under("staging")

        assert (
            losing_a_worker(tmp_path, workers, "classify", "far", "queries.parquet", "--run", "far", when=lambda: True)
            == expected
        )
    assert files_under("staging") == whole
    neighbours = "sql 'SELECT * EXCLUDE (run) FROM neighbours WHERE run = $${}$$ ORDER BY ALL'"
    assert rows(neighbours.format("far")) == rows(neighbours.format("local"))

"""A dataset on a cluster answers as one in the file does. `make test-spark` runs these, on real Spark."""

import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import random_data
from conftest import assert_same
from spark_cluster import own_session
from test_search import name_of

import knndb
from knndb.cluster import branch, top
from knndb.runs import outliers
from knndb.server.listings import Listings

pytestmark = pytest.mark.spark

DATA = random_data.mixed(1, 3000)
MEANING = {"label": "label", "ordinal": DATA.levels, "range": DATA.ranges}
QUERIES = random_data.as_table(random_data.mixed(2, 40, gaps=0.15, is_query=True))


@pytest.fixture(scope="module")
def spark():
    with own_session() as session:
        yield session


@pytest.fixture(scope="module")
def both(spark, tmp_path_factory):
    """A database with the same examples as `local`, and as `far` in a dozen files and an append."""
    folder = tmp_path_factory.mktemp("both")
    table = random_data.as_table(DATA)
    (folder / "first").mkdir()
    # Spark reads the larger file first.
    for name, rows in ("first/a", table[:700]), ("first/b", table[700:2700]), ("more", table[2700:]):
        pq.write_table(rows, folder / f"{name}.parquet")
    with knndb.open(folder / "knndb.duckdb") as db, pytest.MonkeyPatch.context() as patch:
        patch.setattr(top, "FEWEST_IN_A_BRANCH", 400)
        for name, home in ("local", {}), ("far", {"engine": "spark", "staging": str(folder / "sta[g]ing here")}):
            db.load(name, folder / "first", **MEANING, **home)
            db.neighbours(name, QUERIES[:1], k=1)  # so that `compact` keeps version 1
            db.load(name, folder / "more.parquet", append=True)
            db.weights.set(name, "numbers", stamp=0, colour=0, town=0, grade=0)
        yield db


@pytest.fixture
def without_spark(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)


def rows_of(db, view, run):
    return db.sql(f"SELECT * EXCLUDE (run) FROM {view} WHERE run = ? ORDER BY ALL", [run.name])


def test_it_is_described_alike(both, without_spark):
    far, local = both.datasets.show("far"), both.datasets.show("local")
    assert (list(far.attributes), list(far.classes), far.notes) == (
        list(local.attributes),
        list(local.classes),
        local.notes,
    )


def test_its_rows_are_those_of_a_local_load(both):
    (staging,) = both.sql("SELECT staging FROM datasets WHERE dataset = 'far'")["staging"]
    folders = list(Path(staging.removeprefix("file://")).glob("*-rows"))
    examples = [row for folder in folders for row in pq.read_table(folder / "examples").to_pylist()]
    expected = both.sql("SELECT example, label, draw FROM examples WHERE dataset = 'local'")
    assert sorted((row["name"], row["draw"]) for row in examples) == sorted(
        zip(expected["example"], expected["draw"], strict=True)
    )
    assert sum(len(pq.read_table(folder / "example_values")) for folder in folders) == 3000 * 7


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 450, "metric": "gower"},
        {"metric": "hvdm"},
        {"metric": "hamming", "ties": "cut"},
        {"metric": "chebyshev", "scale": "rank"},
        {"metric": "cosine", "weights": "numbers"},
        {"metric": "learned", "k": 30},
        {"radius": 0.15, "show": ["town", "x"]},
        {"search": "scan"},
        {"where": "example.town = query.town AND example.label <> 'no' AND example.id > 100"},
    ],
    ids=name_of,
)
def test_its_neighbours_are_those_of_a_local_dataset(both, options):
    assert_same(*(both.neighbours(name, QUERIES, save=False, **options) for name in ("far", "local")))


@pytest.mark.parametrize(
    "options", [{"vote": "fuzzy", "memberships": "keller"}, {"coverage": 0.9, "shares": True}], ids=name_of
)
def test_its_predictions_are_too(both, options):
    assert_same(*(both.classify(name, QUERIES, **options) for name in ("far", "local")))


def test_gaps_are_filled_and_a_file_is_scored(both):
    assert_same(
        *(
            both.impute(
                name, {"x": 0.5, "steps": 0.1, "stamp": 1_760_000_003, "constant": 7, "town": "town1", "grade": "low"}
            )
            for name in ("far", "local")
        )
    )
    far, local = (both.evaluate(name, random_data.as_table(DATA)[:50], calibrate=False) for name in ("far", "local"))
    assert (far.accuracy, far.notes) == (local.accuracy, local.notes)


def test_a_search_reads_only_the_files_that_it_can_reach(both, monkeypatch):
    read, contents = [], branch.contents
    monkeypatch.setattr(
        branch, "contents", lambda spark, staging, names: read.extend(names) or contents(spark, staging, names)
    )
    query = next(row for row in random_data.as_table(DATA).to_pylist() if None not in row.values())
    both.neighbours("far", query=query, k=1, save=False)
    assert 1 <= len(read) <= 3
    both.neighbours("far", query=query, k=1, metric="learned")
    both.close()
    read.clear()
    both.neighbours("far", query=query, k=1, metric="learned", save=False)
    assert 1 <= len(read) <= 5
    assert all(name.endswith(".parquet") for name in read)


def test_a_run_is_read_with_no_cluster(both, monkeypatch):
    far, local = (both.classify(name, QUERIES) for name in ("far", "local"))
    monkeypatch.setitem(sys.modules, "pyspark", None)
    both.compact()
    for view in "neighbours", "neighbour_values", "contributions", "votes":
        assert_same(rows_of(both, view, far), rows_of(both, view, local))
    for query in 1, 2, 3:
        assert both.explain(far, query).neighbours == both.explain(local, query).neighbours
    assert "<table" in both.explain(far, 1).to_html()
    assert both.runs.score(far.name).accuracy == both.runs.score(local.name).accuracy
    assert both.sql(both.runs.sql(far.name))["prediction"] == far["prediction"]


def test_a_tuned_model_runs_there_and_names_its_outliers(both, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyspark", None)
        patch.setattr(outliers, "_FENCE_FACTOR", 0.5)  # so that ordinary queries are beyond it
        for name in "far", "local":
            tuned = both.tune(name, metric="manhattan", scale="std", vdm=False, equal_weights=True, save="best")
            assert not any(note.startswith("Tuned on") for note in tuned.notes)
        assert both.models.show("far", "best").score == both.models.show("local", "best").score
    far, local = (both.classify(name, QUERIES, model="best", save=False) for name in ("far", "local"))
    assert_same(far, local)
    assert any("far from its neighbours" in str(reason) for reason in far["reason"])


def test_answers_go_from_parquet_to_parquet(both):
    pq.write_table(QUERIES, "queries.parquet")
    options = {"k": 7, "vote": "inverse", "refer": 0.3}
    written = both.classify("far", "queries.parquet", into="answers", **options)
    local = both.classify("local", "queries.parquet", **options)
    assert pq.read_table("answers/predictions").to_pylist() == list(local)
    neighbours = pq.read_table("answers/neighbours").to_pylist()
    expected = both.sql(
        "SELECT query, rank, example, label, distance, vote FROM neighbours WHERE run = ?", [local.name]
    )
    assert sorted(map(repr, neighbours)) == sorted(map(repr, expected))
    assert (written.name, written["rows"]) == (None, [len(expected), 40])
    with pytest.raises(knndb.KnnError, match="not empty"):
        both.classify("far", "queries.parquet", into="answers")
    with pytest.raises(knndb.UsageError, match="must not be inside answers"):
        both.classify("far", "answers", into="answers/again")


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda db: db.evaluate("far"), "`evaluate` without a file"),
        (lambda db: db.impute("far"), "`impute` without a file"),
        (lambda db: db.audit("far"), "`audit`"),
        (lambda db: db.plot("far"), "`plot`"),
        (lambda db: db.prototypes("far", "few", method="cnn"), "`prototypes`"),
        (lambda db: db.datasets.export("far"), "`datasets export`"),
        (lambda db: db.examples.remove("far", [1]), "`examples remove`"),
        (lambda db: db.examples.relabel("far", {1: "no"}), "`examples relabel`"),
        (lambda db: db.attributes.set("far", "x", keep=True), "`attributes set`"),
        (lambda db: db.classify("far", QUERIES, prototypes="medoid"), "--prototypes"),
        (lambda db: db.classify("far", QUERIES, show_sql=True), "--show-sql"),
        (lambda db: db.classify("far", QUERIES, version=1), "--version"),
        (lambda db: db.classify("far", QUERIES, engine="duckdb"), "--engine duckdb"),
        (lambda db: db.classify("local", "queries.parquet", into="answers"), "--into is for"),
        (lambda db: db.load("local", "more.parquet", append=True, engine="spark"), "--append keeps"),
        (lambda db: db.load("new", "more.parquet", engine="spark"), "needs --staging"),
        (lambda db: db.load("new", "more.parquet", engine="spark", staging="there", text=["town"]), "'town' as text"),
        (lambda db: db.load("new", "more.parquet", engine="spark", staging="s3a://key:secret@bucket/x"), "password"),
        (lambda db: db.load("new", "data", engine="spark", staging="data/there"), "must not be inside data"),
        (lambda db: db.classify("local", "s3a://bucket/queries"), "Only Spark reads files by URL"),
        (lambda db: db.sql("FROM nearest('far', MAP {'x': '1'})"), "on a cluster"),
    ],
)
def test_what_cannot_run_is_refused_by_name_with_no_job(both, without_spark, call, named):
    with pytest.raises(knndb.KnnError, match=named):
        call(both)


def test_the_form_offers_no_regression_of_words(both, without_spark):
    assert "regress" not in [method["task"] for method in Listings(both).form_for("far")["methods"]]


def test_the_views_do_not_take_its_sample_for_its_examples(both):
    for view in "examples", "example_values":
        assert both.sql(f"SELECT DISTINCT dataset FROM {view}")["dataset"] == ["local"]


@pytest.mark.parametrize("damage", ["gone", "a file gone", "a file changed"])
def test_a_missing_or_altered_folder_is_a_clear_error(both, damage):
    folder = both.path.parent / "sta[g]ing here"
    shutil.copytree(folder, "whole")
    try:
        file = min(folder.glob("*-index/*/*.parquet"))
        if damage == "gone":
            shutil.rmtree(folder)
        elif damage == "a file gone":
            file.unlink()
        else:
            file.write_bytes(file.read_bytes()[::-1])
            file.with_name(f".{file.name}.crc").unlink()
        with pytest.raises(knndb.KnnError, match="is missing from" if damage == "gone" else "has been altered"):
            both.neighbours("far", QUERIES, search="scan")
    finally:
        shutil.copytree("whole", folder, dirs_exist_ok=True)

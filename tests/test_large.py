"""A dataset that is many batches, and larger than the memory allowed, gives the answers of one held whole."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import random_data
import reference
from conftest import force_shortlist
from test_search import check_neighbours
from test_wild_values import awkward_columns

import knndb
from knndb.common.resources import Resources
from knndb.datasets import versions
from knndb.examples import stored
from knndb.search import finder

pytestmark = pytest.mark.thorough

STATISTICS = "SELECT name, missing, known, low, high, usual_low, usual_high, mean, deviation FROM _knndb.attributes"
RUN_VIEWS = ("query_values", "neighbours", "votes", "predictions", "contributions")


@pytest.fixture
def cramped(monkeypatch):
    """Call it to have batches of 2,800 cells, room for 700 examples, and everything else spooled to disk."""

    def cramp():
        monkeypatch.setattr(Resources, "batch_cells", 2800)
        monkeypatch.setattr(Resources, "spool_bytes", 0)
        monkeypatch.setattr(Resources, "result_bytes", 0)
        monkeypatch.setattr(versions, "SMALL", 0)
        monkeypatch.setattr(stored, "room_for", lambda store, attributes: 700)

    return cramp


def statistics(db):
    latest = db.sql(f"{STATISTICS} QUALIFY version = max(version) OVER () ORDER BY position")
    return [list(row.values()) for row in latest]


def assert_same_rows(found, expected):
    assert len(found) == len(expected)
    for ours, theirs in zip(found, expected, strict=True):
        assert ours == pytest.approx(theirs)


def life_of_a_dataset():
    """What is stored after a load and after each kind of change."""
    data, queries = random_data.mixed(3, 3300), random_data.mixed(4, 30, is_query=True)
    table = random_data.as_table(data)
    seen = []
    with knndb.open(":memory:") as db:
        for change in (
            lambda: db.load("d", table[:2800], label="label", ordinal=data.levels, range=data.ranges),
            lambda: db.load("d", table[2800:], append=True),
            lambda: db.load("d", table[:3], append=True),
            lambda: db.examples.relabel("d", {7: "yes", 2: "never", 3000: "no"}),
            lambda: db.examples.remove("d", [1, int(np.nanargmax(data.columns["x"])) + 1, 3299]),
            lambda: db.attributes.set("d", "stamp", type="nominal"),
        ):
            change()
            found = db.neighbours("d", random_data.as_table(queries), ties="cut", save=False)
            in_sql = db.sql("FROM nearest('d', MAP {'x': '0.5', 'colour': 'red', 'town': 'town2'}, metric := 'hvdm')")
            draws = db.sql("SELECT name, draw FROM _knndb.examples WHERE until IS NULL ORDER BY example")
            exported, classes = db.datasets.export("d").to_arrow(), list(db.datasets.show("d").classes)
            seen.append((statistics(db), list(found), list(in_sql), draws.to_arrow(), exported, classes))
    return seen


def test_loading_and_changing_in_batches_stores_the_same(cramped, monkeypatch):
    expected = life_of_a_dataset()
    cramped()
    force_shortlist(monkeypatch, "tree")
    for ours, theirs in zip(life_of_a_dataset(), expected, strict=True):
        for found, wanted in zip(ours[:3], theirs[:3], strict=True):
            assert_same_rows(found, wanted)
        assert ours[3:] == theirs[3:]


def test_an_appended_copy_gets_the_draw_that_one_load_would_give_it(db):
    rows = [{"x": at % 2, "y": "a"} for at in range(90)]
    db.load("whole", rows, label="y")
    db.load("parts", rows[:80], label="y")
    db.load("parts", rows[80:], append=True)
    draws = db.sql("SELECT list(draw ORDER BY example) AS draws FROM _knndb.examples GROUP BY dataset")["draws"]
    assert draws[0] == draws[1]
    assert len(set(draws[0])) == 90


@pytest.mark.parametrize("seed", range(3))
def test_sql_finds_the_usual_range(db, cramped, seed):
    cramped()
    columns = {name: np.tile(values, 15) for name, values in awkward_columns(seed).items()}
    db.load("d", pa.table({**columns, "constant": np.full(3000, 0.1)}))
    for name, *found in statistics(db)[:-1]:
        rest = reference.without_wild_values(columns[name])
        assert found[-4:] == pytest.approx([rest.min(), rest.max(), columns[name].mean(), columns[name].std()]), name
    assert statistics(db)[-1][-1] == 0


def test_a_wild_value_appended_to_a_large_dataset_leaves_the_scale_alone(db, cramped):
    cramped()
    db.load("d", [{"x": x % 21} for x in range(3000)])
    for value, usual_high in (30, 30), (9000, 30), (40, 40):
        db.load("d", [{"x": value}], append=True)
        assert db.sql("FROM attributes")["usual_high"] == [usual_high]


def test_more_copies_than_a_piece_holds_are_all_indexed(db, cramped, monkeypatch):
    cramped()
    data = reference.Data({"x": np.r_[np.zeros(2600), np.arange(1.0, 401) / 7]}, np.full(3000, "a", object))
    queries = reference.Data({"x": np.array([0.01, 20.0])}, np.full(2, "a", object))
    random_data.load(db, "d", data)
    force_shortlist(monkeypatch, "tree")
    check_neighbours(db.neighbours("d", random_data.as_table(queries), radius=0.01), data, queries, {}, radius=0.01)


def searched(options):
    data, queries = random_data.mixed(1, 2500), random_data.mixed(2, 900, is_query=True)
    with knndb.open(":memory:") as db:
        random_data.load(db, "d", data)
        found = db.classify("d", random_data.as_table(queries), **options)
        views = [db.sql(f"FROM {view} WHERE query LIKE '%77' ORDER BY ALL") for view in RUN_VIEWS]
        # Calibration is learned, so where memory is short it takes a sample.
        scores = db.evaluate("d", random_data.as_table(queries), calibrate=False, **options)
        return [found, scores, *views], found.notes


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": "rank", "vdm": True, "ties": "cut"}, {"metric": "hamming", "radius": 2, "k": 40}],
    ids=["stored index", "part by part", "radius"],
)
def test_many_batches_of_queries_make_one_run_whether_or_not_the_examples_fit(cramped, options):
    expected, expected_notes = searched(options)
    cramped()
    found, notes = searched(options)
    assert notes == expected_notes
    for ours, theirs in zip(found, expected, strict=True):
        assert_same_rows(list(ours), list(theirs))


def test_learning_takes_a_sample_and_what_needs_every_example_says_so(db, cramped):
    cramped()
    rng = np.random.default_rng(0)
    signal = rng.random(3000)
    db.load("d", pa.table({"signal": signal, "noise": rng.random(3000), "y": signal > 0.5}), label="y")
    assert db.weights.learn("d", "w")["weight"] == pytest.approx([1, 0], abs=0.05)
    assert db.tune("d", metric="mixed", scale="std", k=3, vote="majority", folds=2).score > 0.95
    with pytest.raises(knndb.KnnError, match=r"all 3,000 examples of 'd' in memory at once\. Raise --memory"):
        db.evaluate("d")


def test_the_select_for_a_file_is_the_same_in_any_batches(db, cramped):
    examples = random_data.as_table(random_data.mixed(3, 300))
    queries = random_data.as_table(random_data.mixed(4, 1500, is_query=True))
    db.load("d", examples, label="label")
    whole = db.classify("d", queries, show_sql=True).sql
    cramped()
    assert db.classify("d", queries, show_sql=True).sql == whole


def test_compact_erases_a_removed_value_from_the_index():
    numbers = np.r_[np.arange(3000.0) % 997 / 7, 987654321.0]
    with knndb.open() as db:
        db.load("d", pa.table({"x": numbers}))
        db.examples.remove("d", [3001])
        db.compact()
        (widest,) = db.sql("SELECT max(a0 + a0_reach) AS widest FROM _knndb_index.boxes_1")["widest"]
        assert widest == pytest.approx(996 / 7)
        assert set(db.neighbours("d", query={"x": 1000}, k=1)["example"]) == {"997", "1994", "2991"}


def test_tune_says_when_it_took_a_sample(db, cramped):
    cramped()
    db.load("d", random_data.as_table(random_data.mixed(3, 1500)), label="label")
    notes = db.tune("d", k=3, metric="mixed", vote="majority", scale="std", vdm=False, equal_weights=True).notes
    assert "of 1,500 examples" in notes[-1]


def test_a_level_of_many_boxes_gives_the_same_neighbours(db, monkeypatch):
    monkeypatch.setattr("knndb.search.shortlists.tree._MOST_BOXES_IN_MEMORY", 0)
    monkeypatch.setattr("knndb.search.shortlists.tree._LEVEL_OVERHEAD", 0)
    data, queries = random_data.mixed(1, 2500), random_data.mixed(2, 30, is_query=True)
    random_data.load(db, "d", data)
    force_shortlist(monkeypatch, "tree")
    check_neighbours(db.neighbours("d", random_data.as_table(queries), k=3), data, queries, {}, k=3)


def memory_limit(connection):
    return connection.execute("SELECT current_setting('memory_limit')").fetchall()[0][0]


@pytest.fixture
def limits_in_search(cramped, monkeypatch):
    """DuckDB's memory limit during each search of a dataset that does not fit."""
    limits, find = [], finder.find

    def watched(engine, *arguments):
        limits.append(memory_limit(engine.store.connection))
        return find(engine, *arguments)

    with knndb.open() as db:
        db.load("d", pa.table({"x": np.arange(3000.0)}))
    cramped()
    monkeypatch.setattr(finder, "find", watched)
    return limits


@pytest.mark.parametrize(("threads", "expected"), [(2, "1.0 GiB"), (16, "1.5 GiB")])
def test_a_large_search_lowers_the_memory_limit_for_a_while(limits_in_search, threads, expected):
    with knndb.open(memory="3GiB", threads=threads) as db:
        db.neighbours("d", query={"x": 1})
        assert limits_in_search == [expected]
        assert db.sql("SELECT current_setting('memory_limit') AS size")["size"] == ["1.5 GiB"]


def test_a_large_search_keeps_a_programs_own_memory_limit(limits_in_search):
    with duckdb.connect("knndb.duckdb") as own:
        own.execute("SET memory_limit = '2GiB'")
        with knndb.open(memory="3GiB", threads=2) as db:
            db.neighbours("d", query={"x": 1})
        assert limits_in_search == [memory_limit(own)] == ["2.0 GiB"]

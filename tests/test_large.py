"""A dataset that is many batches, and larger than the memory allowed, gives the answers of one held whole."""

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

STATISTICS = "SELECT name, missing, known, low, high, usual_low, usual_high, mean, deviation FROM _knndb.attributes"
RUN_VIEWS = ("query_values", "neighbours", "votes", "predictions", "contributions")


@pytest.fixture
def cramped(monkeypatch):
    """Call it to have batches of 400 rows, room for 700 examples, and everything else spooled to disk."""

    def cramp():
        monkeypatch.setattr(Resources, "batch_rows", lambda self, columns: 400)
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
            seen.append(
                (statistics(db), list(found), list(in_sql), draws.to_arrow(), db.datasets.export("d").to_arrow())
            )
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

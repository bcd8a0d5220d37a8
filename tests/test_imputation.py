"""Gaps are filled by the nearest examples that have a value, and each can be explained."""

import numpy as np
import pandas as pd
import pytest
from conftest import force_shortlist, rows, run, write
from sklearn.impute import KNNImputer

import knndb
from knndb.common.resources import Resources

AS_SCIKIT_LEARN = {"metric": "euclidean", "missing": "skip", "ties": "cut"}


def with_gaps(seed, size):
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(size, 1)) + rng.normal(size=(size, 4))
    numbers[:, 1:][rng.random((size, 3)) < 0.15] = np.nan
    return pd.DataFrame(numbers).add_prefix("x")


@pytest.mark.parametrize("shortlist", ["tree", "matrix"])
@pytest.mark.parametrize(("vote", "weights"), [("majority", "uniform"), ("inverse", "distance")])
def test_numbers_are_those_of_scikit_learn(db, monkeypatch, shortlist, vote, weights):
    examples, later = with_gaps(0, 2100), with_gaps(1, 60)
    db.load("d", examples)
    force_shortlist(monkeypatch, shortlist)
    filled = db.impute("d", later, vote=vote, **AS_SCIKIT_LEARN).to_pandas()
    np.testing.assert_allclose(filled, KNNImputer(weights=weights).fit(examples).transform(later))


def test_a_dataset_s_own_rows_are_filled_the_same_in_batches(db, monkeypatch):
    examples = with_gaps(0, 300)
    db.load("d", examples)
    monkeypatch.setattr(Resources, "batch_cells", 400)
    found = db.impute("d", **AS_SCIKIT_LEARN)
    np.testing.assert_allclose(found.to_pandas(), KNNImputer().fit_transform(examples))
    assert db.runs.list()["queries"] == [len(db.runs.show(found.name))] == [examples.isna().sum().sum()]
    assert db.datasets.export("d").to_pandas().isna().any().any()


@pytest.fixture
def visits():
    write(
        "past.csv",
        "id,x,colour,size,day,hour,ok\n"
        "a,1,red,S,2024-01-01,23,yes\nb,2,red,S,2024-01-04,23,no\nc,3,blue,L,2024-01-05,1,\nd,50,green,M,2024-06-01,12,no\n",
    )
    run("load d past.csv --label ok --ordinal size=S,M,L --cyclic hour=24")


def test_each_type_is_filled_in_its_own_way_and_other_columns_stay(visits):
    write("new.csv", "note,x,colour,size,day,hour\n007,2,,,,\nfull,9,pink,M,2024-02-02,7\n")
    assert rows("impute d new.csv -k 3") == [
        {"note": "007", "x": "2", "colour": "red", "size": "S", "day": "2024-01-03", "hour": "23"},
        {"note": "full", "x": "9", "colour": "pink", "size": "M", "day": "2024-02-02", "hour": "7"},
    ]


def test_the_run_shows_who_lent_each_value(visits):
    with knndb.open() as db:
        found = db.impute("d", {"x": 2.9}, k=3, run="r")
        assert found.notes == ["Filled 4 gaps."]
        lent = db.sql("SELECT example, label FROM neighbours WHERE query = '1:colour' ORDER BY rank")
        assert [tuple(row.values()) for row in lent] == [("c", "blue"), ("b", "red"), ("a", "red")]
        why = db.explain("r", "1:colour")
        assert (why.prediction, why.confidence, why.rival["example"]) == ("red", pytest.approx(2 / 3), "c")
        assert "2024-01-03, from 3 neighbours" in str(db.explain("r", "1:day"))
        assert db.runs.show("r")["prediction"] == ["red", "S", "2024-01-03", "23"]
        with pytest.raises(knndb.KnnError, match="no one SELECT"):
            db.runs.sql("r")


def test_a_gap_without_neighbours_stays(visits):
    with knndb.open() as db:
        found = db.impute("d", {"x": 2}, where="example.x > 99")
        assert (found["colour"], found["day"]) == ([None], [None])
        assert found.notes == ["Filled 0 of 4 gaps. The others have no neighbour with a value."]
        assert db.impute("d").name is None


def test_example_weights_count(db):
    db.load("d", [{"x": 1, "y": 10, "w": 3}, {"x": 1, "y": 30, "w": 1}], example_weight="w")
    assert db.impute("d", {"x": 1})["y"] == [15]

"""An example's weight multiplies its vote, and changes nothing else."""

import numpy as np
import pytest
from conftest import rows, run, write

import knndb
from knndb.sklearn import KNNClassifier, KNNRegressor

CASES = [{"x": x, "y": y, "w": w} for x, y, w in [(1, 10, 1), (2, 10, 1), (3, 40, 6), (8, 20, 0), (9, 30, 0)]]


@pytest.fixture
def weighted(db):
    db.load("d", CASES, label="y", example_weight="W")
    return db


def test_votes_are_multiplied_and_distances_are_not(weighted):
    found = weighted.classify("d", query={"x": 0}, k=3, vote="inverse", metric="manhattan")
    assert (found["prediction"], found["confidence"]) == (["40"], [pytest.approx(2 / 3.5)])
    assert list(weighted.sql("SELECT distance, vote FROM neighbours ORDER BY rank")) == [
        {"distance": 1, "vote": 1},
        {"distance": 2, "vote": 0.5},
        {"distance": 3, "vote": 2},
    ]
    assert weighted.regress("d", query={"x": 0}, k=3)["prediction"] == [260 / 8]
    assert weighted.datasets.show("d").attributes[2]["role"] == "example weight"


def test_neighbours_that_all_weigh_0_vote_as_if_unweighted(weighted):
    assert weighted.regress("d", query={"x": 9}, k=2)["prediction"] == [25]


@pytest.mark.parametrize("options", [{"k": 3}, {"k": 4, "vote": "fuzzy"}, {"k": 2, "prototypes": "centroid"}])
def test_the_plain_select_weighs_them_too(weighted, options):
    asked = [{"x": x} for x in (0, 1.4, 4, 9)]
    found = weighted.classify("d", asked, **options)
    weighted.load("d", [{"x": 0, "y": 50, "w": 99}], append=True)
    assert weighted.sql(weighted.runs.sql(found.name))["prediction"] == found["prediction"]


def test_validation_and_prototypes_keep_them(weighted):
    assert weighted.evaluate("d", k=2).confusion["10"]["40"] == 2
    weighted.prototypes("d", "few", method="medoid")
    assert weighted.classify("few", query={"x": 1}, k=2)["prediction"] == ["40"]


@pytest.mark.parametrize(("weight", "message"), [("-1", "at least 0"), ("NA", "at least 0"), ("", "has no example")])
def test_a_bad_weight_is_refused_with_its_row(weighted, weight, message):
    with pytest.raises(knndb.KnnError, match=f"row 3.*{message}"):
        weighted.load("d", write("more.csv", f"x,y,w\n1,10,2\n2,10,{weight}\n"), append=True)


def test_the_column_has_no_other_use(weighted):
    with pytest.raises(knndb.KnnError, match="holds the example weights"):
        weighted.attributes.set("d", "w", compare=True)
    with pytest.raises(knndb.UsageError, match="no other role"):
        weighted.load("e", CASES, label="w", example_weight="w")
    with pytest.raises(knndb.UsageError, match="--example-weight differs"):
        weighted.load("d", CASES[:1], append=True, example_weight="x")


def test_arff_instance_weights_are_used_and_a_row_without_weighs_1():
    head = "@relation r\n@attribute x real\n@attribute c {u,v}\n@data\n"
    heavy, plain = write("heavy.arff", f"{head}1,u,{{2.5}}\n2,v\n"), write("plain.arff", f"{head}3,v\n")
    run(f"load d {heavy} --label c")
    run(f"load d {plain} --append")
    assert float(rows("classify d -q x=2")[0]["confidence"]) == pytest.approx(2.5 / 4.5)
    run(f"load unweighted {plain} --label c")
    assert "are not used" in run(f"load unweighted {heavy} --append").stderr
    run(f"load ignoring {heavy} --label c --ignore '(weight)'")
    assert float(rows("classify ignoring -q x=2")[0]["confidence"]) == 0.5


def test_the_estimators_take_sample_weight():
    X, y, weights = ([[case[name]] if name == "x" else case[name] for case in CASES] for name in "xyw")
    assert KNNRegressor(3).fit(X, y, sample_weight=weights).predict([[0]]).tolist() == [260 / 8]
    np.testing.assert_allclose(KNNClassifier(3).fit(X, y, weights).predict_proba([[0]]), [[0.25, 0, 0, 0.75]])

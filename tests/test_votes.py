"""Vote rules and regression, against the reference and against scikit-learn."""

import numpy as np
import pyarrow as pa
import pytest
import random_data
import reference
from sklearn import neighbors

import knndb

RULES = [
    {"vote": "majority"},
    {"vote": "dudani"},
    {"vote": "inverse"},
    {"vote": "fuzzy", "fuzzifier": 1.5},
    {"vote": "inverse", "balance": True},
    {"vote": "fuzzy", "memberships": "keller"},
]


@pytest.fixture(scope="module")
def mixed():
    data, queries = random_data.mixed(7, 500), random_data.mixed(8, 60, is_query=True)
    for name, column in queries.columns.items():
        column[:10] = data.columns[name][:10]
    with knndb.open(":memory:") as db:
        random_data.load(db, "d", data)
        numbers = reference.Data(
            data.columns, np.round(np.nan_to_num(data.columns["x"]) * 10), data.levels, data.ranges
        )
        random_data.load(db, "numbers", numbers)
        yield db, data, queries, numbers.labels


def labelled_neighbours(data, query, metric, but=()):
    distances = np.where(np.equal(data.labels, None), np.nan, reference.distances(data, query, metric))
    distances[list(but)] = np.nan
    rows = reference.neighbours(distances, k=4)
    return rows, distances[rows]


@pytest.mark.parametrize("metric", ["mixed", "hamming"])
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: " ".join(map(str, rule.values())))
def test_classification_agrees_with_the_reference(mixed, rule, metric):
    db, data, queries, _ = mixed
    found = db.classify("d", random_data.as_table(queries), k=4, metric=metric, shares=True, **rule)
    examples = data.rows()
    for row, query in zip(found, queries.rows(), strict=True):
        rows, distances = labelled_neighbours(data, query, metric)
        votes = reference.votes(distances, rule["vote"], rule.get("fuzzifier", 2))
        if rule.get("balance"):
            votes = votes / [(data.labels == data.labels[each]).sum() for each in rows]
        memberships = "memberships" in rule and {
            each: reference.keller(data.labels, each, labelled_neighbours(data, examples[each], metric, [each])[0])
            for each in rows
        }
        winner, shares = reference.classify(data.labels, rows, distances, votes, memberships)
        assert (row["prediction"], row["neighbours"], row["actual"]) == (winner, len(rows), query["label"])
        assert [row["confidence"], row["nearest"]] == pytest.approx([shares[winner], distances.min()])
        assert [row[f"share_{label}"] for label in ("yes", "no", "maybe")] == pytest.approx(
            [shares.get(label, 0) for label in ("yes", "no", "maybe")]
        )
    totals = db.sql("SELECT sum(share) AS total FROM votes WHERE run = ? GROUP BY query", [found.name])["total"]
    assert totals == pytest.approx([1] * 60)


@pytest.mark.parametrize("aggregate", ["mean", "median"])
@pytest.mark.parametrize("vote", ["majority", "dudani", "inverse", "fuzzy"])
def test_regression_agrees_with_the_reference(mixed, vote, aggregate):
    db, data, queries, targets = mixed
    found = db.regress("numbers", random_data.as_table(queries), k=4, vote=vote, aggregate=aggregate)
    for estimate, query in zip(found["prediction"], queries.rows(), strict=True):
        distances = reference.distances(data, query)
        rows = reference.neighbours(distances, k=4)
        votes = reference.votes(distances[rows], vote)
        expected = (
            np.average(targets[rows], weights=votes)
            if aggregate == "mean"
            else reference.weighted_median(targets[rows], votes)
        )
        assert estimate == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine"])
@pytest.mark.parametrize(("vote", "weights"), [("majority", "uniform"), ("inverse", "distance")])
def test_agrees_with_scikit_learn(db, metric, vote, weights):
    rng = np.random.default_rng(0)
    examples, queries, labels = rng.normal(size=(400, 5)), rng.normal(size=(50, 5)), rng.integers(0, 3, 400)
    db.load("d", pa.table({str(at): column for at, column in enumerate(examples.T)} | {"y": labels}), label="y")
    ours = {"k": 7, "metric": metric, "vote": vote} | ({"p": 3} if metric == "minkowski" else {})
    theirs = {"n_neighbors": 7, "metric": metric, "weights": weights, "p": 3}
    shares = db.classify("d", queries, shares=True, **ours)
    expected = neighbors.KNeighborsClassifier(**theirs).fit(examples, labels).predict_proba(queries)
    np.testing.assert_allclose(np.transpose([shares[f"share_{label}"] for label in range(3)]), expected, atol=1e-9)
    expected = neighbors.KNeighborsRegressor(**theirs).fit(examples, labels).predict(queries)
    np.testing.assert_allclose(db.regress("d", queries, **ours)["prediction"], expected, atol=1e-9)
    expected = neighbors.NearestCentroid().fit(examples, labels).predict(queries).astype(str).tolist()
    assert db.classify("d", queries, metric="euclidean", prototypes="centroid")["prediction"] == expected


def test_a_fuzzifier_near_one_does_not_overflow(penguins):
    found = penguins.classify(
        "penguins", query={"bill_length_mm": 45.01}, metric="gower", vote="fuzzy", fuzzifier=1.001
    )
    assert 0 < found["confidence"][0] <= 1


def test_a_query_with_no_known_value_gets_no_prediction(penguins):
    found = penguins.classify("penguins", query={"sex": "?"})
    assert (found[0]["prediction"], found[0]["neighbours"], found[0]["outlier"]) == (None, 0, True)


def test_the_default_k_is_all_of_few_examples_and_unlabelled_ones_do_not_vote(db):
    db.load("d", [{"x": 0, "y": "a"}, {"x": 1, "y": None}, {"x": 9, "y": "b"}], label="y")
    assert db.classify("d", query={"x": 1})["neighbours"] == [2]
    assert db.neighbours("d", query={"x": 1})["example"] == ["2", "1", "3"]


def test_regression_names_a_label_that_is_no_number(penguins):
    with pytest.raises(knndb.KnnError, match="'Adelie'"):
        penguins.regress("penguins", query={"sex": "male"})

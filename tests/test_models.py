"""A saved model knows what it was tuned for, and nothing but `tune` changes it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import NEW_PENGUINS, PENGUINS

import knndb

QUICKLY = {"metric": "mixed", "scale": "robust", "vdm": False, "k": 3, "vote": "majority", "folds": 2}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"label": "island"}, "for the label 'species'"),
        ({}, "for the label 'species'"),
        ({"label": "species", "ignore": "sex"}, "with 'sex'"),
    ],
)
def test_a_model_that_no_longer_fits_is_refused_by_name(penguins, options, cause):
    penguins.tune("penguins", save="best", **QUICKLY)
    penguins.load("penguins", PENGUINS, replace=True, **options)
    with pytest.raises(knndb.KnnError, match=f"model 'best' does not fit.*tuned {cause}"):
        penguins.evaluate("penguins", model="best")
    listed = penguins.models.list()
    assert (listed["score"], listed["label"]) == ([None], ["species"])
    assert cause in listed.notes[0]


def test_a_model_serves_fresh_rows_of_the_same_columns(penguins):
    score = penguins.tune("penguins", save="best", **QUICKLY).score
    penguins.load("penguins", pd.read_csv(PENGUINS).rename(columns=str.upper)[::2], label="species", replace=True)
    assert penguins.classify("penguins", NEW_PENGUINS, model="best")["prediction"][0] == "Gentoo"
    assert penguins.models.list()["score"] == [score]


@pytest.mark.parametrize(
    "change",
    [
        lambda db: db.weights.set("penguins", "w", year=9),
        lambda db: db.weights.set("penguins", "w", year=9, replace=True),
        lambda db: db.weights.learn("penguins", "w", replace=True),
        lambda db: db.weights.drop("penguins", "w"),
        lambda db: db.tune("penguins", save="w", replace=True),
    ],
)
def test_a_model_s_weights_stay_as_they_are(penguins, change):
    before = list(penguins.weights.set("penguins", "w", year=0))
    penguins.tune("penguins", weights="w", save="best", **QUICKLY)
    with pytest.raises(knndb.KnnError, match="model 'best' uses the weights 'w'"):
        change(penguins)
    assert list(penguins.weights.show("penguins", "w")) == before


def test_tune_replaces_its_own_model_with_its_weights(db):
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=120) for at in range(8)}
    db.load("d", pa.table(columns | {"y": columns["x0"] > 0}), label="y")
    for _ in range(2):
        assert db.tune("d", save="best", replace=True, **QUICKLY).settings["weights"] == "best"


def test_evaluate_follows_a_model_s_task_and_other_commands_refuse_another(db):
    db.load("d", PENGUINS, label="body_mass_g")
    score = db.tune("d", regress=True, save="mass", **QUICKLY).ranking[0]["rmse"]
    db.tune("d", save="classes", **QUICKLY)
    assert db.evaluate("d", model="mass", folds=2).rmse == pytest.approx(score)
    assert len(db.neighbours("d", query={"sex": "male"}, model="mass", ties="cut")) == 3
    for misuse in (
        lambda: db.classify("d", query={"sex": "male"}, model="mass"),
        lambda: db.audit("d", model="mass"),
        lambda: db.prototypes("d", "few", method="enn", model="mass"),
        lambda: db.regress("d", query={"sex": "male"}, model="classes"),
        lambda: db.evaluate("d", regress=True, model="classes"),
    ):
        with pytest.raises(knndb.KnnError, match=r"model '(mass' was tuned to regress|classes' was tuned to classify)"):
            misuse()


def test_tune_shows_the_baseline_and_names_a_class_that_it_never_predicts(db):
    rng = np.random.default_rng(0)
    db.load("d", pa.table({"x": rng.random(400), "y": ["rare"] * 20 + ["usual"] * 380}), label="y")
    report = db.tune("d", **QUICKLY | {"k": 21}, save="best")
    assert (report.score, report.baseline, db.models.list()["baseline"]) == (0.95, 0.95, [0.95])
    assert "always giving one answer scores 0.95" in " ".join(repr(report).split())
    assert "never predicted 'rare'. If that matters, say what missing it costs, with --cost" in report.notes[0]
    assert not db.tune("d", **QUICKLY | {"k": 21}, score="balanced-accuracy", balance=True).notes


def test_views_have_a_regression_s_labels_as_numbers(db):
    db.load("d", [{"x": 9, "price": 97000}, {"x": 10, "price": 115000}], label="price")
    db.regress("d", [{"x": 9, "price": 9000}, {"x": 10, "price": 10000}])
    for view, column, expected in (
        ("examples", "label_number", [97000, 115000]),
        ("neighbours", "label_number", [97000, 115000]),
        ("predictions", "actual_number", [9000, 10000]),
        ("contributions", "query_number", [9, 10]),
        ("contributions", "example_number", [9, 10]),
    ):
        assert list(db.sql(f"SELECT min({column}), max({column}) FROM {view}")[0].values()) == expected


def test_tune_balances_each_fold_by_its_own_classes_as_evaluate_does(db):
    rng = np.random.default_rng(0)
    group = rng.choice(10, 200, p=np.arange(1, 11) / 55)
    is_rare = rng.random(200) < np.where(group % 3, 0.1, 0.7)
    rows = pd.DataFrame({"x": rng.normal(is_rare, 1.5), "g": group, "y": np.where(is_rare, "rare", "usual")})
    db.load("d", rows, label="y", keep="g")
    options = dict(QUICKLY, k=21, folds=3, group="g", balance=True)
    assert db.tune("d", **options).score == db.evaluate("d", **options).accuracy


def test_a_model_does_not_keep_how_its_searches_were_run(penguins):
    assert "search" not in penguins.tune("penguins", save="best", search="scan", **QUICKLY).settings

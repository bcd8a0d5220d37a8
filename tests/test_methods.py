"""Prototypes, learned weights, validation, tuning and the audit."""

import numpy as np
import pyarrow as pa
import pytest
import random_data
import reference
from conftest import NEW_PENGUINS, PENGUINS, force_shortlist
from sklearn import metrics, model_selection, neighbors

import knndb
from knndb.prediction import centres


@pytest.mark.parametrize("kind", ["tree", "matrix", "one scan of small classes"])
@pytest.mark.parametrize("metric", ["mixed", "hvdm"])
def test_a_medoid_has_the_least_sum_of_distances(db, metric, kind, monkeypatch):
    data = random_data.mixed(1, 450)
    del data.columns["town"]
    random_data.load(db, "d", data)
    if kind in ("tree", "matrix"):
        force_shortlist(monkeypatch, kind)
        monkeypatch.setattr(centres, "_SMALL_CLASS", 0)
    db.prototypes("d", "few", method="medoid", metric=metric)
    sums = np.array([reference.distances(data, row, metric)[data.labels == row["label"]].sum() for row in data.rows()])
    medoids = db.sql("FROM examples WHERE dataset = 'few'")
    assert len(medoids) == 3
    for medoid in medoids:
        assert sums[int(medoid["example"]) - 1] == pytest.approx(sums[data.labels == medoid["label"]].min())


def test_a_centroid_takes_the_mean_the_median_level_and_the_mode(db):
    rows = [
        (1, "low", "red", "2024-01-01"),
        (2, "low", "blue", "2024-01-05"),
        (9, "high", "blue", None),
        (None, "mid", None, None),
        (4, "mid", "tan", None),
    ]
    db.load(
        "d",
        [dict(zip("xgcd", row, strict=True)) | {"y": "a"} for row in rows],
        label="y",
        ordinal={"g": ["low", "mid", "high"]},
    )
    db.prototypes("d", "few", method="centroid")
    assert list(db.datasets.export("few")) == [{"x": 4, "g": "mid", "c": "blue", "d": "2024-01-03", "y": "a"}]


@pytest.mark.parametrize("options", [{}, {"metric": "hvdm"}, {"scale": "rank"}, {"scale": "std", "weights": "w"}])
def test_prototypes_measure_distance_as_their_parent_did(penguins, options):
    penguins.weights.set("penguins", "w", island=3)
    everything = penguins.neighbours("penguins", NEW_PENGUINS, radius=1e9, save=False, **options)
    report = penguins.prototypes("penguins", "few", method="cnn")
    assert report.share == report.kept / 344 < 0.2
    penguins.datasets.drop("penguins")
    known = {(row["query"], row["example"]): row["distance"] for row in everything}
    found = penguins.neighbours("few", NEW_PENGUINS, **options)
    assert found["distance"] == pytest.approx([known[row["query"], row["example"]] for row in found])


def test_condensing_keeps_a_subset_that_gets_every_example_right(db):
    data = random_data.numeric(1, 1500, 3)
    data.labels = np.where(data.columns["n0"] + np.sin(3 * data.columns["n1"]) > 0, "in", "out").astype(object)
    random_data.load(db, "d", data)
    assert db.prototypes("d", "few", method="cnn").share < 0.25
    assert db.evaluate("few", random_data.as_table(data), k=1).accuracy == 1


def test_editing_removes_at_once_those_that_three_neighbours_outvote(db):
    data = random_data.mixed(2, 300, gaps=0)
    random_data.load(db, "d", data)
    db.prototypes("d", "edited", method="enn")
    kept = set()
    for at, row in enumerate(data.rows()):
        distances = reference.distances(data, row)
        distances[at] = np.nan
        rows = reference.neighbours(distances, k=3)
        others = np.where(np.arange(300) == at, None, data.labels)
        if reference.classify(others, rows, distances[rows], np.ones(len(rows)))[0] == row["label"]:
            kept.add(str(at + 1))
    assert set(db.sql("FROM examples WHERE dataset = 'edited'")["example"]) == kept


@pytest.mark.parametrize("regress", [False, True])
def test_mutual_information_favours_the_attribute_that_decides(db, regress):
    rng = np.random.default_rng(0)
    signal = rng.random(600)
    columns = {"signal": signal, "noise": rng.random(600), "code": rng.integers(0, 150, 600).astype(str)}
    db.load("d", pa.table(columns | {"y": signal * 10 if regress else signal > 0.5}), label="y", nominal=["code"])
    learned = db.weights.learn("d", "w", method="mutual-info")["weight"]
    assert learned == pytest.approx([1, 0, 0], abs=0.05)
    assert db.weights.set("d", "w", noise=2)["weight"] == [1, 2, learned[2]]


@pytest.mark.parametrize("regress", [False, True])
def test_relieff_agrees_with_the_reference(db, regress):
    points = np.random.default_rng(0).random((200, 4))
    quantity = 3 * points[:, 0] + points[:, 1]
    labels = quantity if regress else np.digitize(quantity, [1, 2.5])
    db.load("d", pa.table({f"x{at}": column for at, column in enumerate(points.T)} | {"y": labels}), label="y")
    scores = (reference.rrelieff if regress else reference.relieff)(points, labels).clip(0)
    assert db.weights.learn("d", "w", method="relieff")["weight"] == pytest.approx(scores / scores[0], abs=1e-6)


def test_relieff_sees_an_interaction_that_mutual_information_cannot(db):
    grid = [{"a": a, "b": b, "c": c, "y": a ^ b} for a in (0, 1) for b in (0, 1) for c in range(30)]
    db.load("d", grid, label="y")
    assert db.weights.learn("d", "w", method="relieff")["weight"] == pytest.approx([1, 1, 0], abs=0.2)
    with pytest.raises(knndb.KnnError, match="every weight would be 0"):
        db.weights.learn("d", "v", method="mutual-info")


def test_leave_one_out_agrees_with_scikit_learn(db):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(150, 3))
    labels = (points[:, 0] + rng.normal(size=150) > 0.5).astype(int)
    db.load("d", pa.table({"a": points[:, 0], "b": points[:, 1], "c": points[:, 2], "y": labels}), label="y")

    def predicted(model):
        return model_selection.cross_val_predict(model, points, labels, cv=model_selection.LeaveOneOut())

    found, theirs = db.evaluate("d", metric="euclidean"), predicted(neighbors.KNeighborsClassifier())
    assert [found.accuracy, found.balanced_accuracy, found.macro_f1, found.baseline] == pytest.approx(
        [
            (labels == theirs).mean(),
            metrics.balanced_accuracy_score(labels, theirs),
            metrics.f1_score(labels, theirs, average="macro"),
            1 - labels.mean(),
        ]
    )
    assert [list(row.values()) for row in found.confusion.values()] == metrics.confusion_matrix(labels, theirs).tolist()
    assert found.classes["precision"] == pytest.approx(metrics.precision_score(labels, theirs, average=None))
    found, theirs = (db.evaluate("d", metric="euclidean", regress=True), predicted(neighbors.KNeighborsRegressor()))
    assert [found.mae, found.rmse, found.r2] == pytest.approx(
        [
            score(labels, theirs)
            for score in (metrics.mean_absolute_error, metrics.root_mean_squared_error, metrics.r2_score)
        ]
    )


def test_leave_one_out_leaves_out_the_example_but_not_its_copy_unless_grouped(db):
    rng = np.random.default_rng(0)
    twice = {
        "x": np.tile(rng.random(200), 2),
        "patient": np.tile(np.arange(200), 2),
        "y": np.tile(rng.integers(0, 2, 200), 2),
    }
    db.load("d", pa.table(twice), label="y", keep=["patient"])
    assert db.evaluate("d", k=1).accuracy == 1
    assert db.evaluate("d", k=1, group="patient").accuracy < 0.6
    assert db.evaluate("d", k=1, where="example.patient <> query.patient").accuracy < 0.6


@pytest.fixture(scope="module")
def random_labels():
    rng = np.random.default_rng(1)
    columns = {f"a{at}": [f"v{code}" for code in rng.integers(0, 150 if at < 4 else 4, 400)] for at in range(40)}
    with knndb.open(":memory:") as db:
        db.load("d", pa.table(columns | {"y": rng.permutation(400) % 2}), label="y")
        for method in "mutual-info", "relieff":
            db.weights.learn("d", method, method=method)
        yield db


@pytest.mark.thorough
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"vdm": True},
        {"metric": "hvdm"},
        {"vote": "fuzzy", "memberships": "keller"},
        {"weights": "mutual-info"},
        {"weights": "relieff"},
        {"prototypes": "centroid"},
        {"prototypes": "medoid"},
        {"balance": True, "k": 2},
    ],
    ids=str,
)
def test_random_labels_score_at_chance(random_labels, options):
    report = random_labels.evaluate("d", **options)
    assert 0.42 < report.accuracy < 0.57
    assert report.method == ("10 folds" if options else "leave-one-out")
    assert bool(report.notes) == bool(options)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "options", [{}, {"vdm": True}, {"metric": "hvdm"}, {"weights": "mutual-info"}, {"balance": True}], ids=str
)
def test_the_audit_and_editing_predict_as_evaluate_does(random_labels, options):
    db = random_labels
    report = db.evaluate("d", k=3, **options)
    assert len(db.audit("d", k=3, **options)) == report.total - report.correct
    assert db.prototypes("d", "edited", method="enn", replace=True, **options).kept == report.correct


def test_tune_finds_what_defaults_miss_and_its_model_reproduces_the_score(db):
    rng = np.random.default_rng(0)
    columns = {f"x{at}": rng.normal(size=240) for at in range(12)}
    db.load("d", pa.table(columns | {"y": columns["x0"] > 0}), label="y")
    report = db.tune("d", scale="std", folds=4, save="best")
    assert report.score > 0.95 > 0.9 > db.evaluate("d", folds=4).accuracy
    assert set(report.ranking["scale"]) == {"std"}
    assert db.evaluate("d", folds=4, model="best").accuracy == report.ranking[0]["accuracy"]
    assert db.classify("d", query={"x0": 2}, model="best", k=3).settings["k"] == 3
    for taken in lambda: db.tune("d", save="best"), lambda: db.weights.drop("d", "best"):
        with pytest.raises(knndb.KnnError, match="model 'best'"):
            taken()
    db.models.drop("d", "best")
    assert len(db.models.list()) == 0


def test_tune_breaks_ties_toward_the_simplest_setting(db):
    db.load("d", [{"x": at % 2 * 100 + at / 100, "c": "ab"[at % 2], "y": at % 2} for at in range(40)], label="y")
    assert db.tune("d", folds=2, equal_weights=True).settings == {"k": 1, "scale": "robust"}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("score", "regress"), [("balanced-accuracy", False), ("macro-f1", False), ("mae", True), ("rmse", True)]
)
def test_tune_scores_as_evaluate_does(db, score, regress):
    db.load("d", PENGUINS, label="body_mass_g" if regress else "sex")
    pinned = {"metric": "heom", "scale": "range", "vdm": False, "balance": False, "folds": 3, "regress": regress}
    report = db.tune("d", score=score, equal_weights=True, **pinned)
    evaluated = db.evaluate("d", **pinned | report.settings)[score.replace("-", "_")]
    assert evaluated == pytest.approx(report.ranking[0][score])


def test_the_correction_loop(penguins):
    before = penguins.classify("penguins", PENGUINS, k=1)
    assert list(penguins.examples.relabel("penguins", {200: "adelie"})) == [
        {"example": "200", "before": "Gentoo", "after": "Adelie"}
    ]
    suspects = penguins.audit("penguins")
    assert [suspects[0][column] for column in ("example", "label", "suggested")] == ["200", "Adelie", "Gentoo"]
    difference = penguins.runs.diff(before.name, penguins.classify("penguins", PENGUINS, k=1).name)
    assert [(row["query"], row["before"], row["after"]) for row in difference.changed] == [("200", "Gentoo", "Adelie")]
    assert list(difference.differences) == [{"setting": "version", "before": "1", "after": "2"}]
    penguins.examples.relabel("penguins", suspects.to_arrow()[:1])
    assert "200" not in penguins.audit("penguins")["example"]


def test_relabel_never_takes_an_attribute_for_the_label(db):
    examples = [{"id": at, "label": f"n{at}", "y": "a"} for at in range(3)]
    db.load("d", examples, label="y")
    db.examples.relabel("d", [row | {"y": "b"} for row in examples])
    db.examples.relabel("d", {0: "c"})
    db.examples.remove("d", np.int64(1))
    assert db.datasets.export("d")["y"] == ["c", "b"]


def test_audit_finds_conflicting_duplicates_and_isolated_examples(db):
    points = [(at, "a") for at in range(30)] + [(3, "b"), (3, "b"), (4, "a"), (500, "a")]
    db.load("d", [{"x": x, "y": y} for x, y in points], label="y")
    duplicates = db.audit("d", check="duplicates")
    assert (duplicates["example"], duplicates["suggested"]) == (["4", "31", "32"], ["b"] * 3)
    assert db.audit("d", check="isolated")["example"][0] == "34"


def test_a_centroid_of_codes_is_their_most_frequent(db):
    db.load("d", [{"code": code, "y": "a"} for code in (10, 10, 40)], label="y")

    def centre(**options):
        db.prototypes("d", "few", method="centroid", replace=True, **options)
        return db.datasets.export("few")["code"]

    assert (centre(), centre(metric="hamming")) == ([20], [10])
    db.attributes.set("d", "code", distance="overlap")
    assert centre() == [10]


def test_prototypes_take_no_values_beyond_their_parent_s_scales(db):
    db.load("d", [{"x": 0, "y": "a"}, {"x": 1, "y": "b"}], label="y")
    db.prototypes("d", "few", method="centroid")
    with pytest.raises(knndb.KnnError, match="keep the scales of 'd', where x runs from 0 to 1"):
        db.load("few", [{"x": 1000, "y": "b"}], append=True)
    assert db.load("few", [{"x": 0.5, "y": "b"}], append=True).examples == 3


def test_editing_counts_each_class_and_names_one_that_is_lost(db):
    db.load("d", [{"x": x, "y": "ok" if x < 9 else "rare"} for x in (1, 2, 3, 4, 9, 10)], label="y")
    report = db.prototypes("d", "few", method="enn")
    assert [tuple(row.values()) for row in report.classes] == [("ok", 4, 4), ("rare", 2, 0)]
    assert "No example of 'rare' is left" in report.notes[0]

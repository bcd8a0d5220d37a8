"""What is learned is useful, repeatable and honest, and leaves alone what the user set."""

import math

import numpy as np
import pandas as pd
import pytest
from conftest import PENGUINS
from learned_reference import Stored
from matplotlib.text import Text
from reference import Data

import knndb
from knndb.common import limits
from knndb.learning import losses
from knndb.learning.pairs import Space
from knndb.learning.parts import Coordinate, Group, Ramps

LEARNED = {"metric": "learned", "vote": "exponential", "k": 30}


def loans(seed, size):
    """What matters is being over 18, the kind of job, and not stating an income."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({f"noise{at}": rng.normal(size=size) for at in range(6)})
    rows["age"] = rng.integers(10, 40, size)
    rows["job"] = [f"job{code}" for code in rng.integers(0, 12, size)]
    rows["income"] = np.where(rng.random(size) < 0.2, np.nan, rng.random(size))
    is_steady = rows.job.str[-1].astype(int) % 2 == 0
    return rows.assign(y=np.where((rows.age >= 18) & (is_steady == rows.income.notna()), "good", "bad"))


def houses(seed, size, skewed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"area": rng.uniform(50, 250, size).round(), "town": rng.choice(list("pqrs"), size)})
    rows["age"] = rng.integers(0, 80, size)
    worth = rows.area / 50 - rows.age / 60 + rows.town.map({"p": 0, "q": 0.5, "r": 1, "s": -1})
    worth += rng.normal(0, 0.03, size)
    return rows.assign(price=1000 * (np.exp(worth) if skewed else worth))


@pytest.mark.thorough
def test_learning_finds_what_matters(db):
    db.load("d", loans(0, 700), label="y")
    assert db.tune("d", save="m").settings["metric"] == "learned"
    assert db.evaluate("d", loans(1, 500), model="m").accuracy > 0.98 > 0.9 > db.evaluate("d", loans(1, 500)).accuracy
    shown = db.models.show("d", "m", plot="m.png")
    assert set(shown.attributes["attribute"][:3]) == {"age", "job", "income"}
    assert sum(shown.attributes["importance"]) == pytest.approx(1)
    curve = db.sql("FROM model_curves WHERE attribute = 'age' AND value IS NOT NULL")
    at_15, at_20, at_25, at_35 = np.interp([15, 20, 25, 35], curve["number"], curve["position"])
    assert at_20 - at_15 > at_35 - at_25


def test_nca_gives_an_ordinary_weight_set(db):
    db.load("d", loans(0, 500), label="y")
    weights = {row["attribute"]: row["weight"] for row in db.weights.learn("d", "w", method="nca")}
    assert max(weights.values()) == 1
    assert min(weights["age"], weights["job"]) > max(weights[f"noise{at}"] for at in range(6))
    assert db.evaluate("d", loans(1, 500), weights="w").accuracy > db.evaluate("d", loans(1, 500)).accuracy + 0.03


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_a_fit_owes_nothing_to_the_order_of_rows_and_columns(db, task):
    rows = loans(0, 200) if task == "classify" else houses(0, 200, skewed=True)
    label, options = rows.columns[-1], dict(LEARNED, save=False, **({"adjust": True} if task == "regress" else {}))
    db.load("d", rows, label=label)
    db.load("shuffled", rows.sample(frac=1, random_state=1)[rows.columns[::-1]], label=label)
    first, second = (getattr(db, task)(name, rows[:20], **options) for name in ("d", "shuffled"))
    assert first["nearest"] == second["nearest"]
    assert first["prediction"] == pytest.approx(second["prediction"])


def test_weights_that_are_set_stay_and_a_weight_of_0_counts_nowhere(db):
    db.load("d", houses(0, 200, skewed=False), label="price")
    db.weights.set("d", "w", town=2.5, area=0)
    options = dict(LEARNED, weights="w", adjust=True)
    small, large = (db.regress("d", query={"area": area, "town": "p", "age": 5}, **options) for area in (60, 240))
    assert small["prediction"] == pytest.approx(large["prediction"])
    weights = db.runs.show(small.name).weights
    assert (weights["town"], weights["area"]) == pytest.approx((2.5, 0))
    assert not len(db.sql("SELECT 1 FROM adjustments WHERE attribute = 'area'"))


@pytest.mark.thorough
@pytest.mark.parametrize("regress", [False, True])
def test_random_labels_score_at_chance(db, regress):
    rng, size = np.random.default_rng(3), 600
    rows = pd.DataFrame({f"x{at}": rng.normal(size=size) for at in range(5)})
    for values in 5, 60, 200, 3000:
        rows[f"of{values}"] = [f"w{code}" for code in rng.integers(0, values, size)]
    rows["y"] = rng.normal(size=size) if regress else rng.permutation(size) % 2
    db.load("d", rows, label="y", nominal=list(rows.columns[5:9]))
    report = db.tune("d", regress=regress)
    if regress:
        assert 0.99 < report.score / report.baseline < 1.05
    else:
        assert abs(report.score - 0.5) < 2 * math.sqrt(0.25 / size)


def test_a_fold_of_prototypes_learns_from_its_own_labels_alone(db):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({f"c{at}": [f"w{code}" for code in rng.integers(0, 60, 300)] for at in range(12)})
    db.load("d", rows.assign(y=rng.integers(0, 2, 300)), label="y")
    db.prototypes("d", "kept", method="cnn")
    assert db.evaluate("kept", folds=3, **LEARNED).accuracy < 0.6


def test_a_near_unique_column_does_no_harm(db):
    def with_codes(seed, size):
        return loans(seed, size).assign(code=[f"c{at}" for at in np.random.default_rng(seed).integers(0, 500, size)])

    db.load("d", with_codes(0, 700), label="y", nominal="code")
    assert db.evaluate("d", with_codes(1, 500), **LEARNED).accuracy > 0.97


@pytest.mark.thorough
def test_tune_takes_a_classic_distance_that_is_clearly_better(db):
    """In a ball of many dimensions, only squares tell the inside from the outside."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(60, 30))
    points = np.repeat(centres, 4, axis=0) + rng.normal(0, 1, (240, 30))
    db.load("d", pd.DataFrame(points).add_prefix("x").assign(y=[f"c{at // 4}" for at in range(240)]), label="y")
    report = db.tune("d")
    learned = next(row for row in report.ranking if row["metric"] == "learned")
    assert report.settings["metric"] == "euclidean"
    assert report.score > learned["accuracy"]


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("metric", ["mixed", "learned"])
def test_adjustments_add_up_and_make_better_estimates(db, metric, skewed):
    rows, asked = houses(0, 300, skewed), houses(1, 40, skewed)
    db.load("d", rows, label="price")
    db.tune("d", regress=True, metric=metric, k=8, vote="exponential", adjust=True, folds=2, save="m")
    assert db.evaluate("d", asked, model="m").rmse < 0.5 * db.evaluate("d", asked, regress=True).rmse

    run = db.regress("d", asked, model="m")
    stored = Stored(db, "m", Data({name: rows[name].to_numpy() for name in ("area", "town", "age")}, None))
    assert stored.measure["in_percent"] is skewed
    neighbours = db.sql(
        "FROM neighbours JOIN (SELECT query, example, sum(amount) AS moved FROM adjustments GROUP BY ALL) "
        "USING (query, example) WHERE query = '1'"
    ).to_pandas()
    true = stored.adjusted(asked.iloc[0], rows.price.to_numpy())[neighbours.example.astype(int) - 1]
    assert list(neighbours.adjusted) == pytest.approx(true)
    assert list(neighbours.label_number + neighbours.moved) == pytest.approx(true)
    assert run["prediction"][0] == pytest.approx(np.average(true, weights=neighbours.vote))


def test_an_exponential_vote_falls_by_e_over_each_bandwidth(db):
    db.load("d", [{"x": x, "y": "a"} for x in (1, 3, 4)], label="y")
    db.classify("d", query={"x": 0}, metric="manhattan", vote="exponential", bandwidth=2)
    assert db.sql("FROM neighbours ORDER BY rank")["vote"] == pytest.approx([1, math.exp(-1), math.exp(-1.5)])


def test_the_slopes_of_the_loss_are_its_true_ones():
    rng, size = np.random.default_rng(0), 40
    ramps = Ramps(np.clip(3 * rng.random(size)[:, None] - np.arange(3), 0, 1), np.ones(3))
    space = Space([Group(ramps, [Coordinate(rng.random((1, size)), 1.0)])], np.arange(size))
    weights, codes = np.array([1.0, 2.0, 0.5, 3.0]), rng.integers(0, 2, size)
    pairs = space.pairs(0, np.arange(10), 15, weights)

    def distances(at):
        return space.distances(pairs, space.along_curves(pairs, at), at)

    def loss(at):
        votes = np.exp(-distances(at).astype(float))
        shares = (votes * (codes[pairs.others] == codes[:10, None])).sum(axis=1) / votes.sum(axis=1)
        return -np.log(shares + 0.003).mean()

    by_distance = losses.of_classes(pairs, distances(weights), codes).by_distance
    numeric = [(loss(weights + step) - loss(weights - step)) / 0.02 for step in 0.01 * np.eye(4)]
    assert space.slopes(pairs, space.along_curves(pairs, weights), by_distance) == pytest.approx(numeric, abs=1e-4)


AWKWARD = {
    "one example": [{"x": 1, "c": "a", "y": 1}],
    "four examples": [{"x": at, "c": "abca"[at], "y": at % 2 + 1} for at in range(4)],
    "one label": [{"x": at, "c": "abc"[at % 3], "y": 7} for at in range(12)],
    "constants": [{"x": 1, "c": "a", "y": at % 2} for at in range(12)],
    "only gaps vary": [{"x": 1 if at % 2 else None, "c": "a", "y": at % 2} for at in range(12)],
    "no word recurs": [{"x": 1, "c": f"w{at}", "y": at} for at in range(12)],
    "huge numbers": [{"x": 10.0 ** (9 * at - 20), "c": "ab"[at % 2], "y": 1e90 * at} for at in range(12)],
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_examples_still_give_an_answer_that_can_be_explained(db, name):
    db.load("d", AWKWARD[name], label="y", nominal="c", numeric="x")
    labels = [row["y"] for row in AWKWARD[name]]
    options = {"query": {"x": 2, "c": "new"}, "metric": "learned", "vote": "exponential"}
    classified, estimated = db.classify("d", **options), db.regress("d", adjust=True, **options)
    assert float(classified["prediction"][0]) in labels
    assert min(labels) - np.ptp(labels) <= estimated["prediction"][0] <= max(labels) + np.ptp(labels)
    for found in classified, estimated:
        assert "The query beside" in str(db.explain(found, 1))
        assert db.sql(db.runs.sql(found.name))["prediction"] == pytest.approx(found["prediction"])


def test_an_attribute_keeps_the_distance_that_the_user_gave_it(db):
    rows = [{"hour": hour % 24, "y": "night" if (hour + 3) % 24 < 6 else "day"} for hour in range(96)]
    db.load("d", rows, label="y", cyclic={"hour": 24})
    db.classify("d", query={"hour": 23.5}, metric="learned", k=96)
    found = db.sql("FROM contributions WHERE attribute = 'hour' AND example_value = '0'")
    assert found["local_distance"] == pytest.approx([0.5 / 12] * 4)


def test_a_learned_model_learns_again_once_its_dataset_is_replaced(db):
    db.load("d", loans(0, 200), label="y")
    db.tune("d", folds=2, save="m", **LEARNED)
    db.load("d", loans(1, 200), label="y", replace=True)
    by_model, afresh = (db.classify("d", loans(2, 9), save=False, **each) for each in ({"model": "m"}, LEARNED))
    assert by_model["nearest"] == afresh["nearest"]
    assert "score is out of date" in by_model.notes[0] == db.models.show("d", "m").notes[0]
    with pytest.raises(knndb.KnnError, match="Tune m again"):
        db.sql("FROM nearest('d', MAP {'age': '20'}, model := 'm')")


def test_dropping_a_model_and_its_runs_leaves_no_curves(db):
    db.load("d", loans(0, 100), label="y")
    db.tune("d", folds=2, save="m", **LEARNED)
    run = db.classify("d", loans(1, 3), model="m")
    assert not run.notes
    assert db.classify("d", loans(1, 3), model="m", prototypes="centroid", save=False).settings["k"] == 1
    db.models.drop("d", "m")
    assert db.explain(run, 1).score_parts
    db.runs.drop(run.name)
    assert not len(db.sql("FROM _knndb.curves"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "learned", "scale": "std"}, "takes no --scale"),
        ({"metric": "learned", "missing": "skip"}, "--missing skip"),
        ({"bandwidth": 2}, "goes with --vote exponential"),
        ({"vote": "exponential", "bandwidth": 0}, "above 0"),
        ({"adjust": True}, "--adjust goes with regression"),
    ],
)
def test_options_that_do_not_go_together_are_refused(penguins, options, message):
    with pytest.raises(knndb.UsageError, match=message):
        penguins.evaluate("penguins", **options)


def test_too_many_attributes_are_refused_by_learning_and_passed_over_by_tune(penguins, monkeypatch):
    monkeypatch.setattr(limits, "LEARNED_ATTRIBUTES", 3)
    with pytest.raises(knndb.KnnError, match="at most 3 attributes"):
        penguins.classify("penguins", PENGUINS, metric="learned")
    assert "learned" not in penguins.tune("penguins", folds=2, k=3, vote="majority").ranking["metric"]


def test_a_plot_learns_a_distance_for_its_two_attributes(penguins):
    drawn = penguins.plot(
        "penguins",
        query={"bill_length_mm": 49, "flipper_length_mm": 196},
        metric="learned",
        x="bill_length_mm",
        y="flipper_length_mm",
    )
    assert "query: Chinstrap" in [text.get_text() for text in drawn.findobj(Text)]


def test_the_user_s_own_table_is_not_blended_with_mean_labels(db):
    db.load("d", [{"c": "abc"[at % 3], "y": "pq"[at % 3 == 1]} for at in range(30)], label="y")
    db.attributes.set(
        "d", "c", table=[{"one": "a", "other": "b", "apart": 0.2}, {"one": "a", "other": "c", "apart": 5}]
    )
    db.classify("d", query={"c": "a"}, metric="learned", k=30)
    found = db.sql("SELECT DISTINCT local_distance FROM contributions WHERE attribute = 'c' ORDER BY 1")
    assert found["local_distance"] == [0, 0.2, 5]


def test_labels_that_are_never_negative_are_not_adjusted_below_0(db):
    rows = houses(0, 200, skewed=False)
    db.load("d", rows.assign(price=(rows.price - 2500).clip(lower=0)), label="price")
    found = db.regress("d", houses(1, 50, skewed=False), adjust=True, k=20)
    sums = db.sql(
        "SELECT adjusted, label_number + sum(amount) AS added FROM neighbours JOIN adjustments USING (query, example) "
        "GROUP BY query, example, adjusted, label_number"
    )
    assert min(sums["adjusted"]) == 0
    assert sums["added"] == pytest.approx(sums["adjusted"], abs=1e-6)
    assert db.sql(db.runs.sql(found.name))["prediction"] == pytest.approx(found["prediction"])


def test_near_copies_in_a_group_do_not_teach_the_distance_to_find_each_other(db):
    rng, cases = np.random.default_rng(0), houses(0, 100, skewed=False)
    cases = cases.assign(noise=rng.normal(size=100), price=cases.price + rng.normal(0, 500, 100), g=range(100))
    rows = pd.concat([cases.assign(noise=cases.noise + rng.normal(0, 0.001, 100)) for _ in range(4)])
    db.load("d", rows, label="price", keep="g")
    asked = houses(1, 300, skewed=False).assign(noise=rng.normal(size=300))
    for name, group in ("by rows", None), ("by groups", "g"):
        db.tune("d", regress=True, metric="learned", k=50, folds=2, group=group, save=name)
    assert db.evaluate("d", asked, model="by groups").rmse < 0.9 * db.evaluate("d", asked, model="by rows").rmse


def test_tune_says_how_many_examples_its_score_leaves_out(db):
    db.load("d", [{"x": x, "y": 2 * x} for x in range(20)], label="y")
    notes = db.tune("d", regress=True, where="query.x >= 3", folds=2, metric="mixed", k=1, vote="majority").notes
    assert notes == ["The score leaves out 3 held-out examples without neighbours."]

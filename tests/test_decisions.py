"""Probabilities, costs, referral, sets and ranges; and the scores of `evaluate`."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from conftest import NEW_PENGUINS, rows, run, write
from sklearn import metrics

import knndb
from knndb.cli import cli
from knndb.sklearn import KNNClassifier
from knndb.validation import calibrating

CLASSES = ["bad", "fair", "good"]


def risks(size, seed, classes=2):
    """A rare class, whose true chance is known."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, size)).round(4)
    chance = 1 / (1 + np.exp(2.5 - 1.5 * x))
    others = np.where(y + rng.normal(size=size) > 0, "fair", "good") if classes == 3 else "good"
    return pd.DataFrame({"x": x, "y": y, "label": np.where(rng.random(size) < chance, "bad", others)}), chance


def prices(size, seed):
    """The noise grows with x."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, size).round(4)
    return pd.DataFrame({"x": x, "label": (50 + 3 * x + rng.normal(size=size) * (0.2 + x / 3)).round(3)})


@pytest.fixture(scope="module")
def bank():
    with knndb.open(":memory:") as db:
        db.load("two", risks(3000, 0)[0], label="label")
        db.load("three", risks(4000, 0, classes=3)[0], label="label")
        db.load("prices", prices(2000, 0), label="label")
        db.tune("two", metric="mixed", scale="std", equal_weights=True, vote="majority", k=60, save="m")
        yield db


def by_class(found):
    return np.column_stack([found[f"probability_{label}"] for label in CLASSES])


@pytest.mark.thorough
@pytest.mark.parametrize(
    "options", [{"model": "m"}, {"k": 60, "calibrate": True}, {"k": 60, "balance": True, "calibrate": True}]
)
def test_probabilities_are_near_the_true_chances(bank, options):
    queries, chance = risks(1500, 1)
    found = bank.classify("two", queries, shares=True, save=False, **options)
    stated = np.array(found["probability_bad"])
    assert np.abs(stated - chance).mean() < 0.04
    assert stated + found["probability_good"] == pytest.approx(1)
    assert found["probability"] == pytest.approx(np.where(np.array(found["prediction"]) == "bad", stated, 1 - stated))


def test_a_model_brings_its_calibration_and_changes_no_answer_by_it(bank, monkeypatch):
    monkeypatch.setattr(calibrating, "on_sample", None)
    queries = risks(200, 1)[0]
    found = bank.classify("two", queries, model="m")
    assert found.columns[:4] == ["query", "prediction", "confidence", "probability"]
    assert found["prediction"] == bank.classify("two", queries, model="m", calibrate=False)["prediction"]
    assert bank.runs.show(found).to_arrow().to_pylist() == list(found)
    [recorded] = bank.sql("SELECT model, knndb_version FROM runs WHERE run = ?", [found.name])
    assert recorded == {"model": "m", "knndb_version": run("--version").stdout.split()[-1]}


def test_other_options_than_the_model_s_are_calibrated_afresh(bank):
    queries, chance = risks(1000, 1)
    found = bank.classify("two", queries, model="m", balance=True, shares=True, save=False)
    assert (
        np.abs(np.array(found["probability_bad"]) - chance).mean() < 0.04 < np.abs(found["share_bad"] - chance).mean()
    )
    assert "Calibrated on held-out examples" in found.notes[0]


def test_a_query_unlike_those_that_were_calibrated_on_is_pointed_out(bank):
    assert "does not vouch" in " ".join(bank.classify("two", query={"y": 1}, model="m", save=False).notes)
    assert not bank.classify("two", query={"x": 0, "y": 1}, model="m", save=False).notes


def test_one_neighbour_is_not_taken_for_certainty(bank):
    """An example that could find itself would make every vote look right."""
    found = bank.classify("two", risks(300, 1)[0], k=1, calibrate=True, save=False)
    assert (
        max(chance for label, chance in zip(found["prediction"], found["probability"], strict=True) if label == "bad")
        < 0.5
    )


def test_the_answer_is_that_of_least_expected_cost(bank):
    listed = [{"actual": "BAD", "predicted": "fair", "cost": 2}, {"actual": "good", "predicted": "good", "cost": -0.5}]
    matrix = np.array([[0, 2, 8], [1, 0, 1], [1, 1, -0.5]])
    queries = risks(300, 1, classes=3)[0]
    found = bank.classify("three", queries, k=25, cost={"Bad": 8}, costs=listed, refer=0.5, shares=True)
    expected = by_class(found) @ matrix
    assert found["prediction"] == [CLASSES[at] for at in expected.argmin(axis=1)]
    assert found["expected_cost"] == pytest.approx(expected.min(axis=1))
    assert found["referred"] == list((expected.min(axis=1) > 0.5) | found["outlier"])
    assert found["confidence"] == [row[f"share_{row['prediction']}"] for row in found]
    assert 0 < np.mean(found["referred"]) < 1
    stored = bank.sql("SELECT expected_cost FROM votes WHERE run = ? ORDER BY query::INTEGER, label", [found.name])
    assert stored["expected_cost"] == pytest.approx(expected.ravel())
    assert bank.sql(bank.runs.sql(found.name))["prediction"] == found["prediction"]
    shown = bank.classify("three", queries[:40], k=25, cost={"bad": 8}, costs=listed, coverage=0.9, show_sql=True)
    assert bank.sql(shown.sql)["prediction"] == found["prediction"][:40]


def test_outliers_blanks_and_queries_without_neighbours_are_referred(bank):
    queries = [{"x": -1, "y": 0}, {"x": -1, "y": 50}, {"x": None, "y": None}]
    found = bank.classify("two", queries, radius=0.02, refer=0.3, cost={"bad": 20}, coverage=0.9)
    share_of_bad = np.mean(risks(3000, 0)[0].label == "bad")
    assert found["referred"][1:] == [True, True]
    assert (found["prediction"][1:], found["probability"][1:]) == (["bad", None], [pytest.approx(share_of_bad), None])
    assert "the cheapest answer, bad" in str(bank.explain(found, 2))
    assert "as every outlier is" in str(bank.explain(found, 3))


def test_sets_hold_each_class_as_often_as_asked(bank):
    queries = risks(4000, 1, classes=3)[0]
    found = bank.classify("three", queries, k=40, vote="dudani", coverage=0.9, save=False)
    holds = pd.Series(
        [label in labels.split("|") for label, labels in zip(queries.label, found["labels"], strict=True)]
    )
    assert holds.groupby(queries.label).mean().to_numpy() == pytest.approx(0.9, abs=0.035)


def test_ranges_hold_as_often_as_asked_and_follow_the_noise(bank):
    queries = prices(4000, 1)
    found = bank.regress("prices", queries, k=20, coverage=0.9).to_pandas()
    holds, widths = (found.low <= queries.label) & (queries.label <= found.high), found.high - found.low
    assert holds.mean() == pytest.approx(0.9, abs=0.02)
    assert widths[queries.x > 8].mean() > 2 * widths[queries.x < 2].mean()
    near, far = bank.regress("prices", [{"x": 10}, {"x": 13}], k=20, coverage=0.9)
    assert far["high"] - far["low"] > near["high"] - near["low"]


def test_too_few_examples_for_the_coverage_are_named(db):
    db.load("prices", prices(15, 0), label="label")
    assert db.regress("prices", query={"x": 1}, coverage=0.9)["low"][0] > 0
    with pytest.raises(knndb.KnnError, match="needs 19 held-out examples, and there are 15"):
        db.regress("prices", query={"x": 1}, coverage=0.95)
    db.load("risks", risks(40, 0)[0], label="label")
    found = db.classify("risks", query={"x": -2, "y": 0}, coverage=0.9)
    assert found["labels"] == ["good|bad"] and "Every set holds those that have fewer: 'bad'" in found.notes[0]
    with pytest.raises(knndb.KnnError, match="no class has as many"):
        db.classify("risks", query={"x": -2, "y": 0}, coverage=0.99)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cost Adelle=3", "Did you mean 'Adelie'"),
        ("--cost Adelie=-1", "at least 0"),
        ("--cost Adelie", "expected LABEL=COST"),
        ("--cost Adelie=2 --cost ADELIE=3", "two costs"),
        ("--coverage 90", "such as 0.9"),
        ("--coverage 0.9 --no-calibrate", "leave out --no-calibrate"),
        ("--costs words.csv", "row 2 needs"),
        ("--costs twice.csv", "two costs"),
        ("--show nothing", "No column 'nothing'"),
        ("--version 7", "no version 7; its latest is 1"),
    ],
)
def test_mistakes_are_named_and_store_nothing(stored, options, message):
    write("words.csv", "actual,predicted,cost\nAdelie,Gentoo,much\n")
    write("twice.csv", "actual,predicted,cost\nAdelie,Gentoo,1\nadelie,gentoo,2\n")
    result = CliRunner().invoke(cli, f"classify penguins {NEW_PENGUINS} {options}", catch_exceptions=False)
    assert result.exit_code and message in result.output
    assert len(rows("runs list")) == 1


def test_explain_says_why_a_case_was_decided(bank):
    found = bank.classify("two", query={"x": 0.6, "y": 0}, model="m", cost={"bad": 10}, refer=0.5, coverage=0.9)
    report = bank.explain(found, 1)
    assert (report.prediction, report.referred, report.confidence < 0.5) == ("bad", True, True)
    assert report.votes.columns == ["label", "score", "share", "probability", "expected_cost", "threshold"]
    said = " ".join(str(report).split())
    assert f"the chance of bad is {report.probability:.1%}" in said
    assert "least expected cost" in said and "whose review costs less: 0.5" in said and "the model 'm'" in said
    assert "Such ranges hold the truth 80%" in str(
        bank.explain(bank.regress("prices", query={"x": 3}, coverage=0.8), 1)
    )


@pytest.mark.thorough
@pytest.mark.parametrize("dataset", ["two", "three"])
@pytest.mark.parametrize(
    "options", [{}, {"folds": 3}, {"source": risks(500, 1, classes=3)[0].query("label != 'fair'")}]
)
def test_every_score_agrees_with_scikit_learn(bank, dataset, options):
    if dataset == "three" and "source" in options:
        options = {"source": risks(500, 1, classes=3)[0]}
    policy = {"cost": {"bad": 5}, "refer": 0.6, "coverage": 0.8}
    report = bank.evaluate(dataset, k=15, run="scored", replace=True, plot="scores.png", **policy, **options)
    made = bank.sql("FROM predictions WHERE run = 'scored' ORDER BY query").to_pandas()
    votes = bank.sql("FROM votes WHERE run = 'scored'").to_pandas()
    chances = votes.pivot(index="query", columns="label", values="probability").to_numpy()
    for_auc = chances[:, 1] if dataset == "two" else chances
    assert report.auc == pytest.approx(metrics.roc_auc_score(made.actual, for_auc, multi_class="ovr"))
    assert report.log_loss == pytest.approx(metrics.log_loss(made.actual, chances))
    assert report.brier == pytest.approx(metrics.brier_score_loss(made.actual, chances))
    assert report.macro_f1 == pytest.approx(metrics.f1_score(made.actual, made.prediction, average="macro"))
    mistakes = np.where(made.actual == "bad", 5, 1) * (made.actual != made.prediction)
    assert report.total_cost == pytest.approx(np.where(made.referred, 0.6, mistakes).sum())
    assert report.referred == made.referred.mean()
    assert report.coverage == np.mean([label in labels for label, labels in zip(made.actual, made.labels, strict=True)])
    baselines = {row["score"]: row["baseline"] for row in report.scores}
    assert (baselines["auc"], baselines["cost"]) == (
        0.5,
        pytest.approx(min(0.6, 5 * np.mean(made.actual == "bad"))) if dataset == "two" else 0.6,
    )
    assert bank.runs.score("scored").scores.to_arrow() == report.scores.to_arrow()
    assert len(bank.runs.show("scored", wrong=True)) == report.total - report.correct


def test_a_baseline_leaves_out_the_queries_that_the_scores_do(db):
    db.load("d", pd.DataFrame({"x": [1, 2], "label": [10, 20]}), label="label")
    report = db.evaluate("d", pd.DataFrame({"x": [1, 9], "label": [11, 1000]}), regress=True, radius=0.1)
    assert (report.mae, report.baseline_mae) == (1, 4)


def test_the_referral_table_tells_what_refer_would_do(bank):
    row = bank.evaluate("two", k=15, vote="dudani").referral[2]
    bank.evaluate("two", k=15, vote="dudani", refer=row["refer"], run="referring")
    made = bank.sql("FROM predictions WHERE run = 'referring'").to_pandas()
    assert made.referred.mean() == pytest.approx(row["referred"])
    assert (made.actual != made.prediction)[~made.referred].mean() == pytest.approx(row["error"], abs=0.003)


def test_the_scores_of_a_regression_agree_with_scikit_learn(bank):
    report = bank.evaluate("prices", regress=True, k=20, coverage=0.9, run="priced", plot="ranges.png")
    made = bank.sql("FROM predictions WHERE run = 'priced'").to_pandas()
    assert report.mape == pytest.approx(metrics.mean_absolute_percentage_error(made.actual_number, made.estimate))
    assert report.coverage == pytest.approx(0.9, abs=0.015)
    assert report.width == pytest.approx((made.high - made.low).mean())
    wrong = bank.runs.show("priced", wrong=True).to_pandas()
    assert len(wrong) == round((1 - report.coverage) * 2000)
    assert (wrong.prediction - wrong.actual.astype(float)).abs().is_monotonic_decreasing


@pytest.mark.thorough
@pytest.mark.parametrize("options", ["--metric learned --folds 3", "--vdm", "--prototypes centroid", "-k 3"])
def test_a_held_out_run_explains_each_example_by_its_own_fold(stored, options):
    run(f"evaluate penguins --run held {options}")
    terms = "sum(weight * local_distance) / " + ("1" if "learned" in options else "sum(weight)")
    [found] = rows(
        f'sql "SELECT max(abs(total - distance)) AS off, count(*) FILTER (query = example) AS selves FROM neighbours '
        f"JOIN (SELECT run, query, example, {terms} AS total FROM contributions GROUP BY ALL) "
        "USING (run, query, example) WHERE run = 'held'\""
    )
    assert float(found["off"]) < 1e-9 and found["selves"] == "0"
    assert rows("runs list")[1]["queries"] == "344"
    assert "Query 200 of run 'held': Gentoo" in run("explain held 200 --format table").stdout
    assert "no one search" in run("runs sql held", status=1).output


def drifting(size):
    """The label follows a slow wave in time, which a neighbour from the future gives away."""
    days = np.arange(size) // 2
    label = np.where(np.sin(days / 3) > 0, "up", "down")
    return pd.DataFrame({"day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"), "label": label})


@pytest.mark.thorough
def test_time_predicts_from_earlier_examples_only(db):
    db.load("d", drifting(440).sample(frac=1, random_state=0), label="label")
    in_time = db.evaluate("d", time="day", run="in time")
    assert in_time.accuracy < 0.65 and db.evaluate("d", folds=10).accuracy > 0.85
    assert (in_time.total, in_time.method) == (400, "10 folds in the order of day")
    later = (
        "SELECT count(*) AS n FROM contributions WHERE example_number >= query_number OR query_value NOT LIKE '2024-%'"
    )
    assert db.sql(later)["n"] == [0]
    assert db.tune("d", time="day", metric="mixed").score < 0.65


@pytest.mark.parametrize(
    ("options", "message"),
    [({"time": "island"}, "needs dates"), ({"time": "year", "group": "island"}, "either by --group")],
)
def test_time_needs_an_order(penguins, options, message):
    with pytest.raises(knndb.KnnError, match=message):
        penguins.evaluate("penguins", **options)


@pytest.mark.thorough
@pytest.mark.parametrize("score", ["auc", "log-loss", "cost"])
def test_tune_aims_for_probabilities_and_costs(bank, score):
    costs = {"cost": {"bad": 10}} if score == "cost" else {}
    tuned = bank.tune(
        "two", metric="mixed", scale="std", equal_weights=True, vote="majority", score=score, save=score, **costs
    )
    on_new_cases = bank.evaluate("two", risks(3000, 1)[0], model=score)
    assert tuned.settings["k"] > 20
    assert tuned.score == pytest.approx(on_new_cases[score.replace("-", "_")], rel=0.15)
    assert (tuned.score > tuned.baseline) == (score == "auc")


def test_show_adds_columns_of_queries_and_of_examples(stored):
    write("new.csv", "note,island,bill_length_mm,prediction\nfirst,Dream,46,x\nsecond,Biscoe,,y\n")
    run(
        "load few examples/penguins.csv --label species --keep sex "
        + " ".join(f"--ignore {name}" for name in ("bill_depth_mm", "flipper_length_mm", "body_mass_g", "year"))
    )
    first, _ = rows("classify few new.csv --show NOTE --show bill_length_mm --show prediction --show sex")
    assert list(first.items())[:5] == [
        ("query", "1"),
        ("note", "first"),
        ("bill_length_mm", "46.0"),
        ("query.prediction", "x"),
        ("sex", ""),
    ]
    listed = rows("neighbours few new.csv -k 1 --ties cut --show island --show sex")
    assert [row["island"] for row in listed] == ["Dream", "Biscoe"]
    assert list(listed[0])[2:5] == ["example", "island", "sex"]


def test_an_earlier_version_replays_a_decision(db):
    examples, queries = risks(400, 0)[0], risks(50, 1)[0]
    db.load("d", examples, label="label")
    db.tune("d", metric="learned", save="m", cost={"bad": 5})
    first = db.classify("d", queries, model="m")
    db.load("d", risks(400, 2)[0], append=True)
    db.examples.remove("d", range(1, 50))
    assert list(db.classify("d", queries, model="m")) != list(first)
    replayed = db.classify("d", queries, model="m", version=1)
    assert list(replayed) == list(first)
    assert db.runs.show(replayed).version == 1


def test_an_estimator_can_be_calibrated():
    (examples, _), (queries, chance) = risks(3000, 0), risks(1000, 1)
    model = KNNClassifier(k=60, balance=True, calibrate=True).fit(examples[["x", "y"]], examples.label)
    assert np.abs(model.predict_proba(queries[["x", "y"]])[:, 0] - chance).mean() < 0.04
    assert model.predict_proba(queries[["x", "y"]][:1] * np.nan)[0] == pytest.approx(model.class_prior_)
    assert model.kneighbors(queries[["x", "y"]][:2], 3)[1].shape == (2, 3)
    assert np.abs(model.set_params(calibrate=False).predict_proba(queries[["x", "y"]])[:, 0] - chance).mean() > 0.1


def test_nothing_is_claimed_of_a_blank_query_or_an_empty_file(bank):
    found = bank.classify("two", write("q.csv", "x,y\n,\n1,1\n"), model="m", shares=True, save=False)
    assert found["probability_bad"][0] is None and found["probability_bad"][1] > 0
    assert not bank.classify("two", write("q.csv", "x,y\n"), model="m", save=False).notes


def test_decimal_settles_a_file_of_costs_too(bank):
    path, asked = (
        write("c.csv", 'actual,predicted,cost\nbad,good,"$1,000"\n'),
        {"model": "m", "query": {"x": 0, "y": 0}},
    )
    with pytest.raises(knndb.KnnError, match="--decimal point"):
        bank.classify("two", costs=path, save=False, **asked)
    assert bank.classify("two", costs=path, decimal="point", save=False, **asked).settings["costs"][0]["cost"] == 1000


def test_too_short_a_first_stretch_for_the_coverage_is_named(db):
    db.load("prices", prices(120, 0), label="label")
    with pytest.raises(knndb.KnnError, match="fewer --folds"):
        db.evaluate("prices", regress=True, time="x", coverage=0.95)
    assert db.evaluate("prices", regress=True, time="x", coverage=0.95, folds=3).width > 0


def test_labels_with_a_bar_are_told_apart_in_the_votes(db):
    db.load("d", risks(60, 0)[0].replace({"good": "good|fair"}), label="label")
    found = db.classify("d", query={"x": -2, "y": 0}, coverage=0.9)
    assert "votes.in_labels" in found.notes[-1]
    assert "good|fair" in db.sql("SELECT label FROM votes WHERE in_labels")["label"]


def test_the_scores_of_one_class_and_of_a_class_that_no_example_has(db):
    db.load("d", risks(20, 0)[0].assign(label="good"), label="label")
    assert str(db.evaluate("d").log_loss) == "0.0"
    with pytest.raises(knndb.KnnError, match="two classes"):
        db.tune("d", score="auc")
    scored = db.evaluate("d", write("q.csv", "x,y,label\n0,0,good\n0,0,new\n"), coverage=0.8)
    assert {"score": "coverage", "value": 0.5, "baseline": 0.5} in list(scored.scores)


def test_a_diff_tells_of_referrals_where_no_answer_changed(bank):
    queries = risks(50, 1)[0]
    strict, lax = (bank.classify("two", queries, model="m", refer=cost) for cost in (0.05, 0.3))
    before, after = sum(strict["referred"]), sum(lax["referred"])
    difference = bank.runs.diff(strict.name, lax.name)
    assert not len(difference.changed)
    assert f"Referrals went from {before} to {after}: 0 came and {before - after} went." in difference.sections

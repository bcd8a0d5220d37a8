"""A query unlike the examples is flagged with a reason, and still answered."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import NEW_PENGUINS, PENGUINS, ROOT, write

ABSURD = "Biscoe,900,900,9000,900000,male,2009"
HEADER = "island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,year"
ORDINARY = "Dream,43.1,18.4,194,3850,female,2009"


def test_an_absurd_query_among_ordinary_ones(penguins):
    found = penguins.classify("penguins", write("q.csv", "\n".join([HEADER, ORDINARY, ABSURD, ORDINARY])))
    assert found["outlier"] == [False, True, False]
    assert found["reason"] == [None, "bill_length_mm far outside 32.1 to 59.6", None]
    assert found["prediction"][1] == "Gentoo"
    assert found.notes == ["1 outlier, query 2: bill_length_mm far outside 32.1 to 59.6."]
    assert penguins.sql("FROM predictions ORDER BY query")["reason"] == found["reason"]
    assert "It is an outlier: bill_length_mm far" in repr(penguins.explain(found, 2))


@pytest.mark.parametrize(("column", "factor"), [("bill_length_mm", 0.1), ("body_mass_g", 0.001), ("bill_depth_mm", 10)])
def test_another_unit_is_flagged_in_a_run_and_in_evaluate(penguins, column, factor):
    frame = pd.read_csv(PENGUINS).dropna()
    frame[column] *= factor
    assert all(reason.startswith(column) for reason in penguins.classify("penguins", frame)["reason"])
    report = penguins.evaluate("penguins", frame)
    assert report.outliers == len(frame)
    assert column in report.notes[0]
    assert "same unit" in penguins.neighbours("penguins", frame).notes[0]


def test_only_what_the_distance_sees_makes_an_outlier(db):
    db.load("d", PENGUINS, label="body_mass_g", keep=["year"], range={"bill_depth_mm": (0, 100)})
    db.weights.set("d", "w", bill_length_mm=0)
    query = {"bill_length_mm": 900, "bill_depth_mm": 99, "year": 3000}
    assert db.regress("d", query=query, weights="w")["outlier"] == [False]
    assert db.regress("d", query=query)["outlier"] == [True]


def test_a_wild_example_hides_no_outlier_and_a_common_code_is_none(db):
    db.load("d", [{"x": x, "y": "a"} for x in [*range(50), -999, -999, 5000]], label="y")
    assert db.classify("d", [{"x": x} for x in (-999, 900, 60)])["outlier"] == [False, True, False]


def test_queries_without_neighbours_say_which_kind_they_are(penguins):
    assert penguins.classify("penguins", query={"sex": "?"})["reason"] == ["no known value"]
    assert penguins.classify("penguins", NEW_PENGUINS, radius=0)["reason"] == ["no neighbours"] * 4


@pytest.mark.parametrize("size", [30, 300, 3000])
def test_under_one_in_a_hundred_queries_like_the_examples_are_flagged(db, size):
    rng = np.random.default_rng(size)

    def drawn(count):
        draws = {"normal": rng.normal, "skewed": rng.exponential, "tailed": rng.lognormal, "flat": rng.uniform}
        return pa.table({name: draw(size=count) for name, draw in draws.items()} | {"y": rng.integers(0, 2, count)})

    db.load("d", drawn(size), label="y")
    db.tune("d", metric="mixed", scale="robust", k=3, vote="majority", equal_weights=True, save="m")
    assert np.mean(db.classify("d", drawn(4000), model="m")["outlier"]) < 0.01


def test_a_model_flags_a_query_far_from_its_neighbours_whatever_the_others(db):
    along = np.random.default_rng(0).random(400)
    db.load("d", pa.table({"a": along, "b": along, "c": along, "y": along > 0.5}), label="y")
    db.tune("d", metric="mixed", scale="robust", k=3, equal_weights=True, save="m")
    queries = [{"a": 0.2, "b": 0.2, "c": 0.2}, {"a": 0.2, "b": 0.9, "c": 0.2}]
    assert db.classify("d", queries, model="m", k=9)["reason"] == [None, "far from its neighbours, most in b"]
    assert db.classify("d", queries[1:], model="m")["outlier"] == [True]
    assert db.classify("d", queries)["outlier"] == [False, False]
    assert db.classify("d", queries, model="m", metric="hamming")["outlier"] == [False, False]


@pytest.mark.parametrize(("empty", "names"), [(",", ["1", "2", "3"]), ("", ["1", "3"])])
def test_an_empty_row_among_queries_keeps_its_number(db, empty, names):
    db.load("d", write("in.csv", "x,z,y\n1,1,a\n9,9,b\n"), label="y")
    found = db.classify("d", write("q.csv", f"x,z\n1,1\n{empty}\n9,9\n"), k=1)
    assert found["query"] == names
    assert [(row["query"], row["prediction"]) for row in found if not row["outlier"]] == [("1", "a"), ("3", "b")]


def test_a_learned_model_flags_few_cases_though_its_folds_came_out_at_another_scale(db):
    examples = ROOT / "examples"
    db.load("loans", examples / "loans.csv", label="status", id="loan")
    db.tune("loans", metric="learned", k=20, save="m")
    assert np.mean(db.classify("loans", examples / "new_loans.csv", model="m")["outlier"]) < 0.01

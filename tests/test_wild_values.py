"""A typo, or a code for a gap, does not stop an attribute from counting."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import random_data
import reference
from conftest import PENGUINS, force_shortlist
from test_search import check_neighbours


def spoiled(rows, value):
    frame = pd.read_csv(PENGUINS)
    frame.loc[rows, "bill_length_mm"] = value
    return frame


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("rows", "value"), [([0], 3910), ([0], 391), ([3, 271], -999), (list(range(0, 344, 30)), -999)], ids=str
)
def test_wild_values_cost_under_a_point_and_are_named(db, rows, value):
    assert not db.load("clean", PENGUINS, label="species").notes
    (note,) = db.load("d", spoiled(rows, value), label="species").notes
    assert f"'bill_length_mm' has wild values in {len(rows)} example" in note
    assert f": {value}." in note
    assert db.evaluate("d").accuracy > db.evaluate("clean").accuracy - 0.01
    assert db.evaluate("d", scale="range").accuracy < db.evaluate("clean").accuracy - 0.03


def test_a_wild_value_is_compared_unclipped_and_other_scales_keep_their_meaning(db):
    db.load("d", [{"x": x} for x in [*range(21), 1000]])

    def farthest(**options):
        return db.neighbours("d", query={"x": 0}, k=22, **options)["distance"][-1]

    assert farthest() == farthest(metric="heom", scale="robust") == 1000 / 20
    assert db.sql("FROM nearest('d', MAP {'x': '0'}, k := 22)")["distance"][-1] == 1000 / 20
    assert farthest(metric="gower") == farthest(metric="heom") == farthest(scale="range") == 1
    assert not db.attributes.set("d", "x", range=(0, 500)).notes
    assert farthest() == 2


def test_a_mistyped_year_is_a_wild_date(db):
    days = [f"2024-01-{day:02}" for day in range(1, 29)]
    assert "2204-01-05" in db.load("d", [{"seen": day} for day in [*days, "2204-01-05"]]).notes[0]


def test_the_scale_follows_an_append_and_a_removal(db):
    db.load("d", [{"x": x} for x in range(21)])
    assert "1000" in db.load("d", [{"x": 1000}], append=True).notes[0]
    assert db.neighbours("d", query={"x": -2}, k=1)["distance"] == [0.1]
    db.examples.remove("d", [22])
    assert not db.datasets.show("d").notes


def awkward_columns(seed):
    rng = np.random.default_rng(seed)
    usual = rng.normal(size=200).round(2)
    return {
        "both_sides": np.r_[usual[:190], -5000, [900] * 9],
        "in_tiers": np.r_[usual[:196], 100, 101, 1e5, 1e9],
        "a_third": np.r_[usual[:135], [-999] * 65],
        "half": np.r_[usual[:100], usual[100:] + 500],
        "few_values": np.r_[rng.integers(0, 3, 199), 700.0],
        "mostly_zero": np.r_[[0] * 180, rng.lognormal(8, 1, 20).round()],
        "long_tail": rng.pareto(0.5, 200),
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_usual_range_agrees_with_the_reference(db, seed):
    columns = awkward_columns(seed)
    db.load("d", pa.table(columns))
    for row in db.sql("FROM attributes"):
        rest = reference.without_wild_values(columns[row["attribute"]])
        assert (row["usual_low"], row["usual_high"]) == (rest.min(), rest.max()), row["attribute"]


@pytest.mark.parametrize("kind", ["tree", "matrix"])
def test_shortlists_stay_exact_among_wild_values_and_gaps(db, kind, monkeypatch):
    data, queries = random_data.mixed(1, 2000), random_data.mixed(2, 40, gaps=0.2, is_query=True)
    for each in data, queries:
        each.columns["x"][::13] = -999
    data.columns["stamp"][7] = 17
    random_data.load(db, "d", data)
    force_shortlist(monkeypatch, kind)
    check_neighbours(db.neighbours("d", random_data.as_table(queries)), data, queries, {}, k=5)

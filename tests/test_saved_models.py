"""A saved model under other options, and after its dataset has changed."""

import numpy as np
import pyarrow as pa
import pytest


def points(unit=1):
    x, y = np.random.default_rng(0).random((2, 300))
    return pa.table({"x": unit * x, "y": unit * y, "side": np.where(x > 0.5, "right", "left")})


@pytest.fixture
def tuned(db):
    db.load("d", points(), label="side")
    db.tune("d", save="m", metric="minkowski", p=3, scale="none", vote="fuzzy", fuzzifier=3, k=3, equal_weights=True)
    return db


def test_a_fence_does_not_outlive_the_distances_that_it_was_drawn_in(tuned):
    assert tuned.classify("d", query={"x": 1.5, "y": 1.5}, model="m")["outlier"] == [True]
    tuned.load("d", points(unit=1000), label="side", replace=True)
    assert tuned.classify("d", query={"x": 500, "y": 300}, model="m")["outlier"] == [False]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"metric": "gower"}, {"metric": "gower", "p": None, "fuzzifier": 3}),
        ({"vote": "dudani"}, {"vote": "dudani", "p": 3, "fuzzifier": 2}),
        ({"metric": "minkowski", "vote": "fuzzy"}, {"p": 3, "fuzzifier": 3}),
    ],
)
def test_overriding_an_option_drops_those_that_went_with_it(tuned, options, expected):
    settings = tuned.classify("d", query={"x": 0.2, "y": 0.2}, model="m", **options).settings
    assert {name: settings[name] for name in expected} == expected

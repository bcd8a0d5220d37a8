"""A learned distance is exact: in each shortlist, the scan, the views and `nearest`, and after an append."""

import numpy as np
import pytest
import random_data
import reference
from conftest import force_shortlist
from learned_reference import Stored
from test_search import check_against

import knndb
from knndb.index import layout

K = 20
DATA, QUERIES = random_data.mixed(1, 2300), random_data.mixed(2, 25, gaps=0.15, is_query=True)
ASKED = random_data.as_table(QUERIES)


def as_typed(query):
    typed = {name: str(query[name]) for name in QUERIES.columns if not reference.is_gap(query[name])}
    return [list(typed), list(typed.values())]


@pytest.fixture(scope="module")
def learned():
    """The model was tuned before the last examples, with their new words, were appended."""
    table = random_data.as_table(DATA)
    with knndb.open(":memory:") as db:
        db.load("d", table[:2050], label="label", ordinal=DATA.levels)
        db.tune("d", metric="learned", k=K, folds=2, save="m")
        before = Stored(db, "m", DATA)
        db.load("d", table[2050:], append=True)
        stored = Stored(db, "m", DATA)
        assert stored.pieces == before.pieces
        yield db, np.array([stored.distances(query) for query in QUERIES.rows()])


@pytest.mark.parametrize("shortlist", ["scan", "tree", "matrix", "direct"])
def test_each_shortlist_finds_the_true_neighbours(learned, shortlist, monkeypatch):
    db, true = learned
    options = {"model": "m", "save": False, "search": "scan" if shortlist == "scan" else "auto"}
    if shortlist != "scan":
        force_shortlist(monkeypatch, shortlist)
    radius = float(np.quantile(true, 0.01))
    check_against(db.neighbours("d", ASKED, **options), true, k=K)
    check_against(db.neighbours("d", ASKED, k=2300, radius=radius, **options), true, radius=radius)


def test_the_curves_of_wide_data_are_the_same_as_rows(learned, monkeypatch):
    db, true = learned
    monkeypatch.setattr(layout, "WIDE", 0)
    check_against(db.neighbours("d", ASKED[:8], model="m", save=False), true[:8], k=K)


def test_the_views_add_up_to_each_distance(learned):
    db, _ = learned
    run = db.classify("d", ASKED, model="m").name
    sums = db.sql(
        """
        SELECT distance, terms, score, parts
        FROM neighbours
        JOIN (
            SELECT run, query, example, sum(weight * local_distance) AS terms,
                sum(contribution) FILTER (attribute = '(score)') AS score
            FROM contributions GROUP BY ALL
        ) USING (run, query, example)
        JOIN (SELECT run, query, example, sum(contribution) AS parts FROM score_parts GROUP BY ALL)
            USING (run, query, example)
        WHERE run = ?
        """,
        [run],
    )
    assert len(sums) >= K * len(ASKED)
    assert sums["terms"] == pytest.approx(sums["distance"])
    assert sums["parts"] == pytest.approx(sums["score"])
    assert db.sql("SELECT max(local_distance) <= 1 + 1e-12 AS ok FROM contributions WHERE attribute <> '(score)'")[0][
        "ok"
    ]


def test_nearest_finds_the_model_s_neighbours(learned):
    db, true = learned
    for query, distances in list(zip(QUERIES.rows(), true, strict=True))[:4]:
        found = db.sql("SELECT 1 AS query, * FROM nearest('d', MAP(?, ?), model := 'm')", as_typed(query))
        check_against(found, [distances], k=K)


def test_a_number_s_curve_rises_from_0_to_1(learned):
    db, _ = learned
    positions = db.sql("FROM model_curves WHERE attribute = 'steps' AND value IS NOT NULL ORDER BY number")["position"]
    assert [positions[0], positions[-1]] == pytest.approx([0, 1])
    assert min(np.diff(positions)) > 0


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "mixed", "scale": "rank", "vdm": True},
        {"metric": "minkowski", "p": 3, "scale": "std", "missing": "skip", "ties": "cut"},
        {"metric": "cosine", "scale": "rank", "weights": "numbers"},
    ],
)
def test_nearest_follows_a_classic_model_through_an_append(db, options):
    table = random_data.as_table(DATA)
    db.load("d", table[:150], label="label", ordinal=DATA.levels)
    db.weights.set("d", "numbers", x=2, colour=0, town=0, grade=0)
    db.tune("d", k=4, vote="majority", folds=2, save="m", **options)
    db.load("d", table[150:200], append=True)
    for query in QUERIES.rows()[:3]:
        found = db.sql("FROM nearest('d', MAP(?, ?), model := 'm')", as_typed(query))
        expected = db.neighbours("d", query=dict(zip(*as_typed(query), strict=True)), model="m", save=False)
        assert found["example"] == expected["example"]
        assert found["distance"] == pytest.approx(expected["distance"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model := 'other'", "No model other"),
        ("model := 'm', metric := 'heom'", "its own metric"),
        ("metric := 'learned'", "needs a model"),
    ],
)
def test_nearest_names_a_mistake(learned, arguments, message):
    with pytest.raises(knndb.KnnError, match=message):
        learned[0].sql(f"FROM nearest('d', MAP {{'x': '1'}}, {arguments})")

"""Every shortlist, and the scan, finds the neighbours that the reference does."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
import random_data
import reference
from conftest import force_shortlist

import knndb
from knndb.search import in_memory
from knndb.search.batch import QueryBatch
from knndb.search.shortlists.scan import ScanShortlist

WEIGHTS = {"x": 2.5, "constant": 0, "colour": 0.5, "town": 0.25, "grade": 0}
DISTANCES = [
    {},
    {"weights": WEIGHTS},
    *({"metric": metric} for metric in ("gower", "hamming", "manhattan", "euclidean", "chebyshev", "heom", "hvdm")),
    {"metric": "minkowski", "p": 3, "scale": "std"},
    {"metric": "minkowski", "p": 0.5, "scale": "range", "weights": WEIGHTS},
    {"metric": "euclidean", "scale": "rank", "missing": "skip", "weights": WEIGHTS},
    {"metric": "chebyshev", "scale": "range", "missing": "skip", "weights": WEIGHTS},
    {"metric": "hamming", "average": True, "weights": WEIGHTS},
    {"metric": "hamming", "missing": "skip"},
    {"vdm": True},
    {"metric": "heom", "vdm": True, "smoothing": 2, "average": True, "weights": WEIGHTS},
    {"metric": "gower", "vdm": True, "scale": "std"},
]


def name_of(options):
    return " ".join(option if isinstance(value, dict | bool) else str(value) for option, value in options.items())


def with_weight_set(db, name, options):
    if "weights" in options:
        db.weights.set(name, "w", options["weights"], replace=True)
        return {**options, "weights": "w"}
    return options


def check_neighbours(found, data, queries, distance, k=None, radius=None, eligible=None):
    true = []
    for query in queries.rows():
        distances = reference.distances(data, query, **distance)
        true.append(distances if eligible is None else np.where(eligible(query), distances, np.nan))
    check_against(found, true, k, radius)


def check_against(found, true_distances, k=None, radius=None):
    """`true_distances` has a row for each query, with its distance to each example."""
    queries, examples = (np.array(found[column], int) - 1 for column in ("query", "example"))
    ranks, distances = np.array(found["rank"], int), np.array(found["distance"], float)
    for number, true in enumerate(true_distances):
        is_own = queries == number
        expected, got = reference.neighbours(true, k, radius), examples[is_own]
        if k is None or len(expected) <= k + 200:
            assert sorted(got) == sorted(expected), number
        else:
            assert len(set(got)) == len(got) == k + 200
            assert set(got) <= set(expected)
        allowed_error = np.where(true[got] > 0, np.maximum(1e-9 * true[got], 1e-14), 0)
        assert (np.abs(distances[is_own] - true[got]) <= allowed_error).all(), number
        nearer = np.searchsorted(np.sort(true), true[got] * (1 - 1e-9))
        assert ranks[is_own].tolist() == (1 + nearer).tolist(), number


@pytest.fixture(scope="module", params=[0, 0.05], ids=["whole", "gaps"])
def mixed(request):
    data, queries = (
        random_data.mixed(1, 2500, request.param),
        random_data.mixed(2, 40, 3 * request.param, is_query=True),
    )
    with knndb.open(":memory:") as db:
        random_data.load(db, "d", data)
        yield db, data, queries


@pytest.mark.thorough
@pytest.mark.parametrize("distance", DISTANCES, ids=name_of)
def test_every_shortlist_agrees_with_the_scan_and_the_reference(mixed, distance, monkeypatch):
    db, data, queries = mixed
    options = {**with_weight_set(db, "d", distance), "save": False}
    scanned = db.neighbours("d", random_data.as_table(queries), k=6, search="scan", **options)
    check_neighbours(scanned, data, queries, distance, k=6)
    radius = float(np.median(scanned["distance"]))
    for kind in "tree", "matrix":
        force_shortlist(monkeypatch, kind)
        assert list(db.neighbours("d", random_data.as_table(queries), k=6, **options)) == list(scanned)
        check_neighbours(
            db.neighbours("d", random_data.as_table(queries), radius=radius, **options),
            data,
            queries,
            distance,
            radius=radius,
        )
    force_shortlist(monkeypatch, "direct")
    assert list(db.neighbours("d", random_data.as_table(queries), k=6, **options)) == list(scanned)


@pytest.mark.parametrize("kind", ["tree", "matrix"])
@pytest.mark.parametrize(
    "where", ["example.town = query.town", "example.stamp < query.stamp - 25 AND example.grade >= 'MID'"]
)
def test_a_filter_applies_before_the_top_k(mixed, kind, where, monkeypatch):
    db, data, queries = mixed
    force_shortlist(monkeypatch, kind)
    columns = data.columns

    def eligible(query):
        if "town" in where:
            return (columns["town"] == query["town"]) & (query["town"] is not None)
        return (columns["stamp"] < query["stamp"] - 25) & ((columns["grade"] == "mid") | (columns["grade"] == "high"))

    found = db.neighbours("d", random_data.as_table(queries), k=4, where=where, metric="heom", save=False)
    check_neighbours(found, data, queries, {"metric": "heom"}, k=4, eligible=eligible)


@pytest.mark.parametrize(
    ("where", "is_join"),
    [
        ("example.town = query.town", True),
        ("example.x > 0.1 and QUERY.town=EXAMPLE.town", True),
        ("example.town = query.town OR example.x > 0.5", False),
        ("example.side = query.side", False),
    ],
)
def test_a_match_that_few_examples_meet_is_a_join(db, where, is_join, monkeypatch):
    rng = np.random.default_rng(0)
    numbers = rng.integers(0, 200, 20_000)
    table = pa.table({"x": rng.random(20_000), "town": [f"town {each}" for each in numbers], "side": numbers % 2})
    db.load("d", table, keep=["town", "side"])
    used, neighbours = set(), QueryBatch.neighbours
    monkeypatch.setattr(QueryBatch, "neighbours", lambda batch: used.add(type(batch._shortlist)) or neighbours(batch))
    found = db.neighbours("d", table[:400], k=1, where=where, save=False)
    assert (ScanShortlist in used) == is_join
    assert np.array_equal(np.array(found["distance"]) == 0, (table["x"].to_numpy()[:400] > 0.1) | ("0.1" not in where))


@pytest.mark.parametrize("kind", ["tree", "matrix", "direct"])
def test_radius_and_k_together(mixed, kind, monkeypatch):
    db, data, queries = mixed
    force_shortlist(monkeypatch, kind)
    found = db.neighbours("d", random_data.as_table(queries), k=3, radius=0.9, metric="heom", save=False)
    check_neighbours(found, data, queries, {"metric": "heom"}, k=3, radius=0.9)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("width", "gaps", "offset", "distance"),
    [
        (5, 0, 0, {"metric": "cosine", "weights": {"n0": 3, "n1": 0}}),
        (20, 0, 1e9, {"metric": "euclidean"}),
        (300, 0, 0, {"metric": "euclidean"}),
        (300, 0, 0, {"metric": "cosine"}),
        (140, 0, 1e6, {"weights": {"n0": 30, "n1": 0}}),
        (140, 0.01, 0, {"metric": "heom"}),
        (140, 0.01, 0, {"metric": "manhattan"}),
        (140, 0.01, 0, {"metric": "gower"}),
        (140, 0, 0, {"metric": "hamming"}),
        (140, 0, 0, {"metric": "chebyshev", "scale": "rank"}),
    ],
)
def test_numeric_and_wide_data(db, width, gaps, offset, distance, monkeypatch):
    data, queries = (random_data.numeric(1, 2000, width, gaps, offset), random_data.numeric(2, 10, width, gaps, offset))
    for column, asked in zip(data.columns.values(), queries.columns.values(), strict=True):
        column[0], asked[0], asked[1] = offset, offset, column[500]
    random_data.load(db, "d", data)
    options = {**with_weight_set(db, "d", distance), "save": False, "k": 4}
    scanned = db.neighbours("d", random_data.as_table(queries), search="scan", **options)
    check_neighbours(scanned, data, queries, distance, k=4)
    for kind in ["matrix", "tree"] if width < 100 else ["matrix"]:
        force_shortlist(monkeypatch, kind)
        assert list(db.neighbours("d", random_data.as_table(queries), **options)) == list(scanned)


def awkward_numbers(kind, rng, size):
    shape = size, 3
    return {
        "grid": lambda: rng.integers(0, 4, shape) / 10,
        "far from 0": lambda: 1e9 + rng.integers(0, 50, shape) / 1000,
        "tiny": lambda: rng.random(shape) * 1e-170,
        "one huge": lambda: np.where(np.arange(size)[:, None] == 3, 9e99, rng.random(shape) / 1000),
        "two clouds": lambda: rng.integers(0, 2, (size, 1)) * 1e12 + rng.integers(0, 30, shape) / 7,
    }[kind]()


@pytest.mark.thorough
@pytest.mark.parametrize("numbers", ["grid", "far from 0", "tiny", "one huge", "two clouds"])
def test_the_shortlists_in_memory_keep_every_tie_among_awkward_numbers(db, numbers):
    rng = np.random.default_rng(0)
    examples, queries = (
        pa.table(dict(zip("abc", awkward_numbers(numbers, rng, size).T, strict=True))) for size in (900, 12)
    )
    db.load("d", examples, numeric=list("abc"))
    for distance in {"metric": "euclidean"}, {"metric": "chebyshev"}, {"scale": "rank"}, {}:
        scanned = db.neighbours("d", queries, k=7, search="scan", save=False, **distance)
        for kind in "k-d tree", "direct":
            with pytest.MonkeyPatch.context() as patch:
                force_shortlist(patch, kind)
                found = db.neighbours("d", queries, k=7, save=False, **distance)
            assert list(found) == list(scanned), (distance, kind)


def test_repeated_searches_come_to_use_what_is_prepared_and_see_appends(db, monkeypatch):
    used, neighbours = [], QueryBatch.neighbours
    monkeypatch.setattr(QueryBatch, "neighbours", lambda batch: used.append(batch._shortlist) or neighbours(batch))
    rng = np.random.default_rng(0)
    examples = pa.table({"x": rng.random(6000), "y": rng.random(6000), "colour": rng.choice(["red", "blue"], 6000)})
    db.load("mixed", examples)
    db.load("numbers", examples.drop_columns("colour"))
    query = {"x": 0.5, "y": 0.5}
    for name, asked, expected in ("mixed", query | {"colour": "red"}, "Direct"), ("numbers", query, "KdTree"):
        answers = [list(db.neighbours(name, query=asked, save=False)) for _ in range(25)]
        assert type(used[-1]).__name__ == f"{expected}Shortlist"
        assert all(answer == answers[0] for answer in answers)
        db.load(name, [asked], append=True)
        assert db.neighbours(name, query=asked, k=1)["distance"] == [0]


@pytest.mark.thorough
def test_the_index_compares_a_small_share_of_the_pairs(db, monkeypatch):
    data, queries = random_data.numeric(1, 30_000, 4), random_data.numeric(2, 300, 4)
    random_data.load(db, "d", data)
    reached, ranked = [], QueryBatch._ranked

    def counting(batch, sources, are_trimmed):
        reached.append(batch._session.fetch("search/reached")["examples"][0].as_py())
        return ranked(batch, sources, are_trimmed)

    monkeypatch.setattr(QueryBatch, "_ranked", counting)
    monkeypatch.setattr(in_memory, "suits_kd_tree", lambda *_: False)
    found = db.neighbours("d", random_data.as_table(queries), save=False)
    check_neighbours(found, data, queries, {}, k=5)
    assert 0 < sum(reached) < 0.03 * 30_000 * 300


def test_the_index_stays_exact_as_examples_come_and_go(db, monkeypatch):
    data, queries = random_data.mixed(3, 3000, is_query=True), random_data.mixed(4, 30, is_query=True)
    data.columns["colour"][:2500][data.columns["colour"][:2500] == "teal"] = "red"
    table = random_data.as_table(data)
    db.load("d", table[:2500], label="label", ordinal=data.levels, range=data.ranges)
    leaves = db.sql("SELECT example, leaf FROM _knndb_index.points_1 ORDER BY example").to_arrow()
    db.load("d", table[2500:], append=True)
    assert db.sql("SELECT example, leaf FROM _knndb_index.points_1 ORDER BY example").to_arrow()[:2500] == leaves
    db.examples.remove("d", range(2901, 3001))
    rest = reference.Data(
        {name: it[:2900] for name, it in data.columns.items()}, data.labels[:2900], data.levels, data.ranges
    )
    force_shortlist(monkeypatch, "tree")
    check_neighbours(db.neighbours("d", random_data.as_table(queries)), rest, queries, {}, k=5)


@pytest.mark.thorough
@pytest.mark.parametrize("kind", ["tree", "matrix", "direct", "k-d tree"])
def test_ties_are_cut_by_a_draw_that_favours_no_class(db, kind, monkeypatch):
    db.load("d", pa.table({"x": [0.0] * 2000 + [5.0] * 50, "label": ["a"] * 1000 + ["b"] * 1050}), label="label")
    db.examples.remove("d", db.neighbours("d", query={"x": 1}, k=30, ties="cut")["example"])
    scanned = [
        db.neighbours("d", query={"x": 1}, k=5, ties=ties, search="scan", metric="heom") for ties in ("all", "cut")
    ]
    force_shortlist(monkeypatch, kind)
    for ties, expected in zip(("all", "cut"), scanned, strict=True):
        assert list(db.neighbours("d", query={"x": 1}, k=5, ties=ties, metric="heom")) == list(expected)
    assert [len(each) for each in scanned] == [205, 5]
    assert 80 < Counter(scanned[0]["label"])["a"] < 125


def test_a_search_is_not_misled_by_what_an_earlier_one_left_in_memory(db, monkeypatch):
    data, queries = random_data.numeric(1, 1500, 16), random_data.numeric(2, 10, 16)
    random_data.load(db, "d", data)
    force_shortlist(monkeypatch, "matrix")
    for distance in (
        {"metric": "manhattan", "scale": "range"},
        {},
        {"metric": "heom"},
        {"metric": "heom", "average": True},
    ):
        for wanted in {"k": 5}, {"radius": 0.08}:
            found = db.neighbours("d", random_data.as_table(queries), save=False, **distance, **wanted)
            check_neighbours(found, data, queries, distance, **wanted)


def test_progress_counts_batches():
    calls = []
    with knndb.open(":memory:", threads=2, progress=lambda *call: calls.append(call)) as db:
        random_data.load(db, "d", random_data.numeric(1, 1000, 3))
        db.classify("d", random_data.as_table(random_data.numeric(2, 1000, 3)))
    assert calls == [("Searching", done, 2) for done in range(3)]

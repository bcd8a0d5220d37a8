"""The codes of words have no order, so no shortlist may prune by how far apart they are."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from conftest import force_shortlist

import knndb

WORDS = ["".join(letters) for letters in itertools.product("abcd", repeat=3)]


def points(seed, size):
    rng = np.random.default_rng(seed)
    return pa.table({"x": rng.random(size), "y": rng.random(size), "word": rng.choice(WORDS, size)})


@pytest.fixture(scope="module", params=["edit", "table"])
def worded(request):
    """Many words are nearer to each other than a mismatch, and than their codes are."""
    near = [{"a": a, "b": b, "distance": 0.01} for a, b in itertools.combinations(WORDS, 2) if a[1:] == b[1:]]
    with knndb.open(":memory:") as db:
        db.load("d", points(1, 4000))
        db.attributes.set("d", "word", distance=request.param, table=near if request.param == "table" else None)
        db.weights.set("d", "light", word=0.05)
        yield db


@pytest.mark.parametrize("kind", ["tree", "matrix"])
@pytest.mark.parametrize("reach", [{"k": 8}, {"radius": 0.06}], ids=str)
@pytest.mark.parametrize(
    "distance", [{}, {"metric": "heom"}, {"weights": "light"}, {"metric": "heom", "weights": "light"}], ids=str
)
def test_a_shortlist_keeps_the_neighbours_whose_words_differ(worded, distance, reach, kind, monkeypatch):
    queries, options = points(2, 60), {**distance, **reach, "save": False}
    scanned = worded.neighbours("d", queries, search="scan", **options)
    force_shortlist(monkeypatch, kind)
    assert list(worded.neighbours("d", queries, **options)) == list(scanned)
    assert 0 < len(scanned) < 60 * 4000 / 10

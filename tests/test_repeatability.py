"""Stored figures are the same to the last bit, whatever the order of the rows or the threads."""

import numpy as np
import pyarrow as pa
import pytest
import random_data

import knndb
from knndb.search import finder

pytestmark = pytest.mark.thorough

VIEWS = ("neighbours", "votes", "predictions", "contributions")


def with_ids(data):
    table = random_data.as_table(data)
    return table.append_column("id", pa.array(np.arange(len(table))))


def shuffled(table):
    return table.take(np.random.default_rng(0).permutation(len(table))).select(table.column_names[::-1])


def test_neighbours_do_not_depend_on_order_batch_or_threads():
    table, queries = with_ids(random_data.mixed(5, 3000)), with_ids(random_data.mixed(6, 600, is_query=True))
    answers = []
    for examples, asked, threads in (table, queries, 2), (shuffled(table), queries, 1), (table, queries[:7], 1):
        with knndb.open(":memory:", threads=threads) as db:
            db.load("d", examples, label="label")
            answers.append(
                [
                    list(db.neighbours("d", asked, ties="cut", metric=metric, scale="std"))
                    for metric in ("hamming", "mixed")
                ]
            )
    assert answers[0] == answers[1]
    assert [each[:35] for each in answers[0]] == answers[2]


@pytest.mark.parametrize("metric", ["cosine", "gower"])
def test_wide_distances_do_not_depend_on_how_threads_divide_their_terms(metric):
    gaps = 0.01 * (metric == "gower")
    table, queries = with_ids(random_data.numeric(1, 1500, 300, gaps)), with_ids(random_data.numeric(2, 10, 300, gaps))
    distances = []
    for examples, threads in (table, 1), (shuffled(table), 4):
        with knndb.open(":memory:", threads=threads) as db:
            db.load("d", examples, label="label")
            found = db.neighbours("d", queries, radius=10, metric=metric, search="scan", save=False).to_arrow()
            distances.append(found.sort_by([("query", "ascending"), ("example", "ascending")])["distance"].to_numpy())
    assert len(distances[0]) == 15_000
    np.testing.assert_array_equal(*distances)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("classify", {"vote": "inverse", "metric": "cosine"}),
        ("classify", {"balance": True}),
        ("classify", {"vote": "fuzzy", "memberships": "keller"}),
        ("regress", {}),
        ("regress", {"vote": "dudani"}),
    ],
)
def test_votes_and_shares_do_not_depend_on_the_order_of_their_terms(task, options, monkeypatch):
    table, queries = with_ids(random_data.numeric(1, 1000, 9)), with_ids(random_data.numeric(2, 100, 9))
    label, left_out = ("label", "n0") if task == "classify" else ("n0", "label")
    find, rng, stored = finder.find, np.random.default_rng(1), []

    def find_in_any_order(*arguments):
        found = find(*arguments)
        return found.take(rng.permutation(len(found)))

    monkeypatch.setattr(finder, "find", find_in_any_order)
    for examples, threads, search in (table, 1, "scan"), (shuffled(table), 4, "auto"):
        with knndb.open(":memory:", threads=threads) as db:
            db.load("d", examples, label=label, ignore=left_out)
            getattr(db, task)("d", queries, k=25, search=search, run="r", **options)
            stored.append({view: db.sql(f"FROM {view} ORDER BY ALL").to_arrow() for view in VIEWS})
    assert [view for view in VIEWS if not stored[0][view].equals(stored[1][view])] == []

"""Lists of numbers are embeddings in every source. Other nested values matter only if their column is used."""

import json
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import write
from sheets import cells_of

import knndb


def test_embeddings_and_arrays(db):
    vectors = np.array([[1, 0, 0], [0, 1, 0], [3, 3, 0]], np.float32)
    pq.write_table(pa.table({"v": list(vectors), "kind": list("abc")}), "in.parquet")
    db.load("d", "in.parquet", label="kind")
    found = db.neighbours("d", pd.DataFrame({"v": [[1.0, 1.0, 0.0]]}), metric="cosine")
    assert (found["label"], found["distance"]) == (list("cab"), pytest.approx([0, 1 - 0.5**0.5, 1 - 0.5**0.5]))
    np.savez("in.npz", x=vectors, y=[7, 8, 9])
    np.save("q.npy", vectors[1:])
    db.load("e", "in.npz", label="y")
    assert db.classify("e", "q.npy", k=1)["prediction"] == ["8", "9"]


@pytest.mark.parametrize("vector", [list, np.array, json.dumps])
def test_lists_in_text_read_as_from_parquet(db, vector):
    frame = pd.DataFrame({"emb": [vector([1.0, 0.0]), None, vector([-2e-7, 1.5])], "c": list("abc")})
    frame.to_csv("in.csv", index=False)
    db.load("d", "in.csv", label="c")
    found = db.datasets.export("d")
    assert (found["emb_0"], found["emb_1"]) == ([1, None, -2e-7], [0, None, 1.5])
    assert db.classify("d", query={"emb": "[1,0]"}, k=1)["prediction"] == ["a"]


def test_numpy_wraps_a_long_list_and_shortens_a_longer_one(db):
    pd.DataFrame({"v": [np.arange(50.0)], "x": [1]}).to_csv("long.csv", index=False)
    assert cells_of("long.csv")["v_49"] == [49]
    pd.DataFrame({"v": [np.arange(2000.0)], "x": [1]}).to_csv("longer.csv", index=False)
    with pytest.raises(knndb.KnnError, match="shortened"):
        db.load("d", "longer.csv")


def test_lists_stay_text_when_their_column_is_named(db):
    source = write("in.csv", 'band,c\n"[0,10]",a\n"[10,20]",b\n')
    db.load("d", source, label="c", nominal=["band"])
    assert db.classify("d", source, k=1)["prediction"] == ["a", "b"]


@pytest.mark.parametrize(("odd", "cause"), [("[1]", "has 1 numbers"), ("[1 x]", "not a list")])
def test_an_odd_list_is_named(db, odd, cause):
    with pytest.raises(knndb.KnnError, match=f"row 4 .*{cause}.*--nominal"):
        db.load("d", write("in.csv", f"v,c\n[1 2],a\n[3 4],b\n{odd},c\n"))


def test_an_embedding_can_be_ignored_by_its_name(db):
    db.load("d", pa.table({"x": [1, 2], "v": [[1, 2], [3, 4]]}), ignore=["v"])
    assert db.neighbours("d", pa.table({"x": [2], "v": [[0, 0]]}), k=1)["distance"] == [0]


@pytest.mark.parametrize("source", ["records", "pandas", "parquet"])
@pytest.mark.parametrize(
    "values",
    [[{"a": 1}, {"a": 2}], [["u"], ["v"]], [[1], [1, 2]], [[[1]], [[2]]], [b"\xff", b"\xfe"], [b"\0", b"\1"]],
    ids=str,
)
def test_an_unreadable_column_is_an_error_only_if_it_is_used(db, source, values):
    frame = pd.DataFrame({"x": [1, 9], "odd": values, "c": ["a", "b"]})
    frame.to_parquet("in.parquet")
    table = {"records": frame.to_dict("records"), "pandas": frame, "parquet": "in.parquet"}[source]
    with pytest.raises(knndb.KnnError, match=r"'odd'.*--ignore"):
        db.load("d", table, label="c")
    db.load("d", table, label="c", ignore=["odd"])
    db.load("e", frame[["x", "c"]], label="c")
    assert db.classify("d", table, k=1)["prediction"] == db.classify("e", table, k=1)["prediction"] == ["a", "b"]


def test_a_uuid_is_text():
    key = uuid.UUID(int=7)
    pq.write_table(pa.table({"key": pa.array([key.bytes, None], pa.uuid())}), "in.parquet")
    for source in "in.parquet", pd.DataFrame({"key": [key, None]}), [{"key": key}, {}]:
        assert cells_of(source) == {"key": [str(key), None]}

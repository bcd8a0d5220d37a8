"""In every source, lists of numbers are embeddings and lists of text are tags. Other nested values are unreadable."""

import json
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import write
from sheets import cells, cells_of, sheet_of
from test_batches import batches

import knndb
from knndb.staging.heading import Heading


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
    assert found["emb"] == [[1, 0], None, [-2e-7, 1.5]]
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
    [[{"a": 1}, {"a": 2}], [[{"u": 1}], [{"u": 2}]], [[1], [1, 2]], [[[1]], [[2]]], [b"\xff", b"\xfe"], [b"\0", b"\1"]],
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


TAGS = [[], None, [], ["Comedy", "Crime, true"], ["é", None, 'a "b"\\\n'], [None], ["7"]]
SPELLED_TAGS = ["[]", None, "[]", '["Comedy","Crime, true"]', r'["é","a \"b\"\\\n"]', "[]", '["7"]']
IDS = [[], None, [3, 17], [2**60 + 1, None]]
SPELLED_IDS = ["[]", None, "[3,17]", "[1152921504606846977]"]


def records_of(values):
    return [{"v": value} for value in values]


def parquet_of(values):
    pq.write_table(pa.table({"v": values}), "in.parquet")
    return "in.parquet"


SOURCES = {
    "arrow": lambda values: pa.table({"v": values}),
    "pandas": lambda values: pd.DataFrame({"v": values}),
    "polars": lambda values: pl.from_arrow(pa.table({"v": values})),
    "parquet": parquet_of,
    "records": records_of,
    "json": lambda values: write("in.json", json.dumps(records_of(values))),
    "jsonl": lambda values: write("in.jsonl", "\n".join(map(json.dumps, records_of(values)))),
}


def heading_of(sheets):
    heading = Heading()
    for sheet in sheets:
        heading.add(sheet)
    return heading.sheet()


@pytest.mark.parametrize("rows", [1, 3, 100])
@pytest.mark.parametrize("source", SOURCES)
def test_lists_of_text_are_spelled_as_json(source, rows):
    sheets = list(batches(SOURCES[source](TAGS), rows))
    assert [cell for sheet in sheets for cell in cells(sheet)["v"]] == SPELLED_TAGS
    heading = heading_of(sheets)
    assert (heading.tag_lists, heading.vectors, heading.unreadable) == ({"v"}, {}, {})


@pytest.mark.parametrize("source", SOURCES)
def test_named_lists_of_numbers_are_spelled_as_json(source):
    sheet = sheet_of(SOURCES[source](IDS), ["V"])
    assert cells(sheet) == {"v": SPELLED_IDS}
    assert not (sheet.tag_lists or sheet.vectors or sheet.unreadable)


@pytest.mark.parametrize("rows", [1, 100])
@pytest.mark.parametrize("source", SOURCES)
def test_a_spread_column_is_known_by_its_name_and_length(source, rows):
    heading = heading_of(batches(SOURCES[source]([None, [1, 2], [None, None], [3.5, 4]]), rows))
    assert (heading.names, heading.vectors, heading.tag_lists) == (["v_0", "v_1"], {"v": 2}, set())


@pytest.mark.parametrize(
    ("value", "spelled"),
    [
        (("b", "a"), '["b","a"]'),
        (set("dcba"), '["a","b","c","d"]'),
        (frozenset([3, 17]), '["17","3"]'),
        (np.array(["b", "a"]), '["b","a"]'),
        (["a", 1, float("nan")], '["a","1"]'),
    ],
    ids=["tuple", "set", "set of numbers", "array", "mixed"],
)
def test_other_collections_of_tags(value, spelled):
    for source in {"v": value}, pd.DataFrame({"v": [value]}):
        sheet = sheet_of(source)
        assert (cells(sheet), sheet.tag_lists) == ({"v": [spelled]}, {"v"})


def test_lists_of_categories_are_tags():
    frame = pl.DataFrame({"v": [["a", "b"], None, ["b"]]}, schema={"v": pl.List(pl.Categorical)})
    assert cells_of(frame) == {"v": ['["a","b"]', None, '["b"]']}


def test_a_named_list_may_be_empty_or_hold_fractions():
    query = {"v": [], "w": [1.0, 0.25, float("nan"), float("-inf")]}
    assert cells_of(query, ["v", "w"]) == {"v": ["[]"], "w": ["[1,0.25,-Infinity]"]}


def test_a_list_too_long_to_spell_can_still_be_ignored(db):
    table = pa.table({"x": [1], "v": [np.arange(9000) / 7]})
    assert "longer than the limit" in sheet_of(table, ["v"]).unreadable["v"]
    db.load("d", table, ignore=["v"])


@pytest.mark.parametrize(
    ("items", "expected", "is_noted"),
    [(["1", "-0.5e-3"], [], True), (["1", "0.5"], ["v"], False), (["3", "17"], [], False), (["3.1", "a"], [], False)],
)
def test_a_vector_in_quotes_is_pointed_out(items, expected, is_noted):
    sheet = sheet_of(write("in.json", json.dumps(records_of([[], items]))), expected)
    assert sheet.tag_lists == {"v"}
    assert any("without quotes" in note for note in sheet.notes) == is_noted

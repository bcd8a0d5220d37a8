"""JSON in the layouts of pandas and of web services."""

import json

import pandas as pd
import pytest
from conftest import write
from sheets import cells, cells_of, sheet_of

import knndb

FRAME = pd.DataFrame({"x": [1.5, None, 3.5], "c": ["a", "b", "a"]})
CELLS = {"x": ["1.5", None, "3.5"], "c": ["a", "b", "a"]}
RECORDS = json.loads(FRAME.to_json(orient="records"))


def saved(document):
    return write("in.json", json.dumps(document))


@pytest.mark.parametrize("orient", [None, "index", "split", "table", "records"])
def test_pandas_layouts(orient):
    sheet = sheet_of(write("in.json", FRAME.to_json(orient=orient)))
    assert (cells(sheet), sheet.notes) == (CELLS, [])


@pytest.mark.parametrize("orient", [None, "index", "split", "table"])
def test_an_index_of_names_gives_the_ids(db, orient):
    db.load("d", write("in.json", FRAME.set_axis(["p", "q", "r"]).to_json(orient=orient)), label="c")
    assert db.neighbours("d", query={"x": 3.5}, k=1, metric="gower")["example"] == ["r"]


def test_columns_are_assumed_with_a_note_where_rows_would_fit_too():
    sheet = sheet_of(saved({"x": {"p": 1}, "y": {"p": 2}}))
    assert cells(sheet) == {"": ["p"], "x": ["1"], "y": ["2"]}
    assert "--label" in sheet.notes[0]


def test_bare_lists_are_unnamed_columns():
    sheet = sheet_of(write("in.json", FRAME.to_json(orient="values")))
    assert (list(cells(sheet).values()), sheet.unnamed) == (list(CELLS.values()), True)


def test_a_table_schema_gives_the_levels():
    frame = pd.DataFrame({"size": pd.Categorical(["L", "S"], ["S", "M", "L"], ordered=True)})
    assert sheet_of(write("in.json", frame.to_json(orient="table"))).levels == {"size": ["S", "M", "L"]}


@pytest.mark.parametrize(
    "document", [{"data": RECORDS}, {"result": {"rows": RECORDS}}, {"x": [1.5, None, 3.5], "c": CELLS["c"]}]
)
def test_rows_under_a_key_and_lists_of_values(document):
    sheet = sheet_of(saved(document))
    assert (cells(sheet), sheet.notes) == (CELLS, [])


def test_what_stands_beside_the_rows_is_named():
    sheet = sheet_of(saved({"count": 3, "data": RECORDS}))
    assert cells(sheet) == CELLS
    assert "'count'" in sheet.notes[0]


def test_several_tables_need_a_choice():
    source = saved({"train": RECORDS, "test": RECORDS[:1]})
    with pytest.raises(knndb.KnnError, match="--table"):
        sheet_of(source)
    assert cells_of(source, table="train") == CELLS


def test_one_object_can_still_be_one_query():
    assert cells_of(saved({"v": [1, 2]}), ["v_0", "v_1"]) == {"v_0": [1], "v_1": [2]}
    assert cells_of(saved({"x": 1, "tags": [{"a": 1}]}), ["x"]) == {"x": ["1"], "tags": [None]}

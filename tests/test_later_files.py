"""A later file is read in the light of what the dataset holds."""

import pytest
from conftest import write

import knndb
from knndb import readers
from knndb.columns.column import Columns
from knndb.columns.rows import read_queries
from knndb.columns.schema import Attribute, Conventions, Schema
from knndb.columns.words import Words
from knndb.options.sources import ReadOptions


def table(values):
    return [{"x": at, "v": value, "y": value} for at, value in enumerate(values)]


@pytest.mark.parametrize("kind", ["nominal", "ordinal"])
@pytest.mark.parametrize(
    ("stored", "later"),
    [
        (["0", "1"], ["0.0", "1.0"]),
        (["0", "-1"], ["-0.000000e+00", "-1,0"]),
        (["2.0", "3.0"], ["2", "+3"]),
        (["02134", "10001"], ["2134", "10001.0"]),
        (["FALSE", "TRUE"], ["0", "1"]),
        (["FALSE", "TRUE"], ["No", "yes"]),
        (["0", "1"], [False, True]),
        (["no", "yes", "unknown"], ["F", "T", "unknown"]),
    ],
)
def test_a_new_spelling_of_a_stored_number_or_truth_value_is_that_value(db, stored, later, kind):
    db.load("d", table(stored), label="y", **{kind: {"v": stored}})
    found = db.classify("d", table(later), k=1)
    assert (found["nearest"], found["actual"], found.notes) == ([0] * len(stored), stored, [])
    assert db.evaluate("d", table(later), k=1).accuracy == 1
    db.load("d", table(later), append=True, again=True)
    assert db.datasets.export("d")["v"] == db.datasets.export("d")["y"] == stored * 2
    assert db.examples.relabel("d", {1: later[1]})["after"] == [stored[1]]


@pytest.mark.parametrize(
    ("stored", "later"),
    [
        (["01", "1", "1.0"], "001"),
        (["1", "2"], "1,000"),
        (["1", "2", "3"], "yes"),
        (["1.5", "2"], "1.50"),
        (["F", "M"], "0"),
        (["NO", "SE", "DK"], "false"),
        (["12345678901234567890", "2"], "12345678901234567891"),
    ],
)
def test_other_spellings_stay_apart(db, stored, later):
    db.load("d", table(stored), label="y", nominal="v")
    db.load("d", table([later]), append=True)
    assert db.datasets.export("d")["v"] == db.datasets.export("d")["y"] == [*stored, later]


def test_truth_values_are_numbers_only_for_a_column_of_zeros_and_ones(db):
    db.load("d", [{"flag": 0, "n": 0}, {"flag": 1, "n": 5}])
    found = db.neighbours("d", [{"flag": True, "n": 5}, {"flag": "FALSE", "n": 0}], k=1)
    assert (found["example"], found["distance"]) == (["2", "1"], [0, 0])
    with pytest.raises(knndb.KnnError, match="'true' in column 'n' is not a number"):
        db.neighbours("d", query={"n": True})


@pytest.mark.parametrize("gap", ["", "?"])
@pytest.mark.parametrize(("value", "kind"), [("late", "nominal"), ("2024-01-31", "date"), (7, "numeric")])
def test_a_column_that_was_empty_takes_the_type_of_its_first_values(db, gap, value, kind):
    db.load("d", write("in.csv", f"x,note,c\n1,{gap},a\n9,{gap},b\n"), label="c")
    found = db.classify("d", query={"x": 8, "note": value}, k=1, run="early")
    assert (found["prediction"], found.notes) == (["b"], [])
    db.load("d", [{"x": 3, "note": "NA", "c": "a"}], append=True)
    report = db.load("d", [{"x": 5, "note": value, "c": "a"}], append=True)
    assert (report[1]["type"], report[1]["role"]) == (kind, "kept")
    assert db.datasets.export("d")["note"] == [None, None, None, value]
    assert db.neighbours("d", query={"x": 8}, where=f"example.note = '{value}'")["example"] == ["4"]
    assert db.explain("early", 1).prediction == "b"


@pytest.mark.parametrize("name", ["n", "grade", "seen"])
def test_a_stray_in_a_kept_column_refuses_an_example_but_not_a_query(db, name):
    row = {"x": 1, "n": 2, "grade": "low", "seen": "2024-01-31"}
    db.load("d", [row], keep=["n", "grade", "seen"], ordinal={"grade": "low,high"})
    found = db.neighbours("d", query=row | {name: "soon"})
    assert found["distance"] == [0]
    assert f"'soon' in column '{name}'" in found.notes[0]
    with pytest.raises(knndb.KnnError, match="'soon'"):
        db.load("d", [row | {name: "soon"}], append=True)


def test_an_empty_row_among_queries_with_ids_is_dropped(db):
    db.load("d", table(["a", "b"]), label="y")
    queries = [{"id": "p", "x": 0, "v": "a"}, {"id": None, "x": None, "v": None}, {"id": "q", "x": 1, "v": "b"}]
    assert db.classify("d", queries, k=1)["query"] == ["p", "q"]
    with pytest.raises(knndb.KnnError, match="row 4 has no id"):
        db.classify("d", [*queries, {"x": 1}])


@pytest.mark.parametrize(("gap", "names"), [(",", ["1", "2", "3"]), ("", ["1", "3"])])
def test_queries_without_ids_keep_their_places(gap, names):
    sheet = readers.read(write("q.csv", f"x,z\n1,1\n{gap}\n9,9\n"), ReadOptions(), as_queries=True)
    schema = Schema((Attribute("x", "numeric"),), Conventions(columns=("x",)))
    assert read_queries(Columns(sheet, ReadOptions()), schema, Words(), typed_in=False).names().to_pylist() == names

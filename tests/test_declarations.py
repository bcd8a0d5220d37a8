"""What a source declares about its columns holds."""

import pytest

import knndb
from knndb import readers
from knndb.columns.words import text_array
from knndb.readers import Sheet


@pytest.fixture(autouse=True)
def sheets_are_sources(monkeypatch):
    batches = readers.batches

    def with_sheets(source, *rest):
        return iter([source]) if isinstance(source, Sheet) else batches(source, *rest)

    monkeypatch.setattr(readers, "batches", with_sheets)


def sheet(columns, **declared):
    return Sheet("the sheet", list(columns), [text_array(values) for values in columns.values()], **declared)


@pytest.mark.parametrize(("case", "expected"), [(None, ["bat", "bAt"]), ("ignore", ["bAt", "bAt"])])
def test_a_source_that_tells_letter_cases_apart_sets_the_default(db, case, expected):
    db.load("d", sheet({"sound": ["hid", "hId"], "y": ["bat", "bAt"]}, case="keep"), label="y", case=case)
    assert db.datasets.export("d")["y"] == expected
    assert db.classify("d", query={"sound": "hid"}, k=1)["prediction"] == expected[:1]


def test_only_null_is_missing_where_the_source_marks_its_own_gaps(db):
    columns = {"x": ["1", "NA", "3"], "metal": ["?", "NA", None], "y": ["?", "1", "NA"]}
    db.load("d", sheet(columns, marks_own_gaps=["metal", "y"]), label="y")
    exported = db.datasets.export("d")
    assert (exported["metal"], exported["y"]) == (columns["metal"], columns["y"])
    found = db.classify("d", [{"x": 1, "metal": "?", "y": "?"}], k=1)[0]
    assert (found["nearest"], found["prediction"], found["actual"]) == (0, "?", "?")


def test_the_users_spellings_of_missing_values_hold_even_so(db):
    db.load("d", sheet({"metal": ["?", "NA"]}, marks_own_gaps=["metal"]), na="NA")
    assert db.datasets.export("d")["metal"] == ["?", None]


def test_an_unreadable_column_is_an_error_only_where_it_is_used(db):
    def source(unreadable):
        columns = {"x": ["1", "2"], "blob": ["a", "b"], "y": ["a", "b"]} | {unreadable: [None, None]}
        return sheet(columns, unreadable={unreadable: "it holds binary data"})

    for name in "blob", "y":
        with pytest.raises(knndb.KnnError, match=rf"'{name}'.*it holds binary data.*--ignore {name}"):
            db.load("d", source(name), label="y")
    db.load("d", source("blob"), label="y", ignore="blob")
    assert db.classify("d", source("blob"), k=1)["prediction"] == ["a", "b"]
    with pytest.raises(knndb.KnnError, match=r"'x'.*it holds binary data"):
        db.classify("d", source("x"))
    with pytest.raises(knndb.KnnError, match=r"'y'.*it holds binary data"):
        db.load("d", source("y"), append=True)


def test_dates_may_be_declared(db):
    columns = {"at": ["2024-01-01 00:00:00", "2024-01-02 00:00:00"], "on": ["2019-12-30", None]}
    assert db.load("d", sheet(columns, declared_types={"at": "datetime", "on": "date"}))["type"] == ["datetime", "date"]

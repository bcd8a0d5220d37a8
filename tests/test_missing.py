"""Which spellings are missing values, in which column and in which file."""

import pytest
from conftest import rows, run, write

from knndb.columns.missing import repeats_na
from knndb.columns.schema import Conventions
from knndb.options.sources import LoadOptions

DIABETES = "glucose,births,ward,y\n0,0,0,a\n120,NA,east,b\n0.0,2,west,a\nNA,3,east,b\n90,0,west,0\n"


@pytest.mark.parametrize("na", ["glucose=0", ["GLUCOSE = 0"], {"glucose": 0}, {"glucose": [0, -1]}])
def test_a_code_for_one_column_adds_to_the_usual_spellings_there_alone(db, na):
    assert db.load("d", write("in.csv", DIABETES), label="y", na=na)["missing"] == [3, 1, 0, 0]
    db.load("d", write("more.csv", "Glucose,births,ward,y\n0,0,east,a\n"), append=True)
    assert db.datasets.show("d")["missing"] == [4, 1, 0, 0]
    found = db.neighbours("d", query={"glucose": 0, "births": 2}, k=1, metric="gower")
    assert (found["example"], found["distance"]) == (["3"], [0])


def test_codes_for_words_and_labels_beside_a_list_for_all():
    report = rows(f"load d {write('in.csv', DIABETES)} --label y --na ward=0 --na y=0 --na NA --na 3")
    assert [row["missing"] for row in report] == ["1", "2", "1", "1"]


@pytest.mark.parametrize(
    ("na", "status", "message"), [("glucos=0", 1, "Did you mean 'glucose'?"), ("glucose=0,-1", 2, "Repeat --na")]
)
def test_a_code_that_would_do_nothing_is_refused(na, status, message):
    assert message in run(f"load d {write('in.csv', DIABETES)} --na {na}", status).stderr


@pytest.mark.parametrize(
    ("na", "is_same"),
    [(None, True), ("Glucose=0", True), ({"glucose": 0}, True), ("glucose=1", False), ("x=0", False), ("0", False)],
)
def test_an_append_may_repeat_the_codes(na, is_same):
    stored = Conventions(columns=("glucose", "x"), missing_by_column={"glucose": ["0"]})
    assert repeats_na(stored, LoadOptions(na=na)) == is_same


def test_na_in_a_later_file_is_missing_if_its_numbers_use_it(db):
    db.load("d", write("in.csv", "x,sex,country,y\n1,f,NA,a\n2,m,DE,b\n"), label="y")
    later = write("later.csv", "x,sex,country,y\nNA,NA,NA,NA\n2,m,DE,b\n")
    assert db.classify("d", later)["actual"] == [None, "b"]
    db.load("d", later, append=True)
    assert db.datasets.export("d")[2] == {"x": None, "sex": None, "country": "NA", "y": None}
    db.load("d", write("last.csv", "x,sex,country,y\n3,f,DE,NA\n"), append=True)
    assert db.datasets.export("d")[4]["y"] == "NA"

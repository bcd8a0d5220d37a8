"""Easy slips get an error or a note that names them."""

import pytest
from conftest import NEW_PENGUINS, PENGUINS, run, write

import knndb

ROWS = [{"x": x, "y": y} for x, y in enumerate("aabaaccccc")]


def test_an_audit_of_other_examples_relabels_nothing(db):
    db.load("d", ROWS, label="y")
    audit = db.audit("d", k=3).to_arrow()[:1]
    assert (audit["example"][0].as_py(), audit["suggested"][0].as_py()) == ("3", "a")
    for _ in range(2):
        db.examples.relabel("d", audit)
    db.load("d", ROWS[::-1], label="y", replace=True)
    with pytest.raises(knndb.KnnError, match="example '3' is 'b', but it is 'c'"):
        db.examples.relabel("d", audit)
    assert db.examples.relabel("d", audit.drop_columns("label"))["after"] == ["a"]


def test_an_export_can_keep_the_numbers_of_the_examples_that_are_left(db):
    db.load("d", ROWS[:4], label="y")
    db.examples.remove("d", [1, 3])
    db.load("again", db.datasets.export("d", ids=True).to_arrow(), label="y")
    assert db.neighbours("again", query={"x": 0})["example"] == ["2", "4"]


def test_labels_that_no_example_has_are_pointed_out(db):
    db.load("d", write("in.csv", "x,y\n1,0\n2,1\n"), label="y")
    assert "No example has the label '0.5', '2'" in db.evaluate("d", write("q.csv", "x,y\n1,0.5\n2,2\n")).notes[0]


def test_a_replace_that_loses_the_label_says_so(penguins):
    assert not penguins.load("penguins", PENGUINS, label="species", replace=True).notes
    assert "The label was 'species'" in penguins.load("penguins", PENGUINS, replace=True).notes[0]


def test_an_audit_of_numbers_says_that_it_took_them_for_classes(db):
    db.load("d", PENGUINS, label="body_mass_g")
    assert "labels are numbers" in db.audit("d").notes[1]


@pytest.mark.parametrize(
    ("options", "message"), [({"weights": {"year": 0}}, "name of a weight set"), ({"balance": "no"}, "True or False")]
)
def test_options_of_the_wrong_type(penguins, options, message):
    with pytest.raises(knndb.UsageError, match=message):
        penguins.classify("penguins", NEW_PENGUINS, **options)


def test_a_dictionary_of_columns_is_not_a_source(db):
    with pytest.raises(knndb.UsageError, match="DataFrame"):
        db.load("d", {"x": [1, 2], "z": [3, 4]})


def test_a_global_option_after_the_command():
    assert "--db goes before the command" in run("datasets list --db other.duckdb", status=2).stderr
    assert "No such option" in run("datasets list --bd other.duckdb", status=2).stderr


@pytest.mark.parametrize("part", [slice(2), slice(-1, None), slice(None, None, -2), slice(9, 9)])
def test_a_slice_of_a_result_is_a_table(penguins, part):
    for result in penguins.classify("penguins", NEW_PENGUINS), penguins.datasets.show("penguins"):
        assert type(result[part]) is knndb.Table
        assert (list(result[part]), result[part].columns) == (list(result)[part], result.columns)

"""A later file is read in the light of what the dataset holds."""

import pytest

import knndb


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
    db.load("d", table(later), append=True)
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

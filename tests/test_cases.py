"""Textbook examples, and inputs that other tools have got wrong."""

import tomllib
from pathlib import Path

import pytest
from conftest import rows, run, write

import knndb

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text())


def command_for(case):
    write("train.csv", CASES["tables"].get(case["train"], case["train"]))
    write("queries.csv", case["queries"])
    verb, _, options = case["run"].partition(" ")
    return f"{verb} d queries.csv {options}"


@pytest.mark.parametrize("case", [case for case in CASES["case"] if "expect" in case], ids=lambda case: case["name"])
def test_answer(case):
    command = command_for(case)
    run(f"load d train.csv {case['load']}")
    if "before" in case:
        run(case["before"])
    found = rows(command)
    for column, expected in case["expect"].items():
        assert len(found) == len(expected)
        for row, value in zip(found, expected, strict=True):
            assert (row[column] if isinstance(value, str) else round(float(row[column]), 4)) == value


@pytest.mark.parametrize("case", [case for case in CASES["case"] if "error" in case], ids=lambda case: case["name"])
def test_error(case):
    command_for(case)
    with pytest.raises(knndb.KnnError) as failure, knndb.open() as db:
        db.load("d", "train.csv", label="class")
        db.classify("d", "queries.csv", k=int(case["run"].split()[-1]))
    assert all(word in str(failure.value) for word in case["error"])

"""A spreadsheet runs nothing in a CSV file that knndb wrote."""

import csv
import itertools
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from conftest import rows, run

import knndb
from knndb.common import formulas

FORMULAS = [
    "=2+3",
    "+A1",
    "-2+3",
    "@home",
    "\tx",
    "\rx",
    "  =1",
    "\n=1",
    "\u00a0@x",
    "=",
    "--",
    "'=1",
    "''+x",
    "-5\n=1",
]
HARMLESS = ["-5", "+1.5e3", "-.5", "-1,5", "-12%", " -5 ", "+", "-", "a=b", "'tis", "'-5", "'", "", " ", None]


@pytest.mark.parametrize("type_", [pa.string(), pa.large_string()], ids=str)
def test_only_formulas_get_an_apostrophe(type_):
    protected = formulas.protect(pa.chunked_array([FORMULAS, HARMLESS], type_))
    assert protected.to_pylist() == [f"'{text}" for text in FORMULAS] + HARMLESS
    assert protected.type == type_


def test_protection_is_undone_exactly():
    texts = ["".join(letters) for size in range(6) for letters in itertools.product("'=- \t1é", repeat=size)]
    assert formulas.unprotect(formulas.protect(pa.array([*texts, None]))).to_pylist() == [*texts, None]


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_a_file_has_no_formula_and_a_note_says_so(stored, name, delimiter):
    select = """SELECT '=2+3' AS "@a", -5 AS b, '-5' AS c, CAST('+x' AS ENUM('+x')) AS d"""
    assert "apostrophe" in run(["sql", select, "-o", name]).stderr
    written = list(csv.reader(Path(name).read_text().splitlines(), delimiter=delimiter))
    assert written == [["'@a", "b", "c", "d"], ["'=2+3", "-5", "-5", "'+x"]]


def test_an_ordinary_file_gets_no_note(stored):
    assert run(["sql", "SELECT '-5' AS a, 'nan'::DOUBLE AS b", "-o", "out.csv"]).stderr == ""


def test_pipes_and_other_formats_stay_exact():
    with knndb.open() as db:
        db.load("d", [{"x": 1, "y": "=2+3"}], label="y")
    assert rows("datasets export d")[0]["y"] == "=2+3"
    assert run("datasets export d -o out.json").stderr == ""
    assert json.loads(Path("out.json").read_text())[0]["y"] == "=2+3"
    command = [sys.executable, "-m", "knndb", "datasets", "export", "d", "-o", "/dev/stdout"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "x,y\n1,=2+3\n"

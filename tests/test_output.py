"""Users' text stays text everywhere, and results come out in every format."""

import csv
import datetime
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import NEW_PENGUINS, rows, run
from python_calamine import CalamineWorkbook
from rich.cells import cell_len

import knndb
from knndb.cli import delimited

HOSTILE = ["'); DROP TABLE _knndb.runs; --", "{{ 7 * 7 }}", "=1+1", "[bold]x[/]", "<script>", '"$run" :x %s \\']


@pytest.mark.parametrize("text", HOSTILE)
def test_names_and_values_stay_text(text):
    with open("in.csv", "w", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows([[text, "x", "y"], [text, 1, text], ["b", 2, "b"]])
    run(["load", text, "in.csv", "--label", "y"])
    run(["weights", "set", text, text, f"{text}=2"])
    column = text.replace('"', '""')
    run(
        [
            "classify",
            text,
            "in.csv",
            "-k",
            "1",
            "--weights",
            text,
            "--run",
            text,
            "--where",
            f'example."{column}" = query."{column}"',
            "-o",
            "out.xlsx",
        ]
    )
    assert (
        CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()[1][1] == text
    )
    assert b"<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")
    assert f": {text}, by 100%" in " ".join(run(["explain", text, "1", "--format", "table"]).stdout.split())
    with knndb.open() as db:
        assert "<script>" not in db.explain(text, 1)._repr_html_()


def test_control_characters_do_not_reach_a_terminal():
    label = "\x1b[2Jgone\x07"
    with knndb.open() as db:
        db.load("d", [{"x": 1, "y": label}], label="y")
    assert "\\x1b[2Jgone\\x07" in run("classify d -q x=1 --format table").stdout
    assert rows("classify d -q x=1")[0]["prediction"] == label


def test_machine_formats_agree_to_the_last_digit(stored):
    command = f"classify penguins {NEW_PENGUINS} --no-save"
    expected = json.loads(run(f"{command} --format json").stdout)
    assert [json.loads(line) for line in run(f"{command} --format jsonl").stdout.splitlines()] == expected
    assert [float(row["nearest"]) for row in rows(command)] == [row["nearest"] for row in expected]
    run(f"{command} -o out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == expected
    assert list(expected[0]) == ["query", "prediction", "confidence", "neighbours", "nearest", "outlier", "reason"]


def test_results_convert_and_display(penguins):
    found = penguins.classify("penguins", NEW_PENGUINS)
    assert (
        found.to_pandas().prediction.tolist()
        == found.to_polars()["prediction"].to_list()
        == pa.table(found)["prediction"].to_pylist()
    )
    assert "<td>Gentoo</td>" in found._repr_html_()
    assert "Confusion matrix" in repr(penguins.evaluate("penguins"))


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM _knndb.runs",
        "SELECT 1; DROP VIEW runs",
        "COPY runs TO 'out.csv'",
        "EXPLAIN ANALYZE DELETE FROM _knndb.runs",
        "INSTALL httpfs",
        "FROM nowhere",
    ],
)
def test_sql_only_reads(penguins, statement):
    penguins.classify("penguins", NEW_PENGUINS)
    with pytest.raises(knndb.KnnError):
        penguins.sql(statement)
    assert len(penguins.runs.list()) == 1


def test_no_extension_is_fetched(stored):
    assert rows("sql \"SELECT current_setting('autoinstall_known_extensions') AS fetches\"") == [{"fetches": "false"}]


@pytest.mark.parametrize(
    "options",
    [
        "-k 0",
        "--radius -1",
        "--radius nan",
        "-p 3",
        "--metric minkowski -p 0",
        "--vote fuzzy --fuzzifier 1",
        "--master local",
        "--no-save --run r",
    ],
)
def test_bad_usage_exits_with_2(stored, options):
    assert run(f"classify penguins -q sex=male {options}", 2).stderr.count("\n") == 1


def test_a_huge_radius_is_refused(db):
    points = pa.table({"x": np.random.default_rng(0).random(20_000)})
    db.load("d", points)
    with pytest.raises(knndb.KnnError, match="limit of 50,000,000 neighbours"):
        db.neighbours("d", points, radius=2)
    assert len(db.runs.list()) == 0


def test_help_imports_nothing_heavy():
    heavy = {"duckdb", "numpy", "pyarrow", "sqlalchemy", "jinja2", "rich", "knndb.options.commands"}
    probe = f"import sys, knndb.cli; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("delimiter", ",\t")
def test_delimited_text_is_what_the_csv_module_writes(delimiter):
    random = np.random.default_rng(0)
    floats = random.normal(size=2000) * 10.0 ** random.integers(-8, 20, 2000)
    edges = [0.0, -0.0, 1e-4, 1e10, 9999999999.0, 5e-324, np.inf, -np.inf, np.nan, None]
    columns = [
        [*floats.tolist(), *floats.round().tolist(), *edges],
        ["", " a ", 'say "no"', "a,b", "a\tb", "a\rb", "a\r\nb", "日本", None],
        [2**63 - 1, -1, None],
        [datetime.datetime(2024, 3, 1, 9, 30), None],
        [[1.5, 2.0], None],
    ]
    for column in columns:
        for width in 1, 2:
            ours, theirs = io.StringIO(), io.StringIO()
            delimited.write(pa.table([column] * width, names=["a,\tb"] * width), ours, delimiter)
            for value in "a,\tb", *column:
                csv.writer(theirs, delimiter=delimiter).writerow([value] * width)
                theirs.seek(theirs.tell() - 2)
                theirs.write("\n")
                theirs.truncate()
            assert ours.getvalue() == theirs.getvalue()


def test_a_table_fits_and_aligns_wide_characters():
    table = knndb.Table(pa.table({"name": ["日本語", "x" * 200], "n": [1, 22]}))
    assert {cell_len(line) for line in table.lines(80)} == {80}

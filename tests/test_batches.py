"""A source reads the same however it is cut into blocks and batches, a late odd value included."""

import bz2
import contextlib
import dataclasses
import gzip
import io
import json
import lzma
import random
import sqlite3
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import write
from test_readers import ARFF, CLEAN, FORMS

from knndb import KnnError, readers
from knndb.common import limits
from knndb.common.resources import Resources
from knndb.options.sources import ReadOptions
from knndb.readers import lists
from knndb.readers.text import files
from knndb.readers.typed import remote

# Rows in a batch, and bytes in a block of text.
SIZES = [(1, 23), (2, 64), (3, 1 << 20), (7, 301)]
FIRST_FIELDS = ("origin", "unnamed", "semicolons", "label", "id", "image_size", "grey", "case")


@dataclasses.dataclass(frozen=True)
class Tiny(Resources):
    rows: int = 1

    def batch_rows(self, columns):
        return self.rows


def batches(source, rows, as_queries=False, progress=None, **options):
    resources = Tiny(memory=1, threads=1, progress=progress, rows=rows)
    return readers.batches(source, ReadOptions(**options), resources, as_queries=as_queries)


def united(sheets):
    """What a reader of the batches makes of them."""
    found = {field: getattr(sheets[0], field) for field in FIRST_FIELDS}
    found.update(names=[], rows=[], notes=[], points=set(), gaps=set(), unreadable={}, types={}, levels={})
    found.update(vectors={}, tags=set())
    for sheet in sheets:
        assert sheet.names[: len(found["names"])] == found["names"]
        found["names"] = sheet.names
        found["notes"] += sheet.notes
        found["points"].update(sheet.decimal_points)
        found["gaps"].update(sheet.marks_own_gaps)
        found["unreadable"].update(sheet.unreadable)
        found["types"].update(sheet.declared_types)
        found["levels"].update(sheet.levels)
        found["vectors"].update(sheet.vectors)
        found["tags"].update(sheet.tag_lists)
    for sheet in sheets:
        texts = {
            name: column.cast(pa.large_string()).to_pylist()
            for name, column in zip(sheet.names, sheet.columns, strict=True)
            if name not in found["unreadable"]
        }
        for row, position in enumerate(sheet.positions()):
            cells = {name: column[row] for name, column in texts.items() if column[row] is not None}
            found["rows"].append((sheet.place(row), int(position), cells))
    return found


def outcome(source, rows, **options):
    try:
        sheets = list(batches(source, rows, **options))
    except KnnError as error:
        return str(error)
    assert all(len(sheet) <= rows for sheet in sheets)
    assert len(sheets) == 1 or sum(map(len, sheets)) > rows
    return united(sheets)


@contextlib.contextmanager
def blocks_of(size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK_BYTES", size)
        patch.setattr(remote, "FIRST_FETCH_ROWS", 2)
        patch.setattr(remote, "FETCH_CELLS", size // 8)
        yield


def same_at_every_size(source, sizes=SIZES, **options):
    whole = outcome(source, 10**6, **options)
    for rows, block in sizes:
        with blocks_of(block):
            assert outcome(source, rows, **options) == whole, (rows, block)
    return whole


@pytest.fixture(autouse=True)
def short_glances(monkeypatch):
    """So that a file of some 70 rows is settled before its end, as a large one is."""
    monkeypatch.setattr(lists, "_GLANCE_ROWS", 4)


def lines(pattern, count=70):
    return "".join(pattern.format(at) + "\n" for at in range(count))


TABLE = "name,x,c\n" + lines("n{0},{0},a")
QUOTED = '"x","c"\n' + lines('{0},"a"')
OBJECTS = lines('{{"x": {0}, "v": null}}')
# Each file, with something that its result or its error must show.
LATE = {
    "ragged.csv": (TABLE + "p,1\n" + lines("q,{0},b"), "row 72 should have 3 fields"),
    "header.csv": (TABLE + TABLE, "row 72 repeats the header"),
    "open_quote.csv": (TABLE + 'p,1,"b\n' + lines("q,{0},b"), "row 72: a quote is opened"),
    "open_first_quote.csv": (TABLE + '"p,1,b\nq,2,b', "row 72: a quote is opened"),
    "breaks.csv": ("x,c\r\n" + lines('{0},"a\r\n""b"",\n\nc"\r'), "row 71"),
    "total.csv": (TABLE + "Total,2415,\nAverage,34.5,\n\nSource: us\nand others\n", "row 72 and any rows below"),
    "sums.csv": ("x;y\n" + lines("{0},5;{0}") + "2.450,0;2415\n", "row 72 and any rows below"),
    "wrong_total.csv": (TABLE + "Total,7,\n", "row 72 looks like a row of totals"),
    "company.csv": (TABLE.replace("n0,", "Total,") + "Total,7,\n", "row 72', 71"),
    "remark.csv": (TABLE + "Source: us\n" + "\n" * 70, "row 72 and any rows below"),
    "inner_remark.csv": (TABLE + "Source: us\n" + "\n" * 70 + "p,1,a\n", "row 72 should have 3 fields"),
    "late_bare_na.csv": (QUOTED.replace('"a"', '"NA"', 1) + "1,NA\n", "'gaps': {'c'}"),
    "late_quoted_na.csv": (QUOTED.replace('"a"', "NA", 1) + '1,"NA"\n', "'gaps': {'c'}"),
    "apostrophe.csv": (TABLE + "'=p,1,'b\n", "'name': '=p'"),
    "empty_rows.csv": (TABLE + "\n,,\n \n" * 30 + "p,1,a\n,,\n", "row 162"),
    "one_column.csv": ("x\n\n" + lines("{0}\n"), "row 141"),
    "first_column.csv": (",x,c\n" + lines(",{0},a") + "p,1,a\n", "['', 'x', 'c']"),
    "last_column.csv": ("x,c,\n" + lines("{0},a,") + "1,a,p\n", "column 3 has values but no header"),
    "unnamed.data": (lines("{0},,7") + "1,2,3\n", "'column3': '7'"),
    "aligned.txt": ("x   y  c\n" + lines(' {0}   1  "a  b"'), "'c': 'a  b'"),
    "orange.tab": ("x\tm\tc\nc\ts\td\n\tmeta\tclass\n" + lines("{0}\tAnn\t~"), "Left out 'm'"),
    "list.csv": ("v,x\n" + lines(",{0}") + "[1 2],1\n", "['v_0', 'v_1', 'x']"),
    "no_list.csv": ("v,x\n" + lines("[1 2],{0}") + "[1],1\nnone of them,1\n", "row 73 is not a list"),
    "short_list.csv": ("v,x\n" + lines("[1 2],{0}") + "[1],1\n", "row 72 has 1 numbers"),
    "no_rows.csv": ("x,c\n", "['x', 'c']"),
    "key.jsonl": (OBJECTS + '{"w": [1, 2], "y": 1.50}\n' + OBJECTS, "['x', 'v', 'w_0', 'w_1', 'y']"),
    "list.jsonl": (OBJECTS + '{"v": [1, 2]}\n' + OBJECTS, "['x', 'v_0', 'v_1']"),
    "mixed.jsonl": (OBJECTS + '{"x": [1], "v": [1]}\n' + OBJECTS + '{"v": "a"}\n', "'v': 'it holds nested"),
    "tags.jsonl": (OBJECTS + lines('{{"v": []}}') + '{"v": ["a"]}\n' + OBJECTS, "'tags': {'v'}"),
    "late_word.jsonl": (lines('{{"v": [{0}]}}') + '{"v": ["a"]}\n', '["69"]'),
    "quoted.jsonl": (lines('{{"v": []}}') + lines('{{"v": ["{0}", "0.5"]}}'), "without quotes"),
    "no_names.jsonl": ("{}\n" * 70 + OBJECTS, "row 140"),
    "invalid.jsonl": (OBJECTS + '{"x": }\n' + OBJECTS, "line 71 column 7"),
    "cut_off.jsonl": (OBJECTS + '{"x": 1,\n', "not valid JSON"),
    "no_object.jsonl": (OBJECTS + "7\n", "row 71: expected names"),
    "indented.json": (lines('{{\n "x": {0},\n "v": [\n  1\n ]\n}}'), "['x', 'v_0']"),
    "rows.jsonl": (lines("[{0}, 1]") + "[1]\n", "row 71 should have 2 values"),
    "whole.json": (json.dumps([{"x": at} for at in range(70)]), "row 70"),
    "whole.arff": (ARFF, "Saint Malo"),
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", LATE)
def test_a_late_odd_value(name):
    text, shown = LATE[name]
    assert shown in str(same_at_every_size(write(name, text)))
    same_at_every_size(name, SIZES[:2], as_queries=True)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("as_queries", [False, True])
def test_forms_of_csv(form, as_queries):
    assert "Saint Malo" in str(same_at_every_size(write("in.csv", FORMS[form]), as_queries=as_queries))


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["total.csv", "breaks.csv", "late_bare_na.csv", "short_list.csv", "key.jsonl"])
def test_mangled_files(name):
    rng, kinds = random.Random(name), set()
    for _ in range(25):
        text = LATE[name][0]
        at = rng.randrange(len(text))
        odd = rng.choice(["", "NA", "\n\n", *"\"',;\n\r {}[]9é"])
        write(name, text[:at] + odd + text[at + rng.choice([0, 1, 5]) :])
        size = (rng.choice([1, 2, 3, 7]), rng.randrange(20, 200))
        kinds.add(type(same_at_every_size(name, [size], as_queries=rng.random() < 0.5)))
    assert kinds == {dict, str}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_late_letter_that_is_not_ascii(encoding):
    source = write("in.csv", TABLE + lines("Zürich €,{0},a", 9), encoding)
    assert "Zürich €" in str(same_at_every_size(source, [(7, size) for size in range(40, 60, 2)]))


def test_a_late_byte_in_another_encoding_is_named():
    Path("in.csv").write_bytes((CLEAN + lines("1,Bern,,a")).encode() + "1,Genève,,a\n".encode("cp1252"))
    with blocks_of(64):
        assert all(word in outcome("in.csv", 7) for word in ["0xe8", "Gen", "--encoding"])
        assert "Genève" in str(outcome("in.csv", 7, encoding="cp1252"))


def test_utf_16_without_its_mark():
    assert "Zürich" in str(same_at_every_size(write("in.csv", CLEAN, "utf-16-le"), encoding="utf-16"))


@pytest.mark.parametrize(("suffix", "compression"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_text(suffix, compression):
    path = Path(f"in.csv.{suffix}")
    path.write_bytes(compression.compress(LATE["total.csv"][0].encode()))
    assert len(same_at_every_size(path)["rows"]) == 70
    path.write_bytes(path.read_bytes()[:-9])
    assert "Cannot read" in same_at_every_size(path)


def test_standard_input_leaves_no_file_behind(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(files, "START_BYTES", 100)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LATE["total.csv"][0].encode())))
    with blocks_of(64):
        assert len(outcome("-", 7)["rows"]) == 70
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_rows_come_before_the_end_is_read(name, monkeypatch):
    monkeypatch.setattr(files, "START_BYTES", 200)
    text = "x,c\n" + lines("{0},a", 400) if name == "in.csv" else lines('{{"x": {0}}}', 400)
    reports = []
    with blocks_of(64):
        sheets = batches(write(name, text), 7, progress=lambda *report: reports.append(report))
        next(sheets)
        assert reports[-1][1] < len(text) / 2
        list(sheets)
    assert reports == sorted(reports)
    assert reports[-1] == ("Reading", len(text), len(text))


def test_one_batch_shows_no_progress():
    reports = []
    for source in write("in.csv", TABLE), pd.read_csv("in.csv"), np.ones((70, 2)):
        assert len(list(batches(source, 70, progress=lambda *report: reports.append(report)))) == 1
    assert not reports


def test_an_open_quote_does_not_swallow_the_file(monkeypatch):
    monkeypatch.setattr(limits, "OPEN_QUOTE_BYTES", 100)
    with blocks_of(64):
        assert "row 72: a quote" in outcome(write("in.csv", TABLE + f'p,1,"b\n{TABLE}"\n'), 7)


def typed_frame(length):
    frame = pd.DataFrame(
        {
            "x": np.arange(9) / 4,
            "big": [*range(8), 2**60],
            "size": pd.Categorical(list("SLSLSLSLM"), list("SML"), ordered=True),
            "v": [None] * 8 + [[1.0, 2.0]],
            "uneven": [[1]] * 8 + [[1, 2]],
            "text": [" a", "", None] * 3,
        },
        index=pd.RangeIndex(10, 100, 10, name="ref"),
    )
    return frame[:length]


@pytest.mark.parametrize("length", [0, 9])
def test_frames_arrays_and_parquet(length):
    frame = typed_frame(length)
    frame.to_parquet("one_group.parquet")
    frame.to_parquet("groups.parquet", row_group_size=2)
    table = pa.table(frame)
    chunked = pa.Table.from_batches(table.to_batches(2), table.schema)
    for source in frame, table, chunked, pl.from_arrow(table), "one_group.parquet", "groups.parquet", frame.values:
        assert len(same_at_every_size(source)["rows"]) == length
    assert outcome(chunked.to_reader(), 3) == outcome(table, 3)


def test_parquet_files_of_different_types():
    for key, values in ("a", [1, 2, 3]), ("b", []), ("c", [0.5, 1.5]):
        Path(f"parts/key={key}").mkdir(parents=True)
        pq.write_table(pa.table({"x": values}), f"parts/key={key}/part.parquet")
    write("parts/README.md", "about")
    found = same_at_every_size("parts")
    assert (found["rows"][-1], len(found["notes"])) == (("parts, row 5", 5, {"x": "1.5", "key": "c"}), 1)
    pq.write_table(pa.table({"x": ["p"]}), "parts/key=c/text.parquet")
    assert "disagree" in same_at_every_size("parts")


def test_a_long_cell_is_placed_in_the_whole_source():
    table = pa.table({"c": ["a"] * 8 + ["a" * 100_001]})
    assert "row 9" in same_at_every_size(table)


def test_another_database():
    with contextlib.closing(sqlite3.connect("in.db")) as connection, connection:
        connection.execute("CREATE TABLE t (x, c)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", [*[(1, None)] * 20, (2.5, "a")])
    assert same_at_every_size("sqlite:///in.db", table="t")["points"] == {"x"}
    assert same_at_every_size("sqlite:///in.db", select="SELECT * FROM t WHERE x > 9")["names"] == ["x", "c"]

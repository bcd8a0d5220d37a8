"""A file as people save it reads as the clean one does, or gets a message that names the cause."""

import contextlib
import datetime
import gzip
import json
import random
import sqlite3
import unicodedata
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from conftest import rows, run, write

import knndb
from knndb.columns.column import Columns
from knndb.columns.inference import infer_schema
from knndb.columns.rows import settle_examples
from knndb.columns.words import Words
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.readers import read

CLEAN = "size,town,seen,kind\n1234.5,Zürich,2024-01-31,a\n2.25,Saint Malo,2024-02-01,b\n,Zürich,2023-12-25,b\n"
EXPECTED = [
    {"size": 1234.5, "town": "Zürich", "seen": "2024-01-31", "kind": "a"},
    {"size": 2.25, "town": "Saint Malo", "seen": "2024-02-01", "kind": "b"},
    {"size": None, "town": "Zürich", "seen": "2023-12-25", "kind": "b"},
]
ARFF = """% a comment
@RELATION 'some things'
@attribute size NUMERIC
@attribute 'town' {Zürich, 'Saint Malo'}
@attribute seen date "yyyy-MM-dd"
@attribute kind {a,b}
@data
1234.5, Zürich, "2024-01-31", a
2.25,'Saint Malo',2024-02-01,b % another
?,Zürich,2023-12-25,b
"""


def with_dates(*dates):
    return CLEAN.replace("2024-01-31", dates[0]).replace("2024-02-01", dates[1]).replace("2023-12-25", dates[2])


def full_width(text, *parts):
    """As a Chinese or Japanese keyboard types them."""
    for part in parts:
        text = text.replace(part, "".join(chr(ord(character) + 0xFEE0) for character in part))
    return text


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "grouped": CLEAN.replace("1234.5", '"1,234.50"'),
    "grouped, European": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "currency": CLEAN.replace("1234.5", "$1 234.5").replace("2.25", "$2.25"),
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": f"Report\nmade on,Monday\n\n{CLEAN}",
    "padded title": f"Report,,,\n,,,\n{CLEAN},,,\n",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},,\n" for line in CLEAN.splitlines()),
    "trailing delimiters": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "blanks": CLEAN.replace(",", " , ").replace(" Saint Malo ", ' "Saint Malo"'),
    "full-width": full_width(CLEAN, "1234.5", "2024-01-31"),
    "gaps": CLEAN.replace("\n,Z", "\n#N/A,Z"),
    "day first": with_dates("31/01/2024", "1/2/2024", "25/12/2023"),
    "month first": with_dates("1/31/24", "2/1/24", "12/25/23"),
    "dotted": with_dates("31.01.2024", "01.02.2024", "25.12.2023"),
    "month names": with_dates("31 Jan 2024", '"February 1, 2024"', "25-Dec-23"),
    "midnight": with_dates("2024-01-31T00:00:00Z", "2024/02/01 12:00 AM", "2023-12-25 01:00+01:00"),
}


def loaded(db, source, **options):
    db.load("d", source, **{"label": "kind"} | options)
    return list(db.datasets.export("d"))


def types(db, text, **options):
    report = db.load("d", write("in.csv", text), **options)
    return {row["column"]: row["type"] if row["role"] == "compared" else row["role"] for row in report}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_csv(db, form):
    assert loaded(db, write("in.csv", FORMS[form])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(db, encoding):
    assert loaded(db, write("in.csv", CLEAN, encoding)) == EXPECTED


def test_every_source(db):
    frame = pd.read_csv(write("in.csv", CLEAN), parse_dates=["seen"])
    Path("in.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    frame[:1].to_parquet("part[1].parquet")
    frame[1:].to_parquet("part[2].parquet")
    with xlsxwriter.Workbook("in.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("notes").write(0, 0, "hello")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "A title")
        for at, row in enumerate(
            [
                EXPECTED[0].keys(),
                *((each | {"seen": datetime.date.fromisoformat(each["seen"])}).values() for each in EXPECTED),
            ]
        ):
            sheet.write_row(at + 2, 1, list(row))
    with contextlib.closing(sqlite3.connect("in.db")) as connection:
        frame.to_sql("cases", connection, index=False)
    sources = [
        ("in.csv.gz", {}),
        ("part*.parquet", {}),
        ("in.xlsx", {"sheet": "data"}),
        (write("in.arff", ARFF), {}),
        (write("in.json", json.dumps(EXPECTED)), {}),
        (write("in.jsonl", "\n".join(map(json.dumps, EXPECTED))), {}),
        ("sqlite:///in.db", {"table": "Cases"}),
        ("sqlite:///in.db", {"select": "SELECT * FROM cases;"}),
        (frame, {}),
        (pl.from_pandas(frame), {}),
        (pa.table(frame), {}),
        (EXPECTED, {}),
    ]
    for source, options in sources:
        assert loaded(db, source, replace=True, **options) == EXPECTED, source
    with pytest.raises(knndb.KnnError, match="--sheet"):
        db.load("e", "in.xlsx")


def test_pandas_own_types(db):
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "band": pd.cut([1, 5, 9], [0, 3, 6, 9]),
            "code": pd.Categorical([7, 8, 7]),
            "n": pd.array([1, None, 3], "Int64"),
        }
    )
    assert db.load("d", frame)["type"] == ["date", "ordinal", "nominal", "numeric"]
    distances = db.neighbours("d", query=frame.iloc[1], metric="gower")["distance"]
    assert distances == pytest.approx([0, (29 / 60 + 1.5) / 3, (31 / 60 + 1.5) / 3])


def test_standard_input_and_no_header():
    run("load d - --no-header --label column4", input=CLEAN.partition("\n")[2].encode())
    found = rows(f"classify d {write('q.csv', '2,Saint Malo,2024-02-02')} --no-header -k 1")
    assert [row["prediction"] for row in found] == ["b"]


def test_queries_may_be_saved_differently_and_labels_keep_one_spelling(db):
    db.load("d", write("in.csv", "size,town,kind\n1.5,Zürich,Yes\n1.5,Bern,yes\n9,Bern,Yes\n"), label="KIND")
    queries = write("q.csv", unicodedata.normalize("NFD", "Kind;extra; TOWN;Size\nYES;x; ZÜRICH ;1,5\n"), "utf-16")
    found = db.classify("d", queries, k=3)[0]
    assert (found["prediction"], found["confidence"], found["nearest"], found["actual"]) == ("Yes", 1, 0, "Yes")


def test_full_width_letters_match_their_usual_forms(db):
    db.load("d", write("in.csv", CLEAN), label="kind")
    typed = full_width("size,town,seen,kind\n2.25,Saint Malo,2024-02-01,B\n", "town", "2.25", "Malo", "B")
    found = db.classify("d", write("q.csv", typed), k=1)[0]
    assert (found["nearest"], found["actual"]) == (0, "b")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", ["01/02/2024", "--dates"]),
        ('a,b\n"1,234",x\n"5,678",y\n', ["1,234", "--decimal"]),
        ("a;b\n1.234;x\n5.678;y\n", ["1.234", "--decimal"]),
        ("a,b\nAa,x\nAA,y\n", ["'Aa'", "--case"]),
        ("a,b\n1,x\ninf,y\n", ["row 3", "'inf'"]),
        ("a,b\n" + "".join(f"{at},x\n" for at in range(21)) + "few,x\n" * 30, ["row 23", "'few'", "--nominal"]),
        ("a,b\n" + "2024-01-01,x\n" * 20 + "2024-02-30,x\n", ["row 22", "2024-02-30"]),
        ("a,A,b\n1,2,x\n", ["two columns"]),
        ("a,,b\n1,2,x\n", ["column 2"]),
        ("a,b\n1,x\n\n2\n", ["row 4", "2 fields, not 1"]),
        ("name,x,kind\na,1,p\nb,2,q\nTotal,4,\n", ["row 4", "totals"]),
        ("id,x\na,1\n,2\nc,3\n", ["row 3", "no id"]),
        ('a,b\n1,x\n2,"y\n3,z\n', ["row 3", "quote"]),
        ("a,b\n1,x\na,b\n2,y\n", ["row 3", "header"]),
        ("1.5,x\n2.5,y\n", ["--no-header"]),
        ("a,b\n", ["no rows"]),
        ("", ["empty"]),
        ("a,b\n1," + "x" * 100_001 + "\n", ["100,000"]),
        (",".join(f"c{at}" for at in range(20_001)) + "\n", ["20,000"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_doubtful_input_names_its_cause_and_creates_nothing(text, words):
    message = run(f"load d {write('in.csv', text)}", 1).stderr
    assert all(word in message for word in words), message
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_options_settle_what_is_ambiguous(db):
    text = 'a,b,c,kind\n01/02/2024,"1,234",Aa,x\n03/04/2024,"5,678",AA,y\n'
    found = loaded(db, write("in.csv", text), dates="month-first", decimal="comma", case="keep")
    assert found[0] == {"a": "2024-01-02", "b": 1.234, "c": "Aa", "kind": "x"}
    assert db.classify("d", query={"c": "AA"}, k=1, metric="gower")["prediction"] == ["y"]


def test_negative_numbers_and_a_note_on_a_column_of_mostly_numbers(db):
    report = db.load("d", write("in.csv", "x,few\n(1.5),1\n\N{MINUS SIGN}2,2\n-3,3\n4,many\n"))
    assert db.datasets.export("d")["x"] == [-1.5, -2, -3, 4]
    assert "'many'" in report.notes[0]


def test_types_come_from_all_rows(db):
    body = "".join(f"{at},{at},{at},name {at},none,{at % 3},\n" for at in range(60_000))
    found = types(db, f"ID,late_float,late_code,name,meal,few,empty\n{body}x,2.7,00123,y,none,1,\n", nominal=["few"])
    assert found == {
        "ID": "id",
        "late_float": "numeric",
        "late_code": "kept",
        "name": "kept",
        "meal": "nominal",
        "few": "nominal",
        "empty": "kept",
    }


@pytest.mark.parametrize(
    ("numbers", "options", "missing"),
    [("2", {}, [0, 0]), ("NA", {}, [1, 1]), ("N/A", {}, [1, 0]), ("-99", {"na": ["-99", "NA"]}, [1, 1])],
)
def test_na_in_text_is_missing_only_if_the_numbers_use_it(db, numbers, options, missing):
    report = db.load("d", write("in.csv", f"x,region\n1,NA\n{numbers},EU\n3,none\n"), **options)
    assert report["missing"] == missing
    assert db.neighbours("d", query={"x": 1, "region": "NA"}, k=1)["distance"] == [missing[1] / 2]


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("load d examples/penguins.csv --label speces", "'species'"),
        ("load d examples/pengins.csv", "'examples/penguins.csv'"),
        ("load d examples/penguins.csv --ordinal sex=femal,male", "'femal'"),
        ("classify pengins -q sex=male", "'penguins'"),
        ("classify penguins -q sx=male", "'sex'"),
        ("explain mondy 1", "'monday'"),
        ("weights set penguins w iland=2", "'island'"),
    ],
)
def test_a_mistyped_name_gets_the_closest(stored, command, hint):
    assert f"Did you mean {hint}?" in run(command, 1).stderr


def test_repeated_ids_and_absent_columns_are_errors(db):
    with pytest.raises(knndb.KnnError, match=r"row 2.*repeats"):
        db.load("d", write("in.csv", "ref,x\na,1\na,2\n"), id="ref")
    db.load("d", write("in.csv", "ref,x,z\na,1,1\nb,2,2\n"), id="ref")
    with pytest.raises(knndb.KnnError, match="already has an example with the id 'b'"):
        db.load("d", write("more.csv", "z,x,ref\n1,1,b\n"), append=True)
    with pytest.raises(knndb.KnnError, match="no column 'z'"):
        db.neighbours("d", write("q.csv", "x\n1\n"))


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(4))
def test_load_export_and_load_again_loses_nothing(seed):
    rng = random.Random(seed)
    awkward = [
        "a,b",
        'say "hi"',
        "two\nlines",
        "cr\rhere",
        "=1+1",
        "NA",
        "naïve",
        "日本",
        "{{ x }}",
        "'; --",
        "semi;colon",
        "Same",
        "same",
    ]
    original = [
        {
            "id": f"{at:03}",
            "number": rng.choice([None, rng.uniform(-1, 1) * 10 ** rng.randint(-20, 20)]),
            "whole": rng.choice([None, rng.randrange(10**18)]),
            "word": rng.choice([None, *awkward]),
            "when": rng.choice([None, f"2024-02-{rng.randint(10, 29)} 10:{rng.randint(10, 59)}:07"]),
            "kind": rng.choice([None, "01", "1", "1.0", "x y"]),
        }
        for at in range(40)
    ]
    with knndb.open() as db:
        assert loaded(db, original) == original
    for name in "out.csv", "out.tsv", "out.json", "out.jsonl", "out.parquet":
        run(f"datasets export d -o {name}")
        with knndb.open(":memory:") as db:
            assert loaded(db, name) == original, name


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "text"),
    [("in.csv", CLEAN), ("in.csv", FORMS["padded title"]), ("in.arff", ARFF), ("in.json", json.dumps(EXPECTED))],
    ids=["csv", "title", "arff", "json"],
)
def test_mangled_input_gets_only_our_own_errors(name, text):
    rng, outcomes = random.Random(0), set()
    for _ in range(400):
        mangled = bytearray(text.encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(mangled) + 1)
            mangled[at : at + rng.choice([0, 1, 1, 12, 80])] = rng.choice(
                [b"", *(bytes([byte]) for byte in b"\"',;\n\r\t{}[]%@\\:-/09e\x00\xff")]
            )
        Path(name).write_bytes(mangled)
        try:
            file = Columns(read(name, ReadOptions()), ReadOptions())
            settle_examples(file, infer_schema(file, LoadOptions()), Words()).convert(*file.batches())
            outcomes.add("read")
        except knndb.KnnError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_a_dataset_of_decimal_commas_asks_about_a_later_point(db):
    db.load("d", write("in.csv", "a;y\n1.500,5;u\n2.500,25;v\n900,5;w\n"), label="y")
    with pytest.raises(knndb.KnnError, match=r"'2\.500'.*--decimal"):
        db.classify("d", query={"a": "2.500"})
    assert db.classify("d", query={"a": "2.500"}, decimal="comma", k=1)["prediction"] == ["v"]
    assert db.classify("d", query={"a": "2500.2"}, k=1)["prediction"] == ["v"]


def test_numbers_stored_as_numbers_never_have_thousands(db):
    db.load("d", write("in.csv", "a;y\n2,125;small\n2.125;large\n"), label="y", decimal="comma")
    with xlsxwriter.Workbook("q.xlsx") as book:
        book.add_worksheet().write_column(0, 1, ["a", 2.125])
    with contextlib.closing(sqlite3.connect("q.db")) as other:
        other.executescript("CREATE TABLE q AS SELECT 2.125 AS a")
    sources = [[{"a": 2.125}], pa.table({"a": [Decimal("2.125")]}), "q.xlsx", write("q.json", '[{"a": 2.125}]')]
    sources += [write("q.arff", "@relation q\n@attribute a numeric\n@data\n2.125\n"), "sqlite:///q.db"]
    for source in sources:
        table = "q" if source == "sqlite:///q.db" else None
        assert db.classify("d", source, table=table, k=1)["prediction"] == ["small"], source
    assert db.classify("d", query={"a": "2.125"}, k=1)["prediction"] == ["large"]


def test_a_percentage_is_the_fraction_that_a_spreadsheet_stores(db):
    db.load("d", write("in.csv", "rate;y\n12,3%;u\n0;v\n-7 %;v\n1.250,5%;w\n"), label="y")
    assert db.datasets.export("d")["rate"] == [0.123, 0, -0.07, 12.505]
    assert db.classify("d", query={"rate": 0.123}, k=1)["nearest"] == [0]
    assert "same unit" in db.classify("d", query={"rate": 1250}).notes[0]
    assert not db.classify("d", query={"rate": "1250%"}).notes
    with pytest.raises(knndb.KnnError, match=r"'15' in column 'rate' has no percent sign"):
        db.load("e", write("in.csv", "rate\n10%\n15\n"))


def test_polars_categories_are_nominal_and_its_enums_ordinal(db):
    sizes = pl.Series(["large", "small", None], dtype=pl.Enum(["small", "medium", "large"]))
    report = db.load("d", pl.DataFrame({"code": pl.Series(["1", "2", "1"], dtype=pl.Categorical), "size": sizes}))
    assert list(zip(report["type"], report["values"], strict=True)) == [
        ("nominal", "2: 1, 2"),
        ("ordinal", "small < medium < large"),
    ]


def test_a_dash_among_a_few_numbers_gets_a_note(db):
    assert "because of '-'. --na" in db.load("d", write("in.csv", "rating\n1\n-\n2.5\n-3\n")).notes[0]


def test_an_append_can_settle_letter_case(db):
    db.load("d", write("in.csv", "a,y\n1,u\n2,v\n"), label="y")
    more = write("more.csv", "a,y\n3,U\n")
    with pytest.raises(knndb.KnnError, match="--case ignore"):
        db.load("d", more, append=True)
    with pytest.raises(knndb.UsageError, match="--replace"):
        db.load("d", more, append=True, case="keep")
    db.load("d", more, append=True, case="ignore")
    db.load("d", more, append=True, again=True)
    assert db.datasets.export("d")["y"] == ["u", "v", "u", "u"]

"""Text tables as R, Orange and the UCI archive write them, and the empty rows of a file of queries."""

import pytest
from conftest import run, write
from sheets import cells, cells_of, sheet_of

import knndb
from knndb.options.sources import ReadOptions
from knndb.readers import read

R_CELLS = {"": ["1", "2", "3"], "x": ["1.5", "2", "9"], "y": ["a, b", "c", None]}


@pytest.mark.parametrize(
    "text",
    [
        '"x" "y"\n"1" 1.5 "a, b"\n"2" 2 "c"\n"3" 9 NA\n',
        '"x"\t"y"\n"1"\t1.5\t"a, b"\n"2"\t2\t"c"\n"3"\t9\tNA\n',
        '"x","y"\n"1",1.5,"a, b"\n"2",2,"c"\n"3",9,NA\n',
        '"","x","y"\r\n"1",1.5,"a, b"\r\n"2",2,"c"\r\n"3",9,NA\r\n',
        '"" "x" "y"\n"1" 1.5 "a, b"\n"2" 2 "c"\n"3" 9 NA\n',
    ],
)
@pytest.mark.parametrize("expected", [[], ["y"]])
def test_r_s_tables(text, expected):
    sheet = sheet_of(write("in.txt", text), expected)
    assert (cells(sheet), sheet.notes) == (R_CELLS, [])


def test_r_s_escaped_quotes_and_single_column():
    assert cells_of(write("in.txt", '"x"\n"1" "a \\"b\\""\n"2" "c"\n')) == {"": ["1", "2"], "x": ['a "b"', "c"]}


@pytest.mark.parametrize("text", ["x y\np 1 a\nq 2 b\n", "x\ty\np\t1\ta\nq\t2\tb\n", "   x y\np  1 a\nq  2 b\n"])
def test_unquoted_row_names_get_a_note(text):
    sheet = sheet_of(write("in.txt", text))
    assert cells(sheet) == {"": ["p", "q"], "x": ["1", "2"], "y": ["a", "b"]}
    assert "row names" in sheet.notes[0]


def test_a_title_is_no_short_header_and_a_decimal_comma_no_row_name():
    assert cells_of(write("in.tsv", "made on\tMonday\nx\ty\tz\n1\t2\ta\n3\t4\tb\n"))["x"] == ["1", "3"]
    with pytest.raises(knndb.KnnError, match="row 2 should have 2 fields"):
        sheet_of(write("in.csv", "x,y\n1,5,a\n2,5,b\n"), ["y"])


def test_a_bare_na_among_quoted_text_is_no_class(db):
    db.load("d", write("in.csv", '"","x","y"\n"1",1,"a"\n"2",2,"b"\n"3",9,NA\n'), label="y")
    assert db.classify("d", query={"x": 9}, k=1)["prediction"] == ["b"]


@pytest.mark.parametrize(
    ("text", "countries"),
    [
        ('"x","country"\n1,"NA"\nNA,"US"\n3,NA\n', ["NA", "US", None]),
        ('"x","country"\n"1","NA"\n"2","US"\n', ["NA", "US"]),
        ("x,country\n1,NA\n2,US\n", ["NA", "US"]),
        ('x,country\n1,NA\n2,"Korea, South"\n', ["NA", "Korea, South"]),
        ('"x","country"\n1,NA\n2,US\n', ["NA", "US"]),
    ],
)
def test_na_stays_a_value_elsewhere(db, text, countries):
    db.load("d", write("in.csv", text))
    assert db.datasets.export("d")["country"] == countries


@pytest.mark.parametrize(
    ("text", "last_row"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,virginica\n\n", ["4.9", "3.0", "virginica"]),
        ("39, State-gov, Male, <=50K\n50, ?, Male, <=50K\n", ["50", "?", "Male", "<=50K"]),
        ("|1x3 Cross validator\n25, 7, no\n38, 9, yes\n", ["38", "9", "yes"]),
        ("p,x,s\ne,x,y\np,b,s\n", ["p", "b", "s"]),
        (" 0.006  18.00   2\n12.027   0.00  11  \n", ["12.027", "0.00", "11"]),
        ('18.0   8   3504.\t"ford torino"\n15.0   8   ?    \t"amc rebel"\n', ["15.0", "8", "?", "amc rebel"]),
        ("15.26\t14.84\t1\n14.88\t\t14.57\t2\n", ["14.88", "14.57", "2"]),
        ("AAT_ECOLI   0.49  0.29  cp\nACEA_ECOLI  0.07  0.40  im\n", ["ACEA_ECOLI", "0.07", "0.40", "im"]),
    ],
)
def test_the_uci_archive_s_files(text, last_row):
    sheet = sheet_of(write("in.data", text))
    assert list(cells(sheet)) == [f"column{at + 1}" for at in range(len(last_row))]
    assert [column[-1] for column in cells(sheet).values()] == last_row
    assert len(sheet) == len([line for line in text.splitlines() if line and line[0] != "|"])
    assert "no header" in sheet.notes[0]


def test_a_first_row_of_values_is_not_taken_for_a_header():
    with pytest.raises(knndb.KnnError, match="--no-header"):
        sheet_of(write("in.csv", "39,State-gov,Male,low\n50,Private,Male,low\n"))
    assert cells_of(write("in.data", "x y\n1 a\n")) == {"x": ["1"], "y": ["a"]}


@pytest.mark.parametrize("text", ["full name\nAnn Lee\nBo Ek\n", "day\n31 Jan 2024\n1 Feb 2024\n", "mass\n5 g\n6 g\n"])
def test_blanks_inside_a_single_column_part_nothing(text):
    name, *values = text.splitlines()
    assert cells_of(write("in.csv", text)) == {name: values}


def test_empty_cells_between_tabs_or_chosen_blanks_stay():
    expected = {"x": ["1", "2"], "y": [None, "5"], "z": ["a", None]}
    assert cells_of(write("in.tsv", "x\ty\tz\n1\t\ta\n2\t5\t\n")) == expected
    assert cells_of(write("in.txt", "x y z\n1  a\n2 5 \n"), delimiter=" ") == expected


@pytest.mark.parametrize(
    "header",
    [
        "code\tx\tname\tc\ndiscrete\tcontinuous\tstring\ta b\n\t\tmeta\tclass\n",
        "code\tx\tname\tc\nd\tc\ts\td\n\t\tm\tc\n",
        "D#code\tx\tmS#name\tcD#c\n",
    ],
)
def test_orange_s_headers(db, header):
    source = write("in.tab", f"{header}1\t1.5\tAnn\ta\n2\t~\tBo\tb\n")
    report = db.load("d", source)
    assert list(db.datasets.export("d")) == [{"code": "1", "x": 1.5, "c": "a"}, {"code": "2", "x": None, "c": "b"}]
    assert "'name'" in report.notes[0]
    assert db.classify("d", source, k=1)["prediction"] == ["a", "b"]
    assert cells_of(source, ["name"])["name"] == ["Ann", "Bo"]


def test_letters_that_orange_uses_are_values_in_a_csv_file():
    assert cells_of(write("in.csv", "C#x,y\nd,c\nc,m\n")) == {"C#x": ["d", "c"], "y": ["c", "m"]}


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_protected_text_reads_back_as_it_was(name):
    records = [{"=x": "@a", "c": "=2+3"}, {"=x": "'b", "c": "'=c"}]
    with knndb.open() as db:
        db.load("d", records, label="c")
    run(f"datasets export d -o {name}")
    assert cells_of(name) == {"=x": ["@a", "'b"], "c": ["=2+3", "'=c"]}


@pytest.mark.parametrize(
    ("text", "xs", "positions"),
    [
        ("x,y\n1,1\n,\n9,9\n,\n\n", ["1", None, "9"], [1, 2, 3]),
        ("x,y\n1,1\n\n  \n9,9\n", ["1", "9"], [1, 4]),
        ('x,y\n1,"two\n\nlines"\n\n,,\n9,9\n', ["1", None, "9"], [1, 3, 4]),
        ("Title\n\nx,y\n\n,\n9,9\n", [None, "9"], [1, 2]),
        ("x\n1\n\n9\n\n", ["1", None, "9"], [1, 2, 3]),
        ("x,y\n1,1\n9,9\n,\nSource: us,\n", ["1", "9"], [1, 2]),
    ],
)
def test_an_empty_query_keeps_its_number(text, xs, positions):
    source = write("q.csv", text)
    sheet = read(source, ReadOptions(), ["x"], as_queries=True)
    assert (cells(sheet)["x"], sheet.positions().tolist()) == (xs, positions)
    examples = sheet_of(source, ["x"])
    assert cells(examples)["x"] == [x for x in xs if x]
    assert examples.positions().tolist() == list(range(1, len(examples) + 1))


@pytest.mark.parametrize("units", ["mm,m2,", "(mm),,(class)", "[mm],[kg],-", "-,-,"])
def test_a_row_of_units_is_passed_over_with_a_note(units):
    sheet = sheet_of(write("in.csv", f"x,y,c\n{units}\n1,2,a\n3,5,b\n"))
    assert cells(sheet)["x"] == ["1", "3"]
    assert "row 2" in sheet.notes[0]


@pytest.mark.parametrize("row", ["NA,?,", "few,,a", "few,2,", "$5,,"])
def test_an_odd_first_example_is_no_row_of_units(row):
    sheet = sheet_of(write("in.csv", f"x,y,c\n{row}\n1,2,a\n3,5,b\n"))
    assert (len(sheet), sheet.notes) == (3, [])

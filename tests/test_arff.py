"""ARFF reads as in Weka. The expected values are those that Weka 3.6 gives."""

import datetime

import pytest
from conftest import write
from sheets import cells, cells_of, sheet_of

import knndb


def arff(*attributes, data):
    declarations = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    return write("in.arff", f"@relation r\n{declarations}@data\n{data}\n")


def test_declared_types_hold(db):
    source = arff("code {1,2}", "x real [0,9]", "s string", "day date yyyyMMdd", data="1,007,5,20240102\n2,008,6,?")
    report = db.load("d", source)
    assert (report["type"], report.notes) == (["nominal", "numeric", "nominal", "date"], [])


@pytest.mark.parametrize(
    ("pattern", "text", "kind", "iso"),
    [
        ("yy-MM-dd", "19-12-30", "date", "2019-12-30"),
        ("yy-MM-dd", "1968-1-3", "date", "1968-01-03"),
        ("MM/dd/yyyy", "01/02/2024", "date", "2024-01-02"),
        ("yyyyMMdd", "20240102", "date", "2024-01-02"),
        ("MMMM yyyy", "march 2020", "date", "2020-03-01"),
        ("yyyy-DDD", "2020-061", "date", "2020-03-01"),
        ("yyyy-MM-dd", "2020-03-01 10:00", "date", "2020-03-01"),
        ("HH:mm", "10:30", "time", "10:30:00"),
        ("yyyy-MM-dd'T'HH:mm:ssXXX", "2024-01-01T00:00:00+02:00", "datetime", "2023-12-31 22:00:00"),
        ("EEE MMM dd HH:mm:ss z yyyy", "Sun Jan 05 01:00:00 EST 2020", "datetime", "2020-01-05 06:00:00"),
        ("d MMM yyyy hh:mm:ss.SSS a Z", "1 Jan 2024 01:02:03.5 PM +0100", "datetime", "2024-01-01 12:02:03.005000"),
        ("yyyy-MM-dd h 'o''clock' a", "2024-01-01 12 o'clock AM", "datetime", "2024-01-01"),
    ],
)
def test_dates_follow_their_pattern(pattern, text, kind, iso):
    sheet = sheet_of(arff(f'd date "{pattern}"', data=f'"{text}"\n?'))
    assert (sheet.declared_types["d"], cells(sheet)["d"]) == (kind, [iso, None])


def test_a_year_of_two_digits_is_at_most_twenty_years_ahead():
    year = datetime.date.today().year
    found = cells_of(arff("d date yy", data=f"{(year + 19) % 100:02}\n{(year + 21) % 100:02}"))
    assert found["d"] == [f"{year + 19}-01-01", f"{year - 79}-01-01"]


def test_only_a_bare_question_mark_is_missing(db):
    report = db.load("d", arff("metal {'?',zinc,NA}", "x real", data="'?',1\n?,?\nzinc,3\nNA,4"))
    assert report["missing"] == [1, 1]
    assert db.datasets.export("d")["metal"] == ["?", None, "zinc", "NA"]


def test_declared_values_that_differ_in_case_stay_apart(db):
    db.load("d", arff("x real", "word {bat,bAt}", data="1,bat\n2,bAt\n3,bat"), label="word")
    assert db.classify("d", query={"x": 2}, k=1)["prediction"] == ["bAt"]


def test_a_sparse_row_leaves_out_zeros_and_first_values():
    source = arff("x real", "c {u,v}", "s string", data="{0 1.5, 2 'a b'}\n{}\n{0 ?,1 v}\n2,v,k")
    assert cells_of(source) == {"x": ["1.5", "0", None, "2"], "c": ["u", "u", "v", "v"], "s": ["a b", None, None, "k"]}


def test_instance_weights_are_a_column():
    sheet = sheet_of(arff("x real", "c {u,v}", data="1,u,{2}\n{1 v} {0.5}\n{0 3}"))
    assert cells(sheet) == {"x": ["1", "0", "3"], "c": ["u", "v", "u"], "(weight)": ["2", "0.5", "1"]}


def test_blanks_part_values_as_commas_do():
    source = arff("x real", "c{u v}", "s string", data="1 u a\n2\tv , 'it\\'s 5\\%\\t\\101', % why")
    assert cells_of(source) == {"x": ["1", "2"], "c": ["u", "v"], "s": ["a", "it's 5%\tA"]}


def test_a_relational_attribute_must_be_ignored(db):
    source = arff("x real", "bag relational", "f real\n@end bag", "c {p,q}", data='1,"1\\n2",p\n2,"3",q')
    with pytest.raises(knndb.KnnError, match=r"'bag'.*relational"):
        db.load("d", source, label="c")
    db.load("d", source, label="c", ignore=["bag"])
    assert db.datasets.export("d")["c"] == ["p", "q"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("w,2020-01-01", "'w' is not among the values"),
        ("u,2020-13-01", "'2020-13-01' is not a date"),
        ("u,2020-01-01,3", "3 values"),
        ("u,'2020", "quote"),
        ("{2 u}", "position"),
        ("{0}", "sparse"),
    ],
)
def test_a_faulty_row_is_named(row, cause):
    with pytest.raises(knndb.KnnError, match=f"row 5.*{cause}"):
        sheet_of(arff("c {u,v}", "d date yyyy-MM-dd", data=row))


# These are knndb's own rules, and were not tried on Weka.
def test_a_weight_may_be_quoted():
    assert cells_of(arff("x numeric", data="1,{'2'}"))["(weight)"] == ["2"]


@pytest.mark.parametrize("row", ["1,a,b,{0,5}", "1,a,b,{2", "1,{}", "1,{a"])
def test_a_stray_brace_is_no_value(row):
    with pytest.raises(knndb.KnnError, match="row 6: a weight is one number in braces"):
        cells_of(arff("x numeric", "c string", "d string", data=row))

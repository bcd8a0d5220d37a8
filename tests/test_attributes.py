"""Dates, edit distances, users' tables, and conditions."""

import pytest
from conftest import write

import knndb

SALES = """\
ref,town,sold,opens,grade,rooms,price
a,Oslo,2024-01-10,08:00,low,1,100
b,Bergen,2024-03-01,09:30,high,2,200
c,O'Hare,2024-03-05,12:00,mid,3,300
"""


@pytest.fixture
def sales(db):
    db.load("d", write("sales.csv", SALES), label="price", id="ref", ordinal={"grade": "low,mid,high"})
    return db


def distances(db, attribute, value, **options):
    others = dict.fromkeys({"town", "sold", "opens", "grade", "rooms"} - {attribute}, 0)
    db.weights.set("d", "one", others, replace=True)
    found = db.neighbours("d", query={attribute: value}, metric="manhattan", weights="one", **options)
    stored = db.sql(
        "SELECT example, local_distance FROM contributions WHERE run = ? AND attribute = ?", [found.name, attribute]
    )
    result = dict(zip(found["example"], found["distance"], strict=True))
    assert dict(zip(*stored.to_arrow().to_pydict().values(), strict=True)) == pytest.approx(result)
    if not options:
        in_sql = db.sql("FROM nearest('d', MAP {?: ?}, metric := 'manhattan', weights := 'one')", [attribute, value])
        assert dict(zip(in_sql["example"], in_sql["distance"], strict=True)) == pytest.approx(result)
    return result


def test_dates_differ_in_days_and_times_in_seconds(sales):
    assert distances(sales, "sold", "2024-03-02") == {"b": 1, "c": 3, "a": 52}
    assert distances(sales, "sold", "2 March 2024", k=1) == {"b": 1}
    assert distances(sales, "opens", "09:00") == {"b": 1800, "a": 3600, "c": 10800}


def test_edit_distance_is_over_the_longer_length(sales):
    sales.attributes.set("d", "town", distance="edit")
    assert distances(sales, "town", "BØRGEN") == pytest.approx({"b": 1 / 6, "a": 1, "c": 1})


@pytest.mark.parametrize(
    "table",
    ["from,to,km\nOslo,Bergen,0.3\nVoss,bergen,0.1\n", ",Oslo,Bergen,Voss\nOslo,0,0.3,\nBergen,,0,\nVoss,,0.1,0\n"],
)
def test_a_table_of_distances_holds_both_ways_and_falls_back_on_overlap(sales, table):
    sales.attributes.set("d", "town", table=write("table.csv", table))
    assert distances(sales, "town", "Bergen") == {"b": 0, "a": 0.3, "c": 1}
    assert distances(sales, "town", "Voss") == {"b": 0.1, "a": 1, "c": 1}


@pytest.mark.parametrize("rows", ["Oslo,Bergen,-1", "Oslo,Oslo,2", "Oslo,Bergen,far", "Oslo,Bergen,1\nOslo,Bergen,2"])
def test_a_bad_table_changes_nothing(sales, rows):
    with pytest.raises(knndb.KnnError):
        sales.attributes.set("d", "town", table=write("table.csv", f"a,b,distance\n{rows}\n"))
    assert sales.datasets.list()["version"] == [1]


def test_types_ranges_and_levels_can_be_changed(sales):
    sales.attributes.set("d", "rooms", distance="overlap")
    assert distances(sales, "rooms", "3") == {"c": 0, "a": 1, "b": 1}
    sales.attributes.set("d", "rooms", levels=["3", "1", "2"])
    assert distances(sales, "rooms", "3") == {"c": 0, "a": 0.5, "b": 1}
    sales.attributes.set("d", "rooms", type="numeric", range=(0, 10))
    assert distances(sales, "rooms", "3", scale="range") == {"c": 0, "b": 0.1, "a": 0.2}
    with pytest.raises(knndb.KnnError, match="'Oslo'"):
        sales.attributes.set("d", "town", type="numeric")


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("example.sold < query.sold", "ab"),
        ("query.sold - example.sold BETWEEN 0 AND 30", "b"),
        ("example.sold > '2024-02-01'", "bc"),
        ("EXAMPLE.Town = 'o''hare' -- a comment", "c"),
        ("example.town IN ('OSLO', 'bergen')", "ab"),
        ("example.town LIKE 'O%'", "ac"),
        ("example.town <> 'example.town'", "abc"),
        ("example.grade >= query.grade", "bc"),
        ("example.grade BETWEEN 'low' AND 'mid'", "ac"),
        ("example.opens < '9:00 am'", "a"),
        ("example.price > 1000 OR example.ref = 'b'", "b"),
        ('example."rooms" > query.rooms', "c"),
    ],
)
def test_where(sales, where, expected):
    found = sales.neighbours("d", query={"sold": "2024-03-02", "grade": "mid", "rooms": 2}, where=where)
    assert sorted(found["example"]) == list(expected)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("example.twon = 'x'", "Did you mean 'town'"),
        ("true); DROP TABLE _knndb.runs; --", "one SQL condition"),
        ("town = 'Oslo'", "example.COL"),
        ("example.town = query.town", "no query has a value"),
        ("example.grade > 'hihg'", "Did you mean 'high'"),
    ],
)
def test_a_bad_condition_is_explained(sales, where, message):
    with pytest.raises(knndb.KnnError, match=message):
        sales.neighbours("d", query={"rooms": 2}, where=where)


@pytest.mark.parametrize("other", ["01", "1.0"])
def test_where_tells_apart_labels_that_are_the_same_number(db, other):
    db.load("d", [{"x": 1, "y": "1"}, {"x": 2, "y": other}], label="y")
    assert db.neighbours("d", query={"x": 0}, where=f"example.y = '{other}'")["label"] == [other]


@pytest.mark.parametrize("change", [{"distance": "edit"}, {"distance": "overlap"}, {"table": "table.csv"}])
def test_a_distance_makes_a_kept_column_compared(sales, change):
    def role(**options):
        return sales.attributes.set("d", "town", **options)[1]["role"]

    write("table.csv", "a,b,distance\nOslo,Bergen,0.3\n")
    assert role(keep=True, **change) == role(distance="default") == "kept"
    assert role(**change).startswith("compared by")
    assert distances(sales, "town", "Oslo")["c"] > 0


def test_the_api_has_the_command_lines_names_for_comparing(sales):
    for option, value in ("compare", False), ("keep", True):
        assert sales.attributes.set("d", "town", **{option: value})[1]["role"] == "kept"
        assert sales.attributes.set("d", "town", **{option: not value})[1]["role"] == "compared"
    with pytest.raises(knndb.UsageError, match="either"):
        sales.attributes.set("d", "town", compare=True, keep=True)

"""A --where condition means what a reader of its SQL would think."""

import pytest

import knndb

COLUMNS = ("id", "town", "rooms", "mark", "grade", "opens", "seen", "kind")
HOUSES = [
    ("a", "Zürich", "1", "3", "low", "08:00", "2024-01-01 10:00", "Flat"),
    ("b", "Bern", "2", "2", "mid", "09:30", "2024-01-01 11:00", "Flat"),
    ("c", "O'Neill", "5", "1", "high", "11:00", "2024-01-02 10:00", "Villa"),
    ("d", "Bern", "10", "1", "?", "?", "?", "Villa"),
]
QUERY = {"town": "bern", "rooms": 5, "grade": "mid", "seen": "2024-01-01 11:30"}


@pytest.fixture(scope="module")
def meeting():
    levels = {"rooms": [1, 2, 5, 10], "mark": [3, 2, 1], "grade": ["low", "mid", "high"]}
    with knndb.open(":memory:") as db:
        db.load("d", [dict(zip(COLUMNS, house, strict=True)) for house in HOUSES], label="kind", ordinal=levels)
        yield lambda where: "".join(sorted(db.neighbours("d", query=QUERY, k=4, where=where, save=False)["example"]))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("example.town = 'BERN'", "bd"),
        ("'ZÜRICH' = example.town OR (example.town) = 'o''neill'", "ac"),
        ("example.town NOT IN ('bern', 'Oslo', '') /* 'a' */ AND example.kind = 'flat' -- or 'b'", "a"),
        ("lower(example.town) = 'bern'", "bd"),
        ("upper(example.town) <> 'BERN'", "ac"),
        ("example.town || '!' = 'Bern!'", "bd"),
        ("example.town LIKE 'Z%'", "a"),
        ("example.town IS DISTINCT FROM NULL AND example.town = query.town", "bd"),
        ("example.town IN (SELECT t.name FROM (VALUES ('Bern', 1), ('Zürich', 2)) t(name, n) WHERE t.n = 2)", "a"),
        ("example.rooms IN (WITH few AS (FROM range(3)) FROM few)", "ab"),
        ("example.rooms IN (FROM unnest([5, 10])) AND example.id < 'd'", "c"),
        ("example.rooms = 2", "b"),
        ("example.rooms = '2'", "b"),
        ("example.rooms IN (1, 10)", "ad"),
        ("example.rooms BETWEEN 3 AND 7.5", "c"),
        ("abs(example.rooms - query.rooms) <= 4", "abc"),
        ("example.mark = 1", "cd"),
        ("example.mark >= 2", "bcd"),
        ("'low' < example.grade", "bc"),
        ("example.grade BETWEEN query.grade AND 'HIGH'", "bc"),
        ("CASE example.grade WHEN 'low' THEN true WHEN 'high' THEN true END", "ac"),
        ("example.grade = query.grade - 1", "a"),
        ("example.opens < '9:45 am'", "ab"),
        ("example.seen BETWEEN query.seen - INTERVAL '1 hour' AND '2024-01-01 23:00'", "b"),
    ],
)
def test_conditions(meeting, where, expected):
    assert meeting(where) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("example.grade >= 1", "No level '1'"),
        ("example.rooms = 'two'", "No level 'two'"),
        ("example.twon = 'Bern'", "Did you mean 'town'"),
        ("town = 'Bern'", "example.COL"),
        ('example.town = "Bern"', "single quotes"),
        ("example.grade LIKE 'l%'", "ordinal"),
        ("true) OR (true", "one SQL condition"),
    ],
)
def test_mistakes(meeting, where, message):
    with pytest.raises(knndb.KnnError, match=message):
        meeting(where)

"""Months, dates without separators, and times of two and three parts."""

import pytest

import knndb


def column(*values):
    return [{"at": value, "x": 1} for value in values]


@pytest.mark.parametrize(
    "months",
    [
        ("2024-01", "1999-09"),
        ("Jan-24", "SEP-99"),
        ("Jan 2024", "Sept. 1999"),
        ("January 2024", "september, 1999"),
        ("01/2024", "09/1999"),
        ("2024 Jan", "1999-Sep"),
    ],
)
def test_a_month_is_its_first_day(db, months):
    assert not db.load("d", column(*months)).notes
    assert db.datasets.export("d")["at"] == ["2024-01-01", "1999-09-01"]


@pytest.mark.parametrize("codes", [("Mark-24", "Junior-12"), ("2019-20", "2020-21"), ("4711-01", "4712-02")])
def test_codes_that_resemble_months_stay_nominal(db, codes):
    assert db.load("d", column(*codes))["type"][0] == "nominal"


@pytest.mark.parametrize("spell", [str, int, float, "{}.0".format])
def test_dates_without_separators(db, spell):
    days = column(spell(20240131), spell(20240201), None)
    assert "--numeric at" in db.load("d", days).notes[0]
    assert db.datasets.export("d")["at"] == ["2024-01-31", "2024-02-01", None]
    for day in spell(20240202), "2024-02-02":
        assert db.neighbours("d", query={"at": day, "x": 1}, metric="manhattan", missing="skip")["distance"][-2:] == [
            1,
            2,
        ]
    report = db.load("numbers", days, numeric="at")
    assert (report["type"][0], report.notes) == ("numeric", [])


def test_other_numbers_of_eight_digits_are_numbers_and_a_slip_among_dates_is_named(db):
    assert db.load("d", column(20240131, 20250000, 19990101))["type"][0] == "numeric"
    days = column(*range(20240101, 20240120), 99999999)
    with pytest.raises(knndb.KnnError, match="'99999999' in column 'at' is not a date"):
        db.load("e", days)
    assert db.load("e", days, na={"at": 99999999})[0]["type"] == "date"


@pytest.mark.parametrize("times", [("59:30", "1:00:05"), ("12:30", "1:00:05"), ("59:30", "01:00:05")])
def test_times_of_two_parts_beside_three_are_refused(db, times):
    with pytest.raises(knndb.KnnError, match=f"'{times[0]}'.*minutes and seconds.*H:MM:SS"):
        db.load("d", column(*times))


def test_times_of_day_may_leave_out_their_seconds(db):
    db.load("d", column("08:00", "09:30:15", "1:15 pm"))
    assert db.datasets.export("d")["at"] == ["08:00:00", "09:30:15", "13:15:00"]
    with pytest.raises(knndb.KnnError, match="minutes and seconds"):
        db.neighbours("d", query={"at": "59:30"})


def test_a_zone_takes_a_time_round_midnight(db):
    db.load("d", column("00:30:00+01:00", "23:30:00-02:00"))
    assert db.sql("SELECT number FROM example_values WHERE attribute = 'at' ORDER BY example")["number"] == [
        84_600,
        5400,
    ]

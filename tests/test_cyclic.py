"""--cyclic and --period. test_conformance.py checks the distance itself, through every kind of search."""

from datetime import date

import pyarrow as pa
import pytest
from conftest import rows, run

import knndb

SHIFTS = pa.table({"hour": [23, 1, 11, 13], "shift": ["night", "night", "day", "day"]})


@pytest.fixture
def shifts(db):
    db.load("shifts", SHIFTS, label="shift", cyclic={"hour": 24})
    return db


def distances(db, hour, **options):
    return db.neighbours("shifts", query={"hour": hour}, **options)["distance"]


@pytest.mark.parametrize("midnight", [0, 24, -48, 24 * 2**50])
def test_the_distance_is_the_shorter_way_round_over_half_the_period(shifts, midnight):
    assert distances(shifts, midnight, k=4) == pytest.approx([1 / 12, 1 / 12, 11 / 12, 11 / 12])


def test_a_value_on_another_turn_is_no_outlier(shifts):
    (row,) = shifts.classify("shifts", query={"hour": 24_000}, k=2)
    assert (row["prediction"], row["outlier"]) == ("night", False)


def test_a_centroid_is_the_circular_mean(shifts):
    assert distances(shifts, 0, prototypes="centroid", k=2) == pytest.approx([0, 1])


def test_values_that_balance_have_the_least_for_their_centroid(db):
    db.load("shifts", pa.table({"hour": [6, 18], "shift": ["any", "any"]}), label="shift", cyclic={"hour": 24})
    assert distances(db, 6, prototypes="centroid") == [0]


def test_a_time_of_day_takes_its_period_in_seconds_and_gives_it_back(db):
    db.load("shifts", pa.table({"hour": ["23:00", "11:00"], "shift": ["night", "day"]}), label="shift")
    db.attributes.set("shifts", "hour", period=86_400)
    assert distances(db, "01:00", k=1) == pytest.approx([2 / 12])
    db.attributes.set("shifts", "hour", distance="default")
    assert distances(db, "01:00", k=1) == pytest.approx([10 / 12])


def test_an_append_keeps_the_period(shifts):
    report = shifts.load("shifts", pa.table({"hour": [24], "shift": ["night"]}), append=True, cyclic={"hour": 24})
    assert report.attributes[0]["values"].endswith(", period 24")
    assert distances(shifts, 0, k=1) == [0]
    with pytest.raises(knndb.KnnError, match="--cyclic differs"):
        shifts.load("shifts", pa.table({"hour": [2], "shift": ["night"]}), append=True, cyclic={"hour": 12})


@pytest.mark.parametrize("period", [0, -24, float("inf"), float("nan"), "day", True])
def test_a_period_is_a_number_above_zero(db, period):
    with pytest.raises(knndb.KnnError, match="period of 'hour' must be a number above 0"):
        db.load("shifts", SHIFTS, label="shift", cyclic={"hour": period})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"distance": "cyclic"}, "needs a period"),
        ({"distance": "overlap", "period": 24}, "--period does not go with"),
        ({"type": "nominal", "period": 24}, "cannot compare 'hour', which is nominal"),
    ],
)
def test_a_period_goes_with_the_cyclic_distance_of_a_number(shifts, options, message):
    with pytest.raises(knndb.KnnError, match=message):
        shifts.attributes.set("shifts", "hour", **options)


def test_the_command_line_reads_a_column_and_its_period(tmp_path):
    (tmp_path / "shifts.csv").write_text("hour,shift\n23,night\n11,day\n")
    assert rows("load shifts shifts.csv --label shift --cyclic hour=24")[0]["type"] == "cyclic"
    assert rows("classify shifts -q hour=1 -k 1")[0]["prediction"] == "night"
    assert "'day' is not a valid float" in run("load days shifts.csv --cyclic hour=day", status=2).output


def test_times_and_dates_wrap_round_at_load_and_are_never_out_of_range(db):
    rota = pa.table({"at": ["23:30", "12:00"], "on": ["2024-01-01", "2024-01-04"], "shift": ["night", "day"]})
    db.load("rota", rota, label="shift", cyclic={"at": 86_400, "on": 7})
    found = db.classify("rota", query={"at": "00:30", "on": "2024-01-15"}, k=1)
    assert found["nearest"] == pytest.approx([(1 / 12 + 0) / 2])
    assert db.explain(found, 1).warnings == []


def test_a_centroid_lies_in_the_turn_of_its_least_value(db):
    rota = pa.table({"hour": [23, 1], "on": ["2024-01-05", "2024-01-14"], "shift": ["night", "night"]})
    db.load("rota", rota, label="shift", cyclic={"hour": 24, "on": 7})
    db.prototypes("rota", "centres", method="centroid")
    values = db.sql("SELECT number FROM example_values WHERE dataset = 'centres' ORDER BY attribute")["number"]
    assert values == [0, pytest.approx((date(2024, 1, 6) - date(1970, 1, 1)).days, abs=1e-6)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "hour", "cyclic": {"hour": 24}}, "--cyclic is for attributes"),
        ({"nominal": "hour", "cyclic": {"hour": 24}}, "'hour' is declared nominal"),
        ({"cyclic": {"shift": 24}}, "'night' in column 'shift' is not a number"),
    ],
)
def test_only_an_attribute_of_numbers_dates_or_times_can_wrap_round(db, options, message):
    with pytest.raises(knndb.KnnError, match=message):
        db.load("shifts", SHIFTS, **options)

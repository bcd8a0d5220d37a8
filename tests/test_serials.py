"""Columns that only name their rows are kept but not compared, and load says so."""

import numpy as np
import pandas as pd
import pytest
from conftest import PENGUINS, run, write

SIZE = 150
ORDER = np.arange(SIZE)


def drawn(low, high, size=SIZE):
    return np.random.default_rng(0).integers(low, high, size)


def load(db, name, values, **options):
    frame = pd.DataFrame({name: values, "petal": np.arange(len(values)) % 7 / 2})
    return db.load("d", frame, replace=True, **options)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("sample_id", ORDER + 1),
        ("PassengerId", drawn(1, 5000)),
        ("id", [1, 2, 2, 3]),
        ("ID", np.r_[ORDER, 7]),
        ("order no.", [1001, 1002, 1005, 1009, 1010]),
        ("phone", drawn(2_000_000_000, 9_999_999_999, 8)),
        ("account", drawn(100_000, 99_999_999)),
        ("contact", drawn(4_100_000_000, 4_199_999_999)),
        ("user_id", 10**18 + ORDER),
        ("n", ORDER),
        ("n", ORDER[::-1]),
        ("n", 5000 + 10 * ORDER),
        ("n", np.cumsum(drawn(1, 4))),
        ("n", np.random.default_rng(0).permutation(SIZE)),
        ("n", [*map(str, ORDER), "NA", "7"]),
    ],
)
def test_serial_numbers_are_set_aside(db, name, values):
    report = load(db, name, values)
    assert report["role"] == ["kept", "compared"]
    assert len(report.notes) == 1
    assert f"{name!r}" in report.notes[0]
    assert "--numeric" in report.notes[0]
    overridden = load(db, name, values, numeric=name)
    assert (overridden["role"], overridden.notes) == (["compared", "compared"], [])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", ORDER),
        ("age", ORDER[:90]),
        ("rooms", ORDER[:12]),
        ("season", 1870 + ORDER),
        ("created", 1_700_000_000 + 3600 * ORDER),
        ("created", drawn(1_600_000_000_000, 1_700_000_000_000)),
        ("sold_for", drawn(100_000, 999_999)),
        ("sold_for", drawn(100_000, 999_999, 20_000)),
        ("budget", drawn(100, 999, 40) * 1_000_000),
        ("lipid", drawn(100, 900, 30)),
        ("store_id", drawn(1, 9)),
        ("number", drawn(0, 40)),
        ("n", ORDER / 10),
        ("n", ORDER - 75),
        ("n", [f"{each} mm" for each in ORDER]),
    ],
)
def test_measurements_are_compared(db, name, values):
    report = load(db, name, values)
    assert (report["role"], report.notes) == (["compared", "compared"], [])


def test_ids_that_are_text_are_set_aside_too(db):
    report = load(db, "id", ["a1", "a2", "a2", "a3"])
    assert report["role"] == ["kept", "compared"]
    assert "--nominal id" in report.notes[0]


def test_the_last_attribute_is_never_set_aside(db):
    assert db.load("d", pd.DataFrame({"n": ORDER}))["role"] == ["compared"]
    assert db.load("e", pd.DataFrame({"sample_id": ORDER, "n": ORDER}))["role"] == ["kept", "compared"]


def test_a_serial_number_in_class_order_changes_no_answer(penguins):
    frame = pd.read_csv(PENGUINS)
    penguins.load("numbered", frame.assign(sample_id=frame.index + 1), label="species")
    queries = frame[::7].assign(sample_id=1000)
    assert list(penguins.classify("numbered", queries)) == list(penguins.classify("penguins", queries))


def test_load_names_free_text_and_empty_columns_unless_they_were_to_be_kept():
    write("in.csv", "x,remark,empty\n" + "".join(f"{at % 3},remark {at},\n" for at in range(60)))
    notes = run("load d in.csv").stderr
    assert "--text remark" in notes
    assert "--ignore empty" in notes
    assert "kept" not in run("load e in.csv --keep remark --keep empty").stderr

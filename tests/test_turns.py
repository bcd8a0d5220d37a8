"""An open database lets other programs have the file, and sees what they have changed."""

import os
import subprocess
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from conftest import force_shortlist, write
from test_faults import KNNDB, started

import knndb
from knndb.storage import lease, waiting

HEAVY = {"body_mass_g": 9000}
MORE = "species,island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,year\nEmperor,,,,,9000,,\n"


def nearest_label(db):
    return db.neighbours("penguins", query=HEAVY, k=1, missing="skip")["label"][0]


def wait_until_free(path):
    """This program cannot open a file in a second way until it has closed the first."""
    deadline = time.monotonic() + 60
    while True:
        try:
            return duckdb.connect(f"duckdb:{path}", read_only=True).close()
        except duckdb.Error:
            assert time.monotonic() < deadline
            time.sleep(0.02)


def test_an_idle_database_lets_go_of_the_file_and_takes_it_again(stored, monkeypatch):
    monkeypatch.setattr(lease, "IDLE_SECONDS", 0.05)
    with knndb.open() as db:
        assert nearest_label(db) == "Gentoo"
        wait_until_free(stored)
        assert nearest_label(db) == "Gentoo"
        assert len(db.runs.list()) == 3


def test_a_busy_database_gives_way_to_a_command_and_sees_its_change(stored):
    with knndb.open() as db:
        labels = [nearest_label(db)]
        with started(*KNNDB, "load", "penguins", write("more.csv", MORE), "--append") as child:
            while child.poll() is None:
                labels.append(nearest_label(db))
            assert child.returncode == 0, child.stderr.read()
        assert (labels[0], nearest_label(db)) == ("Gentoo", "Emperor")
        assert len(db.runs.list()) == len(labels) + 2
    assert not list(Path().glob(".*waiting"))


def test_an_index_that_another_program_has_rebuilt_is_read_again(monkeypatch):
    force_shortlist(monkeypatch, "tree")
    rng = np.random.default_rng(0)
    examples = pa.table({"x": rng.random(3000), "y": rng.random(3000)})
    with knndb.open() as db:
        db.load("d", examples)
        db.examples.remove("d", range(1, 800))
        before = list(db.neighbours("d", examples[:50], save=False))
        tree = db._workspace._trainings[next(iter(db._workspace._trainings))].remember("stored index", None).tree
        subprocess.run([*KNNDB, "compact"], check=True, capture_output=True)
        assert list(db.neighbours("d", examples[:50], save=False)) == before
        (training,) = db._workspace._trainings.values()
        assert (tree.size[0], training.remember("stored index", None).tree.size[0]) == (3000, 2201)


def test_the_mark_of_a_killed_command_is_passed_over(stored):
    waiting.announce(stored)
    assert waiting.is_anyone_waiting(stored)
    os.utime(next(Path().glob(".*waiting")), (0, time.time() - 5))
    assert not waiting.is_anyone_waiting(stored)

"""A program may have other connections to knndb's file. They lose no write, and keep their settings."""

import contextlib
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest
import threadpoolctl
from conftest import NEW_PENGUINS, PENGUINS, rows

import knndb
from knndb.common.threads import blas_threads


def second_knndb(path):
    other = knndb.open(path)
    other.datasets.list()
    return other


def through_a_symlink(path):
    Path("link.duckdb").symlink_to(path)
    return duckdb.connect("link.duckdb")


OTHERS = {
    "knndb": second_knndb,
    "duckdb": duckdb.connect,
    "relative": lambda path: duckdb.connect(f"examples/../{path.name}"),
    "prefixed": lambda path: duckdb.connect(f"duckdb:{path}"),
    "symlink": through_a_symlink,
    "cursor": lambda path: duckdb.connect(path).cursor(),
}


def datasets():
    return [row["dataset"] for row in rows("datasets list")]


@pytest.mark.thorough
@pytest.mark.parametrize("kind", OTHERS)
def test_compact_refuses_until_it_is_alone_and_no_write_is_lost(stored, kind):
    other = OTHERS[kind](stored)
    with knndb.open() as db:
        with pytest.raises(knndb.KnnError, match="also open elsewhere in this program"):
            db.compact()
        db.load("after", [{"x": 1}])
        other.close()
        del other
        db.compact()
        db.load("later", [{"x": 1}])
    assert datasets() == ["after", "later", "penguins"]


def test_compact_sees_a_connection_that_came_after_its_own(stored):
    with second_knndb(stored) as db, second_knndb(stored) as other:
        with pytest.raises(knndb.KnnError, match="also open"):
            db.compact()
        other.load("after", [{"x": 1}])
    assert datasets() == ["after", "penguins"]


def test_compact_leaves_an_open_transaction_to_commit(stored):
    with duckdb.connect(stored) as own, knndb.open() as db:
        own.execute("BEGIN; CREATE TABLE mine AS SELECT 7 AS n")
        with pytest.raises(knndb.KnnError, match="this program"):
            db.compact()
        own.commit()
    assert rows("sql 'FROM mine'") == [{"n": "7"}]


def test_compact_refuses_a_file_that_is_attached(stored):
    with duckdb.connect() as own:
        own.execute(f"ATTACH '{stored}' AS theirs")
        with pytest.raises(knndb.KnnError, match="open in this program"):
            knndb.open().compact()
        own.execute("CREATE TABLE theirs.mine AS SELECT 7 AS n")
    assert rows("sql 'FROM mine'") == [{"n": "7"}]


def test_compact_refuses_a_file_with_a_hard_link(stored):
    Path("link.duckdb").hardlink_to(stored)
    with knndb.open() as db, pytest.raises(knndb.KnnError, match="hard link"):
        db.compact()
    assert stored.samefile("link.duckdb")


@pytest.mark.parametrize("kind", ["knndb", "duckdb", "prefixed"])
def test_no_connection_gets_in_while_compact_works(stored, monkeypatch, kind):
    refusals = []

    def intrude(*_):
        with pytest.raises((knndb.KnnError, duckdb.Error)) as refusal:
            OTHERS[kind](stored)
        refusals.append(refusal)

    monkeypatch.setattr(shutil, "copymode", intrude)
    with knndb.open() as db:
        db.compact()
    assert len(refusals) == 1


OWN_SETTINGS = """
    SET memory_limit = '3GB'; SET threads = 3; SET temp_directory = 'mine'; SET checkpoint_threshold = '1GB';
    SET disabled_optimizers = 'top_n'; SET autoload_known_extensions = true
"""


def settings(connection):
    return connection.sql("SELECT name, value FROM duckdb_settings()").fetchall()


@pytest.mark.thorough
@pytest.mark.parametrize("own_settings", ["", OWN_SETTINGS], ids=["default", "own"])
@pytest.mark.parametrize("kind", ["duckdb", "prefixed"])
def test_a_program_keeps_its_settings(stored, kind, own_settings):
    own = OTHERS[kind](stored)
    own.execute(own_settings)
    before = settings(own)
    with knndb.open(threads=1, memory="200MB") as db, knndb.open(threads=4) as other:
        for call in (
            lambda: db.load("d", PENGUINS, label="species"),
            lambda: other.classify("d", NEW_PENGUINS),
            lambda: db.evaluate("d"),
            lambda: other.sql("FROM runs"),
            db.close,
            lambda: other.audit("d"),
        ):
            call()
            assert settings(own) == before
        with pytest.raises(knndb.KnnError, match="halfway"):
            other.classify("d", NEW_PENGUINS, where="error('halfway' || example.sex)")
    assert settings(own) == before


def test_searches_that_overlap_leave_a_program_its_settings(stored):
    own = duckdb.connect(stored)
    own.execute(OWN_SETTINGS)
    before = settings(own)
    first_began, second_began = threading.Event(), threading.Event()
    threads = []

    def first_progress(*_):
        first_began.set()
        assert second_began.wait(60)

    def second_progress(*_):
        second_began.set()
        first_search.result(60)
        threads.append(dict(settings(own))["threads"])

    with (
        knndb.open(threads=2, progress=first_progress) as first,
        knndb.open(threads=1, progress=second_progress) as second,
        ThreadPoolExecutor(1) as pool,
    ):
        first_search = pool.submit(first.classify, "penguins", NEW_PENGUINS, save=False)
        assert first_began.wait(60)
        second.classify("penguins", NEW_PENGUINS, save=False)
    assert set(threads) == {"1"}
    assert settings(own) == before


def test_a_second_knndb_can_raise_the_memory(stored):
    with second_knndb(stored), knndb.open(memory="4GiB") as db:
        assert db.sql("SELECT current_setting('memory_limit') AS size")["size"] == ["2.0 GiB"]  # its half


def test_limits_on_matrix_threads_that_overlap_leave_none_behind():
    def limit():
        return min(each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas")

    with threadpoolctl.threadpool_limits(2, "blas"), contextlib.ExitStack() as second:
        with blas_threads(1):
            second.enter_context(blas_threads(1))
        assert limit() == 1
        second.close()
        assert limit() == 2

import csv
import functools
import io
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import knndb
from knndb.cli import cli
from knndb.search import in_memory, planning, strategy
from knndb.search.shortlists.tree import TreeShortlist
from knndb.storage import lease, opening

ROOT = Path(__file__).parent.parent
PENGUINS = ROOT / "examples" / "penguins.csv"
NEW_PENGUINS = ROOT / "examples" / "new_penguins.csv"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KNNDB_DB", raising=False)


@pytest.fixture(scope="session")
def empty_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "knndb.duckdb"
    opening._make_empty(path)
    return path


@pytest.fixture(autouse=True)
def new_files_are_copies(empty_file, monkeypatch):
    """To define the views takes longer than most tests do. Tests that start a process still make their own file."""
    monkeypatch.setattr(opening, "_make_empty", functools.partial(shutil.copy, empty_file))


@pytest.fixture(autouse=True)
def never_idle(monkeypatch):
    """Or what a test sees would depend on how long it takes."""
    monkeypatch.setattr(lease, "IDLE_SECONDS", 300)


@pytest.fixture
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("db")
    with knndb.open(folder / "knndb.duckdb") as database:
        yield database
    shutil.rmtree(folder)


@pytest.fixture
def penguins(db):
    db.load("penguins", PENGUINS, label="species")
    return db


@pytest.fixture(scope="session")
def penguin_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "knndb.duckdb"
    with knndb.open(path) as database:
        database.load("penguins", PENGUINS, label="species")
        database.classify("penguins", NEW_PENGUINS, run="monday")
    return path


@pytest.fixture
def stored(penguin_file, tmp_path):
    """The default database file, holding the penguins and the run `monday`, beside the example files."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return Path(shutil.copy(penguin_file, tmp_path))


def run(command, status=0, input=None):
    """Run a command line in this process, and check its exit status."""
    result = CliRunner().invoke(
        cli, shlex.split(command) if isinstance(command, str) else command, input, catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result


def rows(command):
    return list(csv.DictReader(io.StringIO(run(command).stdout, newline="")))


def assert_same(found, expected):
    """Two results, but for rounding."""
    assert len(expected) > 0
    for column in expected.columns:
        cells = expected.to_arrow()[column].to_pylist()
        about = [pytest.approx(cell, rel=1e-12, abs=0) if isinstance(cell, float) else cell for cell in cells]
        assert found.to_arrow()[column].to_pylist() == about, column


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def force_shortlist(monkeypatch, kind):
    """Have every search use one shortlist, whatever that would cost. Where that one cannot, the matrix serves."""

    def choose(engine, training, measure, queries, request, may_sample=True):
        suits = {"direct": in_memory.suits_direct, "k-d tree": in_memory.suits_kd_tree}.get(kind)
        if suits and suits(training, measure, queries, request):
            prepared = in_memory.prepared(kind, planning.plan_in_memory(engine, training, measure, queries, request))
            if prepared is not None:
                return prepared
        with_tree = kind == "tree" and not measure.with_lists
        plan = planning.plan_for(engine, training, measure, queries, request, with_tree)
        return TreeShortlist(plan, plan.index.tree) if with_tree else strategy.without_tree(plan, use_matrix=True)

    monkeypatch.setattr(strategy, "choose", choose)

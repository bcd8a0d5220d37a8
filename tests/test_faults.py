"""Real processes that are killed, interrupted, starved of disk, and started all at once."""

import contextlib
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from conftest import NEW_PENGUINS, PENGUINS, rows, run

import knndb

pytestmark = pytest.mark.thorough

KNNDB = [sys.executable, "-m", "knndb"]
# Runs a command, but stops for good just after one of knndb's functions has first returned.
PAUSING = """
import importlib, pathlib, sys, time
from knndb.cli import main
module, name = sys.argv.pop(1).rsplit(".", 1)
module = importlib.import_module(module)
original = getattr(module, name)
def pausing(*arguments, **options):
    original(*arguments, **options)
    pathlib.Path("paused").touch()
    time.sleep(600)
setattr(module, name, pausing)
main()
"""
# Runs a command under a knndb that has one more migration, which writes a lot.
MIGRATING = """
import pathlib
from knndb.cli import main
from knndb.storage import formats
known = formats.migrations()
later = pathlib.Path("9999_later.sql")
later.write_text("CREATE TABLE _knndb.later AS SELECT random() FROM range(2000000); COPY (SELECT 1) TO 'paused';"
                 "SELECT sum(hash(i)) FROM range(100000000000) t(i);")
formats.migrations = lambda: [*known, later]
main()
"""
MIDWAY = {
    "load": [PAUSING, "knndb.index.stored.build_index", "load", "penguins", "big.csv", "--replace"],
    "run": [PAUSING, "knndb.storage.measures.write", "classify", "penguins", str(PENGUINS), "-k", "300"],
    "compact": [PAUSING, "shutil.copymode", "compact"],
    "migration": [MIGRATING, "datasets", "list"],
}


@contextlib.contextmanager
def started(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    # A background job ignores Ctrl-C, and so would its children.
    with subprocess.Popen(
        arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def wait_for(condition, child):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        assert child.poll() is None, child.stderr.read()
        time.sleep(0.01)


def contents():
    with knndb.open(read_only=True) as db:
        return [
            list(db.sql(f"FROM {table} ORDER BY ALL"))
            for table in ("example_values", "neighbours", "_knndb.migrations")
        ]


def big_file(size=150_000):
    pyarrow.csv.write_csv(
        pa.table({name: np.random.default_rng(at).random(size) for at, name in enumerate("abc")}), "big.csv"
    )


def on_a_small_disk(limit, command):
    """Python would leave bytecode cut off at the limit, for later tests to trip over."""
    return subprocess.run(
        command,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
@pytest.mark.parametrize("work", MIDWAY)
def test_a_signal_midway_leaves_the_database_as_it_was(stored, work, blow):
    big_file()
    before = contents()
    with started(sys.executable, "-c", *MIDWAY[work]) as child:
        wait_for(Path("paused").exists, child)
        time.sleep(0.2)
        child.send_signal(blow)
        assert "Traceback" not in child.communicate(timeout=60)[1]
        assert child.returncode != 0
    assert contents() == before
    run(f"classify penguins {NEW_PENGUINS}")
    run("compact")
    assert not list(Path().glob(".*draft*"))


@pytest.mark.parametrize(
    "command",
    ["neighbours d big.csv --search scan", "sql SELECT/**/sum(hash(i))FROM/**/range(1000000000000)t(i)"],
    ids=["search", "sql"],
)
def test_ctrl_c_stops_work_that_would_take_hours(command):
    big_file()
    run("load d big.csv")
    with started(*KNNDB, *command.split()) as child:
        # A process's user time is the 14th field of its status line, in hundredths of a second.
        wait_for(lambda: int(Path(f"/proc/{child.pid}/stat").read_text().split()[13]) > 250, child)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=20)[1].strip() == "Aborted!"
    assert rows("runs list") == []


@pytest.mark.parametrize("work", MIDWAY)
def test_a_full_disk_leaves_the_database_as_it_was(stored, work):
    big_file()
    before, arguments = contents(), MIDWAY[work]
    command = [sys.executable, "-c", *arguments] if work == "migration" else [*KNNDB, *arguments[2:]]
    limit = stored.stat().st_size // 4 if work in ("compact", "run") else stored.stat().st_size
    failed = on_a_small_disk(limit, command)
    assert failed.returncode == 1
    assert "disk full" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert contents() == before
    run(f"classify penguins {NEW_PENGUINS}")


def test_a_full_disk_while_creating_leaves_no_file():
    failed = on_a_small_disk(20_000, [*KNNDB, "load", "d", PENGUINS])
    assert (failed.returncode, list(Path().iterdir())) == (1, [])


@pytest.mark.parametrize("limit", [900_000, 1_500_000])
def test_a_disk_that_fills_at_the_commit_gives_one_line(limit):
    failed = on_a_small_disk(limit, [*KNNDB, "load", "d", PENGUINS])
    assert failed.returncode == 1
    assert failed.stderr.count("\n") == 1
    assert "disk full" in failed.stderr


def test_a_file_system_without_room_is_called_a_full_disk():
    Path("small").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1500k none small && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a file system here")
    command = [*mounted, *KNNDB, "--db", "small/d.duckdb", "load", "d", PENGUINS]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.stderr.startswith("Error: Stopped by a full disk.")
    assert failed.stderr.count("\n") == 1


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_an_output_is_never_half_written(stored, name):
    Path(name).write_text("earlier")
    failed = on_a_small_disk(3000, [*KNNDB, "datasets", "export", "penguins", "-o", name])
    assert (failed.returncode, Path(name).read_text()) == (1, "earlier")
    assert failed.stderr.startswith(f"Error: Cannot write {name}")
    assert not list(Path().glob(".*draft*"))


@pytest.mark.parametrize(
    "target", ["knndb.duckdb", "./knndb.duckdb.wal", "examples/../examples/new_penguins.csv", "link.csv"]
)
def test_an_output_never_overwrites_the_database_or_an_input(stored, target):
    Path("link.csv").hardlink_to(stored)
    assert (
        "will not be overwritten"
        in run(f"classify penguins examples/new_penguins.csv --format csv -o {target}", 1).stderr
    )
    assert len(rows("runs list")) == 1


def test_eight_commands_at_once_all_succeed():
    for commands in (
        [["load", f"d{at}", PENGUINS, "--label", "species"] for at in range(8)],
        [
            ["compact"] if at == 3 else ["classify", f"d{at}", NEW_PENGUINS, *["--no-save"] * (at % 2)]
            for at in range(8)
        ],
    ):
        with contextlib.ExitStack() as stack:
            children = [stack.enter_context(started(*KNNDB, *command)) for command in commands]
            complaints = [child.communicate(timeout=120)[1] for child in children]
            assert [child.returncode for child in children] == [0] * 8, complaints
    assert (len(rows("datasets list")), len(rows("runs list"))) == (8, 4)


def test_readers_share_the_file_and_a_writer_says_who_holds_it(stored):
    with duckdb.connect(stored, read_only=True):
        assert (
            subprocess.run(
                [*KNNDB, "--wait", "0", "classify", "penguins", NEW_PENGUINS, "--no-save"], capture_output=True
            ).returncode
            == 0
        )
        failed = subprocess.run(
            [*KNNDB, "--wait", "0.2", "classify", "penguins", NEW_PENGUINS], capture_output=True, text=True
        )
    assert f"(PID {os.getpid()})" in failed.stderr
    assert "`knndb backup`" in failed.stderr
    assert not list(Path().glob(".*waiting"))


def test_a_lock_on_windows_is_waited_for_and_its_holder_named(stored, monkeypatch):
    holder = "C:\\Tools\\duckdb.exe (PID 4242)"
    locked = duckdb.IOException(f'IO Error: Cannot open file "{stored}": ...\r\n\nFile is already open in \n{holder}')
    monkeypatch.setattr(duckdb, "connect", mock.Mock(wraps=duckdb.connect, side_effect=[locked, locked, mock.DEFAULT]))
    assert len(rows("runs list")) == 1
    duckdb.connect.side_effect = locked
    assert f"still in use by {holder}" in run("--wait 0.1 runs list", 1).stderr


def test_reading_works_on_a_read_only_file(stored):
    stored.chmod(0o444)
    before = stored.read_bytes()
    for command in (
        "classify penguins -q sex=male --no-save",
        "evaluate penguins --vdm",
        "explain monday 1",
        "audit penguins",
    ):
        run(command)
    assert "--no-save" in run("classify penguins -q sex=male", 1).stderr
    assert stored.read_bytes() == before


def test_a_closed_pipe_ends_quietly(stored):
    with started(*KNNDB, "sql", "FROM range(1000000)") as child:
        child.stdout.readline()
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == ("", 0)


def test_a_terminal_gets_a_table_and_a_progress_bar():
    big_file(60_000)
    run("load d big.csv")
    screen, terminal = pty.openpty()
    shown = b""
    with started(
        *KNNDB, "neighbours", "d", "big.csv", stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(terminal)
        with contextlib.suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
            while chunk := reader.read(65536):
                shown += chunk
    assert b"Searching" in shown
    assert "────".encode() in shown

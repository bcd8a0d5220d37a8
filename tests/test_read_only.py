"""A file that cannot be written is read whole, whatever its age, and is left as it is."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from conftest import PENGUINS, rows

import knndb
from knndb.storage import formats

FORMATS = Path(__file__).with_name("formats")
QUERY = {"weight": 70, "meal": "snack", "town": "Bergen"}


def as_a_user(command):
    """Without the superuser's right to write anywhere."""
    limited = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []
    return subprocess.run([*limited, sys.executable, "-m", "knndb", *command.split()], capture_output=True, text=True)


@pytest.fixture
def read_only_folder(tmp_path):
    yield lambda: tmp_path.chmod(0o555)
    tmp_path.chmod(0o755)


@pytest.fixture
def oldest():
    path = Path("knndb.duckdb")
    path.write_bytes(gzip.decompress((FORMATS / "1.duckdb.gz").read_bytes()))
    return path


def test_a_new_database_in_a_read_only_folder_is_refused_as_that(read_only_folder, tmp_path):
    read_only_folder()
    assert f"the folder {tmp_path} is read-only" in as_a_user(f"load d {PENGUINS}").stderr


@pytest.mark.parametrize("command", [f"load d {PENGUINS}", "classify penguins -q sex=male", "compact"])
def test_a_write_in_a_read_only_folder_is_refused_as_that(stored, read_only_folder, command):
    before = stored.read_bytes()
    read_only_folder()
    complaint = as_a_user(command).stderr
    assert "read-only" in complaint
    assert "--no-save" in complaint
    assert stored.read_bytes() == before


def test_an_older_file_in_a_read_only_folder_is_read(oldest, read_only_folder):
    before = oldest.read_bytes()
    read_only_folder()
    done = as_a_user("classify cases -q weight=70 -q meal=snack -q town=Bergen --model best --no-save")
    assert "\n1,under," in done.stdout, done.stderr
    assert oldest.read_bytes() == before


def test_an_older_read_only_file_opens_whole(oldest, tmp_path_factory, monkeypatch):
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    before = oldest.read_bytes()
    oldest.chmod(0o444)
    with knndb.open() as db:
        for view, expected in json.loads((FORMATS / "1.json").read_text()).items():
            columns = ", ".join(f"CAST({column} AS VARCHAR) AS {column}" for column in expected["columns"])
            found = db.sql(f"SELECT {columns} FROM {view} ORDER BY ALL")
            assert [list(row.values()) for row in found] == expected["rows"], view
        assert db.classify("cases", query=QUERY, model="best", save=False)["prediction"] == ["under"]
        with pytest.raises(knndb.KnnError, match="read-only"):
            db.classify("cases", query=QUERY)
    assert oldest.read_bytes() == before
    assert list(Path().iterdir()) == [oldest]
    assert not list(temporary.rglob("*.duckdb*"))


def test_an_older_file_is_read_beside_another_reader_and_upgraded_later(oldest):
    with duckdb.connect(oldest, read_only=True) as client:
        with knndb.open(read_only=True) as db:
            assert db.classify("cases", query=QUERY, model="best", save=False)["prediction"] == ["under"]
        assert formats.format_of(client) == 1
    assert rows("datasets list")
    with duckdb.connect(oldest, read_only=True) as client:
        assert formats.format_of(client) == len(formats.migrations())


@pytest.mark.parametrize("way", ["writing", "reading", "read-only file"])
def test_the_views_of_an_older_knndb_are_refreshed(stored, way):
    with duckdb.connect(stored) as client:
        client.execute("CREATE OR REPLACE VIEW votes AS SELECT 'stale' AS run")
        client.execute("UPDATE _knndb.definitions SET digest = 'of an older knndb'")
    if way == "read-only file":
        stored.chmod(0o444)
    with knndb.open(read_only=way == "reading") as db:
        assert set(db.sql("FROM votes")["run"]) == {"monday"}

"""Tables and queries in other databases. PostgreSQL is a throwaway server on a socket in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sa
from conftest import run
from sheets import cells_of

import knndb
from knndb import readers
from knndb.common.resources import Resources
from knndb.options.sources import ReadOptions
from knndb.readers.typed.remote import _without_secrets

TABLES = """
CREATE TABLE "Foo" AS SELECT 'upper' AS name;
CREATE TABLE foo AS SELECT 'lower' AS name;
CREATE TABLE fruit (key uuid, name text, x numeric, extra jsonb, photo bytea, tags text[], v float8[]);
INSERT INTO fruit VALUES
    ('00000000-0000-0000-0000-000000000001', 'apple', 1.5, '{"a": 1}', 'abc', '{u}', '{1,0}'),
    ('00000000-0000-0000-0000-000000000002', 'pear', 9, '{"a": 2}', 'def', '{v,w}', '{0,1}');
CREATE MATERIALIZED VIEW names AS SELECT name FROM fruit;
"""


@pytest.fixture(scope="module")
def postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    # Not under pytest's folder, which another user cannot enter, and whose path is too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)

        def call(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, capture_output=True)

        call("initdb", "--no-sync", "--auth=trust", "--username=ann", "--encoding=UTF8")
        call("pg_ctl", "start", "--wait", "--log=log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off")
        try:
            url = f"postgresql+psycopg://ann@/postgres?host={folder}"
            with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
                connection.exec_driver_sql(TABLES)
            yield url
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


def test_the_exact_name_comes_first(postgres):
    assert cells_of(postgres, table="Foo") == cells_of(postgres, table="public.Foo") == {"name": ["upper"]}
    assert cells_of(postgres, table="foo") == {"name": ["lower"]}
    with pytest.raises(knndb.KnnError, match="exact name"):
        cells_of(postgres, table="FOO")


def test_a_select_goes_as_typed(postgres):
    select = "SELECT name, '%s :x %%' AS signs FROM fruit WHERE name LIKE 'a%';"
    assert cells_of(postgres, select=select) == {"name": ["apple"], "signs": ["%s :x %%"]}


def test_rows_are_fetched_through_a_cursor_on_the_server(postgres):
    """The last row fails, so any sheet that arrives was read before the server had computed them all."""
    options = ReadOptions(select="SELECT 1 / (400000 - n) AS x FROM generate_series(1, 400000) AS n")
    sheets = readers.batches(postgres, options, Resources(memory=1, threads=1))
    assert len(next(sheets)) > 0
    with pytest.raises(knndb.KnnError, match="division by zero"):
        list(sheets)


@pytest.mark.parametrize("name", ["names", "Names"])
def test_a_materialized_view_is_a_table(postgres, name):
    assert cells_of(postgres, table=name) == {"name": ["apple", "pear"]}


def test_nested_and_binary_columns_can_be_ignored(db, postgres):
    with pytest.raises(knndb.KnnError, match=r"'extra'.*--ignore"):
        db.load("d", postgres, table="fruit", label="name", id="key")
    db.load("d", postgres, table="fruit", label="name", id="key", ignore=["extra", "photo", "tags"])
    found = db.datasets.export("d")
    assert (found["key"][0], [v[1] for v in found["v"]]) == ("00000000-0000-0000-0000-000000000001", [0, 1])
    assert db.classify("d", postgres, table="fruit", k=1)["prediction"] == ["apple", "pear"]


def test_a_failure_keeps_all_but_the_secrets(postgres):
    url = postgres.replace("ann@", "ann:s3cret@") + "&connect_timeout=10"
    with pytest.raises(knndb.KnnError, match=r'"ann 10 \*\*\*" does not exist'):
        cells_of(url, select='SELECT "ann 10 s3cret"')


@pytest.mark.parametrize(
    ("url", "masked"),
    [
        ("postgresql://ann@127.0.0.1/db?connect_timeout=1", "127.0.0.1 refused ann: abc"),
        ("postgresql://ann:1@127.0.0.1/db", "127.0.0.1 refused ann: abc"),
        ("postgresql://ann:abc@127.0.0.1/db", "127.0.0.1 refused ann: ***"),
        ("postgresql://ann:x@abc@127.0.0.1/db", "127.0.0.1 refused ann: ***"),
        ("postgresql://127.0.0.1/db?user=ann&sslpassword=abc", "127.0.0.1 refused ann: ***"),
    ],
)
def test_only_secrets_are_masked(url, masked):
    assert _without_secrets("127.0.0.1 refused ann: abc", sa.make_url(url)) == masked


@pytest.mark.parametrize(
    "url", ["nosuch://ann:s3cret@localhost/db", "sqlite://ann:s3cret@/absent.db", "postgresql://ann:s3cret@:x:/"]
)
def test_credentials_are_never_printed(url):
    assert "s3cret" not in run(f"load d {url} --table t", 1).output

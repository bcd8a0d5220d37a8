"""Nothing stored is lost, replaced by accident, or changed by what comes later."""

import gzip
import json
import random
import shutil
import sqlite3
from pathlib import Path

import duckdb
import pytest
from conftest import NEW_PENGUINS, PENGUINS, rows, run, write

import knndb
from knndb.storage import formats

FORMATS = Path(__file__).with_name("formats")
RUN_VIEWS = ("runs", "query_values", "neighbours", "neighbour_values", "votes", "predictions", "contributions")


def record(db, name):
    return {view: list(db.sql(f"FROM {view} WHERE run = ? ORDER BY ALL", [name])) for view in RUN_VIEWS}


@pytest.mark.thorough
@pytest.mark.parametrize("options", [{}, {"prototypes": "centroid"}, {"scale": "rank", "vdm": True}], ids=str)
def test_a_run_reads_the_same_after_every_kind_of_change(stored, options):
    with knndb.open() as db:
        db.weights.set("penguins", "w", island=2)
        found = db.classify("penguins", query={"island": "Atlantis", "bill_length_mm": "40.50"}, weights="w", **options)
        before, nearest = (
            record(db, found.name),
            db.neighbours("penguins", query={"bill_length_mm": 40.5}, save=False)["example"],
        )
        explained = db.explain(found, 1).to_dict()
        for change in (
            lambda: db.load(
                "penguins", write("more.csv", PENGUINS.read_text().replace("Dream", "Atlantis")), append=True
            ),
            lambda: db.examples.relabel("penguins", {nearest[0]: "Emperor"}),
            lambda: db.examples.remove("penguins", nearest[1:]),
            lambda: db.attributes.set("penguins", "year", type="nominal"),
            lambda: db.weights.drop("penguins", "w"),
            lambda: db.load("penguins", NEW_PENGUINS, replace=True),
            db.compact,
        ):
            change()
            assert record(db, found.name) == before
        assert db.explain(found, 1).to_dict() == explained
        assert db.datasets.list()["version"] == [6]


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(3))
def test_random_edits_and_runs_match_a_simple_model(seed):
    rng = random.Random(seed)
    examples, loaded, runs = {}, 0, {}
    with knndb.open() as db:
        for step in range(22):
            action = (
                rng.choice(["append", "append", "remove", "relabel", "run", "run", "replace", "compact"])
                if step
                else "replace"
            )
            if action in ("append", "replace"):
                new = [
                    {"x": rng.randint(0, 10**6), "y": rng.choice("abc")}
                    for _ in range(rng.randint(1, 8) if action == "append" else 60)
                ]
                db.load("d", new, label="y", **{action: True})
                examples, loaded = (examples, loaded) if action == "append" else ({}, 0)
                examples |= {str(loaded + number): row for number, row in enumerate(new, start=1)}
                loaded += len(new)
            elif action == "remove":
                db.examples.remove("d", gone := rng.sample(sorted(examples), 3))
                examples = {name: row for name, row in examples.items() if name not in gone}
            elif action == "relabel":
                db.examples.relabel("d", {(name := rng.choice(sorted(examples))): "z"})
                examples[name] = examples[name] | {"y": "z"}
            elif action == "run":
                x = rng.randint(0, 10**6) + 0.25
                nearest = sorted(examples, key=lambda name: abs(examples[name]["x"] - x))[:3]
                runs[db.classify("d", query={"x": x}, k=3).name] = [
                    (name, examples[name]["y"], examples[name]["x"]) for name in nearest
                ]
            else:
                db.compact()
            assert list(db.datasets.export("d")) == list(examples.values())
            assert sorted(db.sql("FROM examples")["example"]) == sorted(examples)
            for name, expected in runs.items():
                found = db.sql(
                    "SELECT example, label, number FROM neighbours JOIN neighbour_values USING (run, query, example) "
                    "WHERE run = ? ORDER BY rank",
                    [name],
                )
                assert [tuple(row.values()) for row in found] == expected


@pytest.mark.parametrize(
    "command",
    [
        "load penguins examples/penguins.csv",
        "classify penguins -q sex=male --run monday",
        "weights learn penguins w",
        "prototypes penguins few --method centroid",
    ],
)
def test_nothing_is_replaced_by_accident(stored, command):
    run("weights set penguins w year=0")
    run("prototypes penguins few --method medoid")
    assert "--replace" in run(command, 1).stderr
    run(f"{command} --replace")


def test_an_append_cannot_change_the_options_or_drop_a_column(stored):
    assert "--label differs" in run("load penguins examples/penguins.csv --append --label sex", 2).stderr
    extra = write("more.csv", PENGUINS.read_text().replace("\n", ",1\n").replace("year,1", "year,tag"))
    assert "no column 'tag'" in run(f"load penguins {extra} --append", 1).stderr
    assert rows("datasets")[0]["version"] == "1"


def test_dropping_runs_needs_consent_and_compact_erases_the_data(stored):
    secrets = "".join(f"{at},Rumpelstiltskin{at % 3}\n" for at in range(200_000))
    run(f"load secret {write('secret.csv', f'x,name{chr(10)}{secrets}')}")
    run("neighbours secret -q x=1")
    assert "--yes" in run("datasets drop secret", 1).stderr
    assert b"Rumpelstiltskin" in stored.read_bytes()
    size, monday = stored.stat().st_size, rows("runs show monday")
    stored.chmod(0o600)
    run("datasets drop secret --yes")
    run("compact")
    assert b"Rumpelstiltskin" not in stored.read_bytes()
    assert stored.stat().st_size < size
    assert stored.stat().st_mode & 0o777 == 0o600
    assert rows("runs show monday") == monday
    assert rows("sql \"SELECT tags['storage_version'] AS v FROM duckdb_databases() WHERE NOT internal\"") == [
        {"v": "v1.4.0+"}
    ]
    assert not rows("sql \"FROM duckdb_columns() WHERE schema_name = 'main' AND NOT internal AND comment IS NULL\"")


def test_compact_erases_a_removed_example_s_words():
    with knndb.open() as db:
        db.load("d", [{"x": 1, "who": "Rumpelstiltskin"}, {"x": 2, "who": "Ann"}, {"x": 3, "who": "Bo"}], keep=["who"])
        db.examples.remove("d", [1])
        db.compact()
        assert b"umpelstiltskin" not in Path("knndb.duckdb").read_bytes()
        db.load("d", [{"x": 4, "who": "Cy"}], append=True)
        assert db.datasets.export("d")["who"] == ["Ann", "Bo", "Cy"]


@pytest.mark.parametrize("kind", ["csv", "empty", "sqlite", "truncated", "newer"])
def test_another_kind_of_file_is_refused_untouched(stored, kind):
    path = Path("other.csv" if kind == "csv" else "other.db")
    path.write_bytes(
        {"csv": b"a,b\n1,2\n", "truncated": stored.read_bytes()[:20_000], "newer": stored.read_bytes()}.get(kind, b"")
    )
    if kind == "sqlite":
        sqlite3.connect(path).execute("CREATE TABLE t (a)").connection.close()
    if kind == "newer":
        with duckdb.connect(path) as connection:
            connection.execute("INSERT INTO _knndb.migrations VALUES (99, 'later', now())")
    before = path.read_bytes()
    for command in "load d examples/penguins.csv", "datasets list":
        assert ("newer knndb" if kind == "newer" else "left as it is") in run(f"--db {path} {command}", 1).stderr
    assert path.read_bytes() == before


def test_only_load_creates_a_database():
    assert "knndb load" in run("classify d -q x=1", 1).stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize("theirs", ["TABLE Runs AS SELECT 7", "VIEW votes AS SELECT 7", "MACRO nearest() AS 7"])
def test_a_user_s_own_objects_are_never_replaced(theirs):
    with duckdb.connect("knndb.duckdb") as connection:
        connection.execute(f"CREATE {theirs}")
    before = Path("knndb.duckdb").read_bytes()
    assert "has its own" in run(f"load d {PENGUINS}", 1).stderr
    assert Path("knndb.duckdb").read_bytes() == before


def test_knndb_shares_a_file_with_a_user_s_tables():
    with duckdb.connect("knndb.duckdb") as connection:
        connection.execute("CREATE TABLE queries AS SELECT 7 AS mine; CREATE TABLE incoming AS SELECT 8 AS mine")
    for command in f"load d {PENGUINS} --label species", f"classify d {NEW_PENGUINS}", "compact":
        run(command)
    assert rows("sql 'FROM queries UNION ALL FROM incoming ORDER BY mine'") == [{"mine": "7"}, {"mine": "8"}]


def test_a_migration_that_fails_leaves_no_trace_and_a_good_one_is_applied_once(stored, monkeypatch):
    later = Path(write("9999_later.sql", "CREATE TABLE _knndb.later (a INTEGER); SELECT error('broken');"))
    known = formats.migrations()
    monkeypatch.setattr(formats, "migrations", lambda: [*known, later])
    assert "broken" in run("datasets list", 1).stderr
    later.write_text("CREATE TABLE _knndb.later (a INTEGER);")
    for _ in range(2):
        assert len(rows("sql 'FROM _knndb.migrations'")) == len(known) + 1


@pytest.mark.parametrize("number", range(1, len(formats.migrations()) + 1))
def test_a_database_of_each_released_format_opens_whole(number):
    with gzip.open(FORMATS / f"{number}.duckdb.gz") as packed, Path("knndb.duckdb").open("wb") as file:
        shutil.copyfileobj(packed, file)
    with knndb.open() as db:
        for view, expected in json.loads((FORMATS / f"{number}.json").read_text()).items():
            columns = ", ".join(f"CAST({column} AS VARCHAR) AS {column}" for column in expected["columns"])
            found = db.sql(f"SELECT {columns} FROM {view} ORDER BY ALL")
            assert [list(row.values()) for row in found] == expected["rows"], view
        query = {"weight": 70, "meal": "snack", "town": "Bergen"}
        assert db.classify("cases", query=query, model="best")["prediction"] == ["under"]
        db.load("cases", [query | {"ref": "new", "seen": "2024-05-01", "note": "", "outcome": "over"}], append=True)
        assert db.neighbours("cases", query=query | {"seen": "2024-05-01"}, k=1)["example"] == ["new"]


def as_format_1(typo):
    """The fixture of format 1, with 30 more weights, one of them wild, and a model that names no scale."""
    with gzip.open(FORMATS / "1.duckdb.gz") as packed, Path("knndb.duckdb").open("wb") as file:
        shutil.copyfileobj(packed, file)
    with duckdb.connect("knndb.duckdb") as old:
        old.execute(f"""
            CREATE TEMP TABLE now AS FROM _knndb.attributes WHERE dataset = 1 AND version = 4;
            INSERT INTO _knndb.examples SELECT 1, i, 'n' || i, 'over', NULL, i, 4, NULL, NULL FROM range(100, 130) t(i);
            INSERT INTO _knndb.example_values
                SELECT attribute, i, NULL, CASE WHEN name = 'weight' THEN if(i = 100, {typo}, i - 40) END
                FROM now, range(100, 130) t(i);
            UPDATE _knndb.versions SET examples = examples + 30 WHERE dataset = 1 AND version = 4;
            UPDATE _knndb.attributes SET missing = missing + 30 * (name <> 'weight')::INT,
                high = if(name = 'weight', {typo}, high) WHERE dataset = 1 AND version = 4;
            DELETE FROM _knndb.indexes;
            UPDATE _knndb.models SET settings = '{{"k": 1}}';
        """)


def test_format_1_gets_its_usual_ranges_while_its_models_and_runs_keep_their_scale():
    as_format_1(typo=7200)
    with knndb.open() as db:
        weight = db.sql("FROM attributes WHERE dataset = 'cases' AND attribute = 'weight'")[0]
        assert [weight[end] for end in ("low", "high", "usual_low", "usual_high")] == [58, 7200, 58, 90]
        query = {"weight": 50, "meal": "none", "town": "Oslo", "seen": "2024-03-03"}
        assert db.neighbours("cases", query=query, k=1)["distance"] == [8 / 32 / 4]
        in_sql = db.sql("FROM nearest('cases', MAP(?, ?), k := 1)", [list(query), list(map(str, query.values()))])
        assert in_sql["distance"] == [8 / 32 / 4]
        assert db.neighbours("cases", query=query, model="best")["distance"] == [8 / 7142 / 4]
        assert db.runs.show("second").settings["scale"] == "range"


def test_a_model_of_format_1_is_refused_if_its_dataset_has_had_another_label():
    as_format_1(typo=72)
    with duckdb.connect("knndb.duckdb") as old:
        old.execute("UPDATE _knndb.versions SET label = 'other' WHERE version = 1")
    assert "may have been tuned for an earlier label" in run("classify cases -q weight=1 --model best", 1).stderr

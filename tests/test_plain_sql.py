"""The plain SELECT gives the command's own result, in a DuckDB client that knows nothing of knndb."""

import gzip
import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import random_data
from conftest import ROOT, rows, run
from test_conformance import GIVEN_KINDS, case_of, table
from test_packaging import python

import knndb
from knndb import plain_sql
from knndb.options.declaration import declared
from knndb.options.metrics import METRICS
from knndb.options.settings import Settings

WORDS_OFF = {"colour": 0, "town": 0, "grade": 0}


def sql_for_search(db, task, dataset, source, **options):
    return getattr(db, task)(dataset, source, show_sql=True, **options).sql


def sql_for_run(db, name):
    return db.runs.sql(name)


def result_of(found):
    """The columns that the SELECT promises."""
    columns = ["query", "prediction"] if "prediction" in found.columns else found.columns
    return [tuple(row[column] for column in columns) for row in found]


def assert_same(found, expected):
    def nearly(value):
        return pytest.approx(value, rel=1e-9, abs=1e-14) if isinstance(value, float) else value

    assert [list(row) for row in found] == [list(map(nearly, row)) for row in expected]


class Bench:
    """A database, and a raw client on the same file."""

    def __init__(self, path):
        self.client = duckdb.connect(path)
        self.db = knndb.open(path)

    def check(self, task, dataset, queries, **options):
        expected = result_of(getattr(self.db, task)(dataset, queries, save=False, **options))
        sql = sql_for_search(self.db, task, dataset, queries, **options)
        assert expected
        assert "_knndb" not in sql
        assert_same(self.client.sql(sql).fetchall(), expected)
        return sql


def with_more_columns(data, seed):
    """Dates, ids, and words in another letter case. The last row has no known value."""
    rng, rows = np.random.default_rng(seed), random_data.as_table(data).to_pylist()
    for number, row in enumerate(rows):
        row["id"] = str(number * seed)
        row["day"] = f"2024-01-{rng.integers(1, 29):02}"
        if row["colour"] and number % 4 == 0:
            row["colour"] = row["colour"].upper()
    rows[-1] = dict.fromkeys(rows[-1]) | {"id": "999", "label": "no"}
    return rows


EXAMPLES = with_more_columns(random_data.mixed(1, 80, gaps=0.1), 1)
QUERIES = [*with_more_columns(random_data.mixed(2, 12, gaps=0.15, is_query=True), 2), EXAMPLES[41]]


def load(db):
    described = {"id": "id", "ordinal": {"grade": random_data.LEVELS}}
    db.load("d", EXAMPLES, label="label", **described)
    db.load("amounts", EXAMPLES, label="x", **described)
    db.weights.set("d", "uneven", x=2.5, colour=0.5, constant=0)
    db.weights.set("d", "numbers", x=2.5, stamp=0, day=0, **WORDS_OFF)
    db.weights.set("d", "colour", x=0, steps=0, stamp=0, constant=0, day=0, town=0, grade=0)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    bench = Bench(str(tmp_path_factory.mktemp("plain") / "knndb.duckdb"))
    load(bench.db)
    yield bench
    bench.db.close()
    bench.client.close()


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric(bench, metric):
    bench.check("neighbours", "d", QUERIES, metric=metric, weights="numbers" if metric == "cosine" else "uneven")


SEARCHES = [
    *({"scale": scale} for scale in declared(Settings)["scale"].option.choices),
    {"metric": "cosine", "scale": "rank", "weights": "numbers"},
    {"metric": "minkowski", "p": 3, "scale": "std", "missing": "skip", "average": True},
    {"metric": "euclidean", "scale": "range", "missing": "skip"},
    {"metric": "chebyshev", "scale": "range", "missing": "skip", "weights": "colour"},
    {"vdm": True, "smoothing": 2, "scale": "rank"},
    {"radius": 0.25},
    {"radius": 0.3, "k": 2},
    {"weights": "colour", "ties": "cut", "k": 7},
    {"prototypes": "centroid", "k": 2, "vdm": True, "scale": "rank"},
    {"prototypes": "medoid", "where": "example.id <> query.id"},
    {"where": "example.colour IN ('Red', 'BLUE') AND example.grade >= query.grade - 1 -- why not"},
    {"where": "example.day > query.day - 3 AND example.label <> query.label AND example.id > query.id"},
    {"where": "example.colour = query.colour OR query.colour = 'Teal'", "weights": "numbers"},
]


@pytest.mark.parametrize("options", SEARCHES, ids=str)
def test_neighbours(bench, options):
    bench.check("neighbours", "d", QUERIES, **options)


VOTES = [
    *({"vote": vote} for vote in declared(Settings)["vote"].option.choices),
    {"vote": "dudani", "balance": True, "k": 9},
    {"k": 2, "ties": "cut"},
    {"radius": 0.15},
    {"vote": "fuzzy", "fuzzifier": 3, "memberships": "keller", "vdm": True, "where": "example.x > 0"},
    {"vote": "fuzzy", "memberships": "keller", "radius": 0.3, "balance": True},
    {"prototypes": "centroid"},
]


@pytest.mark.parametrize("options", VOTES, ids=str)
def test_classify(bench, options):
    bench.check("classify", "d", QUERIES, **options)


def test_the_shares_of_the_vote_agree_too(bench):
    """A slip in the memberships might change no prediction."""
    options = {"vote": "fuzzy", "memberships": "keller", "metric": "gower", "k": 3, "ties": "cut", "balance": True}
    sql = sql_for_search(bench.db, "classify", "d", QUERIES, **options)
    found = bench.client.sql(sql.replace("predictions.label AS prediction", "confidence")).fetchall()
    expected = bench.db.classify("d", QUERIES, save=False, **options)
    assert_same(found, zip(expected["query"], expected["confidence"], strict=True))


REGRESSIONS = [{"vote": "dudani"}, {"vote": "inverse", "aggregate": "median", "radius": 0.2}]


@pytest.mark.parametrize("options", REGRESSIONS, ids=str)
def test_regress(bench, options):
    bench.check("regress", "amounts", QUERIES, **options)


@pytest.mark.parametrize("kind", GIVEN_KINDS)
def test_every_local_distance(bench, kind):
    case = case_of(kind)
    examples = random_data.as_table(table(case, 1, 100, 0.1, is_query=False))
    bench.db.load(kind, examples, label="label", **case.load)
    if case.attribute:
        bench.db.attributes.set(kind, "it", **case.attribute)
    queries = random_data.as_table(table(case, 2, 20, 0.1, is_query=True))
    assert f"'{kind}" in bench.check("neighbours", kind, queries, k=20, **case.search)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "learned", "vote": "exponential", "k": 30, "adjust": True},
        {"metric": "heom", "scale": "rank", "adjust": True, "aggregate": "median", "where": "example.steps > 0.2"},
    ],
)
def test_adjusted_labels(bench, options):
    bench.check("regress", "amounts", QUERIES, **options)


def test_a_learned_run_keeps_its_select_after_the_dataset_changes(bench):
    prices = [dict(row, x=None if row["x"] is None else 10 ** row["x"]) for row in EXAMPLES]
    bench.db.load("prices", prices[:60], label="x", id="id")
    found = bench.db.regress("prices", QUERIES, metric="learned", vote="exponential", adjust=True)
    bench.db.load("prices", prices[60:], append=True)
    sql = sql_for_run(bench.db, found.name)
    assert "target * exp(" in sql
    assert_same(bench.client.sql(sql).fetchall(), result_of(found))


def test_names_and_values_stay_text(bench):
    name, words = "it's */ --", ["a'); DROP TABLE x; --", "two\nlines", "{{ 1 }} $1 ? \\", "no\u00a0break\x1b[0m"]
    attribute = 'a "b" \'\n; SELECT 1 --'
    examples = [{attribute: word, "query": size, "class": word} for size, word in enumerate(words * 2)]
    bench.db.load(name, examples, label="class")
    sql = bench.check("classify", name, examples, k=1, vdm=True)
    assert sql.replace("\n", "").isprintable()
    assert bench.db.sql(sql)["prediction"] == bench.db.classify(name, examples, k=1, vdm=True)["prediction"]


@pytest.mark.thorough
def test_the_oldest_client_that_the_docs_name(tmp_path):
    searches = [("neighbours", "d", options) for options in SEARCHES]
    searches += [("classify", "d", options) for options in VOTES]
    searches += [("regress", "amounts", options) for options in REGRESSIONS]
    with knndb.open() as db:
        load(db)
        selects = [sql_for_search(db, task, dataset, QUERIES, **options) for task, dataset, options in searches]
        expected = [result_of(db.sql(select)) for select in selects]
    Path("selects.json").write_text(json.dumps(selects))
    python("-m", "pip", "install", "--target", "old", "duckdb==1.4.2")
    client = (
        "import duckdb, json; assert duckdb.__version__ == '1.4.2';"
        "client = duckdb.connect('knndb.duckdb', read_only=True);"
        "print(json.dumps([client.sql(select).fetchall() for select in json.load(open('selects.json'))]))"
    )
    for found, wanted in zip(json.loads(python("-c", client, path=tmp_path / "old")), expected, strict=True):
        assert_same(found, wanted)


RUNS = [
    ("neighbours", {"vdm": True, "scale": "rank", "weights": "uneven", "where": "query.colour = 'Teal'"}),
    ("neighbours", {"weights": "colour", "ties": "cut"}),
    ("classify", {"vote": "inverse", "balance": True, "radius": 0.25}),
    ("classify", {"prototypes": "centroid"}),
]


def test_a_run_gives_its_own_result_whatever_has_changed(db):
    load(db)
    expected = {
        f"r{at}": getattr(db, task)("d", QUERIES, run=f"r{at}", **options) for at, (task, options) in enumerate(RUNS)
    }
    db.classify("d", QUERIES, vote="fuzzy", memberships="keller", run="keller")

    def check_runs():
        for name, found in expected.items():
            assert_same(result_of(db.sql(sql_for_run(db, name))), result_of(found))

    db.weights.set("d", "uneven", x=9)
    check_runs()
    db.examples.remove("d", [str(number) for number in range(0, 60, 2)])
    db.examples.relabel("d", {"41": "other"})
    db.attributes.set("d", "steps", type="nominal")
    check_runs()
    assert "has changed since" in sql_for_run(db, "r0")
    with pytest.raises(knndb.KnnError, match=r"'keller'.*has changed"):
        sql_for_run(db, "keller")


@pytest.mark.parametrize("name", ["first", "second"])
def test_a_run_of_the_first_format(name):
    with gzip.open(ROOT / "tests" / "formats" / "1.duckdb.gz") as packed, Path("knndb.duckdb").open("wb") as file:
        shutil.copyfileobj(packed, file)
    with knndb.open() as db:
        stored = db.sql("SELECT query, prediction FROM predictions WHERE run = ?", [name])
        assert result_of(db.sql(sql_for_run(db, name))) == result_of(stored) != []


def test_too_many_queries_are_refused(db):
    db.load("d", [{"x": 1, "y": "a"}, {"x": 2, "y": "b"}], label="y")
    with pytest.raises(knndb.KnnError, match="the limit is 10,000"):
        sql_for_search(db, "classify", "d", pa.table({"x": np.arange(plain_sql.MOST_QUERIES + 1.0)}))


def test_the_commands_print_a_select_and_store_nothing():
    run(f"load penguins {ROOT}/examples/penguins.csv --label species")
    search = f"classify penguins {ROOT}/examples/new_penguins.csv -k 3"
    select = run(f"{search} --show-sql").stdout
    assert rows("runs list") == []

    expected = [{"query": row["query"], "prediction": row["prediction"]} for row in rows(f"{search} --run monday")]
    assert rows(["sql", select]) == expected
    assert rows(["sql", run("runs sql monday").stdout]) == expected
    assert "Save it with > FILE" in run(f"{search} --show-sql -o select.sql", status=2).output
    assert "does not go with" in run(f"{search} --show-sql --run tuesday", status=2).output

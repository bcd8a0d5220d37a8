"""What a user waits for, as whole processes: from CSV files to predictions, and small commands on a large file."""

import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
from common import KNNDB, arguments, clustered, header, process, public, row, split, timed

import knndb

REPEATS = 5
RUNS = 10_000
COPIED_TABLES = {
    "measure_attributes": "copy AS measure",
    "measures": "copy AS measure, copy AS run",
    "runs": "copy AS run, 'run-' || copy AS name",
    **dict.fromkeys(["queries", "neighbours", "votes", "predictions"], "copy AS run"),
}
SCRIPT = Path(__file__).with_name("script.py").resolve()
IMPORTS = "import click, duckdb, jinja2, numpy, pyarrow.compute, sqlalchemy"


def median(*command, cwd):
    return float(np.median([process(*command, cwd=cwd)[0] for _ in range(3)]))


def files_to_predictions(given, folder):
    header("data", "load", "classify", "scikit-learn script", "× script")
    for name in "adult", "connect-4", "shuttle":
        if not given.wants(name) or (frame := public(given.data, name)) is None:
            continue
        for part, file in zip(split(frame, seed=given.seed), ("train.csv", "queries.csv"), strict=True):
            part.to_csv(folder / file, index=False, na_rep="?")
        times = []
        for _ in range(REPEATS):
            for file in "knndb.duckdb", "ours.csv", "theirs.csv":
                (folder / file).unlink(missing_ok=True)
            commands = (
                [KNNDB, "load", "d", "train.csv", "--label", "label"],
                [KNNDB, "classify", "d", "queries.csv", "-o", "ours.csv"],
                [sys.executable, SCRIPT, "train.csv", "queries.csv", "theirs.csv"],
            )
            times.append([process(*command, cwd=folder)[0] for command in commands])
        load, classify, script = np.median(times, axis=0).tolist()
        row(name, load, classify, script, script / (load + classify))


def small_commands(folder):
    examples, queries = clustered(1_000_000, 6, 4), clustered(100_000, 6, 4, seed=1)
    one = queries.drop(columns="label").iloc[0].to_dict()
    typed = [word for name, value in one.items() for word in ("-q", f"{name}={value}")]
    queries[:10].to_csv(folder / "more.csv", index=False)
    with knndb.open(folder / "million.duckdb") as db:
        loading, _ = timed(lambda: db.load("d", examples, label="label"))
        db.classify("d", queries, run="big")
        warm = [
            np.median([timed(lambda save=save: db.classify("d", query=one, save=save))[0] for _ in range(30)])
            for save in (True, False)
        ]
    print()
    header("on a million examples", "seconds")
    row("importing the dependencies", median(sys.executable, "-c", IMPORTS, cwd=folder))
    row("`load` through the API", loading)
    row("one query through the API, warm", float(warm[0]))
    row("the same with `save=False`", float(warm[1]))
    for name, command in {
        "`--help`": ["--help"],
        "`datasets list`": ["datasets", "list"],
        "`classify -q`": ["classify", "d", *typed],
        "`explain`, in a run of 100,000 queries": ["explain", "big", "54321"],
        "`nearest`": ["sql", "FROM nearest('d', MAP {'x0': '0.5', 'c0': 'v1'})"],
        "`weights set`": ["weights", "set", "d", "w", "x0=5", "c0=0"],
        "`classify -q --weights`": ["classify", "d", *typed, "--weights", "w"],
        "`load --append` of 10 rows": ["load", "d", "more.csv", "--append", "--again"],
    }.items():
        row(name, median(KNNDB, "--db", "million.duckdb", *command, cwd=folder))


def many_runs(folder):
    """The runs are copies of one, since making each would take minutes."""
    with knndb.open(folder / "runs.duckdb") as db:
        db.load("d", clustered(20_000, 6, 4), label="label")
        db.classify("d", clustered(10, 6, 4, seed=1))
    commands = {
        "`explain`": ["explain", "run-1", "7"],
        "`sql` on `neighbours`": ["sql", "FROM neighbours WHERE run = 'run-1' AND query = '7'"],
        "`sql` on `contributions`": ["sql", "FROM contributions WHERE run = 'run-1' AND query = '7'"],
        "`classify -q`": ["classify", "d", "-q", "x0=0.5"],
    }
    before = [median(KNNDB, "--db", "runs.duckdb", *command, cwd=folder) for command in commands.values()]
    with duckdb.connect(folder / "runs.duckdb") as connection:
        for table, changes in COPIED_TABLES.items():
            first_run = (
                "measure IN (SELECT measure FROM _knndb.measures WHERE run = 1)" if "measure" in table else "run = 1"
            )
            connection.execute(
                f"INSERT INTO _knndb.{table} SELECT own.* REPLACE ({changes}) "
                f"FROM _knndb.{table} own, range(100, {100 + RUNS}) copies (copy) WHERE {first_run} ORDER BY copy"
            )
    print()
    header("runs of 10 queries", "one, s", f"{RUNS:,}, s")
    for (name, command), seconds in zip(commands.items(), before, strict=True):
        row(name, seconds, median(KNNDB, "--db", "runs.duckdb", *command, cwd=folder))


if __name__ == "__main__":
    options = arguments(__doc__, seed=21)
    with tempfile.TemporaryDirectory() as scratch:
        files_to_predictions(options, Path(scratch))
        if options.wants("million"):
            small_commands(Path(scratch))
        if options.wants("runs"):
            many_runs(Path(scratch))

"""A dataset on a standalone cluster of two one-core workers, beside the same in the file. Each row is one command."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import KNNDB, arguments, clustered, header, process, row

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from spark_cluster import standalone

SIZES = {"small": 2_000_000, "large": 20_000_000}
ROWS_IN_A_FILE, FEW_QUERIES, MANY_QUERIES = 1_000_000, 1000, 500_000
PREDICTED = ["query", "prediction", "neighbours", "confidence"]


def table(size, seed):
    frame = clustered(size, 6, 4, seed)
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), str))


def one_region(queries):
    """Those nearest to the first, by the sum of the numbers' differences and the words' mismatches."""
    numbers, words = queries.select_dtypes("number"), queries.filter(like="c")
    apart = (numbers - numbers.iloc[0]).abs().sum(axis=1) + (words != words.iloc[0]).sum(axis=1)
    return queries.loc[apart.nsmallest(FEW_QUERIES).index]


def write_sources(folder, size):
    (folder / "examples").mkdir()
    for number in range(size // ROWS_IN_A_FILE):
        table(ROWS_IN_A_FILE, seed=100 + number).to_parquet(folder / "examples" / f"{number:03}.parquet", index=False)
    many = table(MANY_QUERIES, seed=1).drop(columns="label")
    many.to_parquet(folder / "many.parquet", index=False)
    many[:FEW_QUERIES].to_parquet(folder / "scattered.parquet", index=False)
    one_region(many).to_parquet(folder / "region.parquet", index=False)
    table(size // 100, seed=2).to_parquet(folder / "more.parquet", index=False)


def peak_megabytes(pid):
    """0 once the process has ended."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return 0
    return next((int(line.split()[1]) / 1000 for line in status.splitlines() if line.startswith("VmHWM")), 0)


def children_of(pid):
    try:
        return [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
    except OSError:
        return []


def on_cluster(folder, *command):
    """The seconds, the peaks of the driver's Python and JVM, and the bytes that Spark's tasks read."""
    events = folder / "events"
    events.mkdir()
    logging = {"enabled": "true", "dir": events, "compress": "false", "rolling.enabled": "false"}
    submit = "--driver-memory 1g " + " ".join(f"--conf spark.eventLog.{key}={value}" for key, value in logging.items())
    environment = os.environ | {"PYSPARK_SUBMIT_ARGS": f"{submit} pyspark-shell"}
    start, python, java = time.perf_counter(), 0, 0
    child = subprocess.Popen(
        [KNNDB, *command], cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    while child.poll() is None:
        python = max(python, peak_megabytes(child.pid))
        java = max([java, *map(peak_megabytes, children_of(child.pid))])
        time.sleep(0.1)
    seconds, complaints = time.perf_counter() - start, child.stderr.read()  # this also waits for the JVM
    assert child.returncode == 0, complaints.decode()
    lines = [
        line for log in events.glob("app*") for line in log.read_text().splitlines() if "SparkListenerTaskEnd" in line
    ]
    bytes_read = sum(
        json.loads(line).get("Task Metrics", {}).get("Input Metrics", {}).get("Bytes Read", 0) for line in lines
    )
    shutil.rmtree(events)
    return seconds, python, java, bytes_read


def bytes_under(folder):
    return sum(file.stat().st_size for file in folder.rglob("*.parquet"))


def assert_same(found, expected):
    found, expected = (
        pd.read_parquet(path).sort_values("query", key=lambda names: names.astype(int), ignore_index=True)
        for path in (found, expected)
    )
    pd.testing.assert_frame_equal(found[PREDICTED], expected[PREDICTED], check_dtype=False)
    np.testing.assert_allclose(found["nearest"], expected["nearest"], rtol=1e-12)


def compare(folder, size, master):
    def step(name, spark, local, shows_bytes=False):
        seconds, python, java, bytes_read = on_cluster(folder, "--db", "cluster.duckdb", *spark)
        in_file, _ = process(KNNDB, "--db", "local.duckdb", *local, cwd=folder)
        share = f"{bytes_read / bytes_under(folder / 'staging'):.1%}" if shows_bytes else ""
        row(f"{size:,}", name, f"{seconds:.0f}", f"{python:.0f}", f"{java:.0f}", share, in_file)

    load = ["load", "d", "examples", "--label", "label"]
    step("load", [*load, "--engine", "spark", "--master", master, "--staging", "staging"], load)
    for name, queries in ("1,000 queries from one region", "region"), ("1,000 from everywhere", "scattered"):
        classify = ["classify", "d", f"{queries}.parquet", "-o"]
        step(name, [*classify, "found.parquet"], [*classify, "expected.parquet"], shows_bytes=True)
        assert_same(folder / "found.parquet", folder / "expected.parquet")
    classify = ["classify", "d", "many.parquet"]
    step(
        f"{MANY_QUERIES:,} with `--into`",
        [*classify, "--into", "answers"],
        [*classify, "--no-save", "-o", "expected.parquet"],
    )
    assert_same(folder / "answers" / "predictions", folder / "expected.parquet")
    sizes = {name: sum(map(bytes_under, (folder / "staging").glob(f"*-{name}"))) / 1e6 for name in ("rows", "index")}
    append = ["load", "d", "more.parquet", "--append"]
    step("append 1%", append, append)
    tune = ["tune", "d", "--save", "best"]
    step("`tune`", tune, tune)
    database = (folder / "cluster.duckdb").stat().st_size / 1e6
    return f"{size:,}: {sizes['rows']:.0f} MB of rows, {sizes['index']:.0f} MB of index, a file of {database:.0f} MB."


if __name__ == "__main__":
    given, notes = arguments(__doc__), []
    header("examples", "command", "s", "Python, MB", "JVM, MB", "bytes read", "in the file, s")
    for name, size in SIZES.items():
        if given.wants(name):
            with tempfile.TemporaryDirectory() as scratch, standalone(2, Path(scratch)) as (url, _):
                write_sources(Path(scratch), size)
                notes.append(compare(Path(scratch), size, url))
    print("", *notes, sep="\n")

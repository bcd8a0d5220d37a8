"""Time and peak memory of `load`, `classify` and a one-row append, as whole processes from CSV, under --memory 1GB."""

import multiprocessing
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from common import KNNDB, arguments, clustered, header, process, row

ROWS_AT_ONCE = 1_000_000
QUERIES = 100_000
SIZES = {"2M": 2 * 10**6, "10M": 10**7, "20M": 2 * 10**7, "50M": 5 * 10**7, "200,000 copies of 8 points": 200_000}


def write_csv(path, size, seed, copies=False):
    with path.open("wb") as file:
        for first in range(0, size, ROWS_AT_ONCE):
            rows = min(ROWS_AT_ONCE, size - first)
            frame = clustered(rows, 6, 4, seed + first)
            if copies:
                frame = frame.iloc[np.arange(rows) % 8].assign(label=frame.label.to_numpy())
            options = pyarrow.csv.WriteOptions(include_header=first == 0, quoting_style="none")
            pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), file, options)


def write_files(folder, size, copies):
    write_csv(folder / "train.csv", size, seed=0, copies=copies)
    write_csv(folder / "queries.csv", QUERIES, seed=1)
    write_csv(folder / "one.csv", 1, seed=2)


def measure(name, size, folder):
    # In a process of its own, because a child's peak memory starts from its parent's.
    writer = multiprocessing.Process(target=write_files, args=(folder, size, "copies" in name))
    writer.start()
    writer.join()

    def knndb(*command):
        return process(KNNDB, "--memory", "1GB", *command, cwd=folder)

    load = knndb("load", "d", "train.csv", "--label", "label")
    classify = knndb("classify", "d", "queries.csv", "-o", "predictions.csv")
    append, _ = knndb("load", "d", "one.csv", "--append")
    listing, _ = knndb("datasets", "show", "d")
    row(name, *load, *classify, append, listing, (folder / "knndb.duckdb").stat().st_size / 1e9)


if __name__ == "__main__":
    given = arguments(__doc__)
    header("examples", "load, s", "peak, GB", "classify, s", "peak, GB", "append, s", "`datasets show`, s", "file, GB")
    for name, size in SIZES.items():
        if given.wants(name):
            with tempfile.TemporaryDirectory() as scratch:
                measure(name, size, Path(scratch))

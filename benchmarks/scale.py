"""Time and peak memory of `load` and `classify`, as whole processes from CSV, as the data grows tenfold."""

import multiprocessing
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from common import KNNDB, arguments, clustered, header, process, row


def write_files(folder, size, count, copies):
    for file, rows, seed in ("train.csv", size, 0), ("queries.csv", count, 1):
        frame = clustered(rows, 6, 4, seed)
        if copies and seed == 0:
            frame = frame.iloc[np.arange(rows) % 8].assign(label=frame.label.to_numpy())
        table = pa.Table.from_pandas(frame, preserve_index=False)
        pyarrow.csv.write_csv(table, folder / file, pyarrow.csv.WriteOptions(quoting_style="none"))


if __name__ == "__main__":
    given = arguments(__doc__)
    header("examples", "queries", "load, s", "classify, s", "peak memory, GB", "file, GB")
    for name, size, count in (
        ("1M", 10**6, 10**4),
        ("10M", 10**7, 10**5),
        ("200,000 copies of 8 points", 200_000, 10**4),
    ):
        if not given.wants(name):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            # In a process of its own, because a child's peak memory starts from its parent's.
            writer = multiprocessing.Process(target=write_files, args=(Path(scratch), size, count, "copies" in name))
            writer.start()
            writer.join()
            load = process(KNNDB, "load", "d", "train.csv", "--label", "label", cwd=scratch)
            classify = process(KNNDB, "classify", "d", "queries.csv", "-o", "predictions.csv", cwd=scratch)
            row(
                name,
                f"{count:,}",
                load[0],
                classify[0],
                max(load[1], classify[1]),
                Path(scratch, "knndb.duckdb").stat().st_size / 1e9,
            )

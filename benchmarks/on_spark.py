"""The Spark engine beside a NEAREST join on the same distance, on a standalone cluster of one-core workers."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import arguments, clustered, header, row, timed
from pyspark.sql import SparkSession

import knndb

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from spark_cluster import standalone

QUERIES, JOINED_QUERIES = 50_000, 100


def session(url):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.executor.memory": "2g"}
    settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.log.level": "OFF"}
    return SparkSession.builder.master(url).config(map=settings).getOrCreate()


def shuffled_bytes(spark):
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    return sum(executors.apply(at).totalShuffleWrite() for at in range(executors.size()))


def nearest_join(spark, folder, examples, queries):
    """The seconds for some queries, after a few to warm up, and each one's least distance."""
    (folder / "plain").mkdir()
    for part in range(8):
        examples[part::8].to_parquet(folder / "plain" / f"{part}.parquet", index=False)
    spark.read.parquet(str(folder / "plain")).createOrReplaceTempView("examples")
    terms = [
        f"abs(q.{name} - x.{name}) / {np.ptp(column):.17e}" if column.dtype == float else f"int(q.{name} <> x.{name})"
        for name, column in examples.drop(columns="label").items()
    ]
    distance = f"({' + '.join(terms)}) / {len(terms)}"
    join = (
        f"SELECT q.id, min({distance}) FROM queries q JOIN examples x EXACT NEAREST 5 BY DISTANCE {distance} GROUP BY 1"
    )
    for count in 5, JOINED_QUERIES:
        queries[:count].rename_axis("id").reset_index().to_parquet(folder / f"queries{count}.parquet")
        spark.read.parquet(str(folder / f"queries{count}.parquet")).createOrReplaceTempView("queries")
        seconds, found = timed(lambda: spark.sql(join).collect())
    return seconds, [nearest for _, nearest in sorted(found)]


def main(folder, db):
    queries, tables = clustered(QUERIES, 6, 4, seed=1), {size: clustered(size, 6, 4) for size in (100_000, 1_000_000)}
    for size, table in tables.items():
        db.load(str(size), table, label="label")
    header("workers", "examples", "first call, s", "once staged, s", "shuffled, MB", "on DuckDB, s")
    for workers in 1, 2:
        with standalone(workers, folder) as (url, _), session(url) as spark:
            options = {"spark": spark, "staging": str(folder / f"staging{workers}")}
            for size in tables:
                first, _ = timed(lambda size=size, options=options: db.classify(str(size), queries, **options))
                before = shuffled_bytes(spark)
                again, found = timed(lambda size=size, options=options: db.classify(str(size), queries, **options))
                local, expected = timed(lambda size=size: db.classify(str(size), queries))
                assert list(found) == list(expected)
                row(workers, f"{size:,}", first, again, (shuffled_bytes(spark) - before) / 1e6, local)
            if workers == 2:
                seconds, nearest = nearest_join(spark, folder, tables[size], queries)
                np.testing.assert_allclose(nearest, found["nearest"][:JOINED_QUERIES], rtol=1e-9)
                scaled = seconds * QUERIES / JOINED_QUERIES
                print(
                    f"\nNEAREST join: {seconds:.0f} s for {JOINED_QUERIES} queries, so {scaled:,.0f} s for {QUERIES:,}."
                )
                print(f"knndb is {scaled / again:.0f} times as fast, or {scaled / first:.0f} times with staging.")


if __name__ == "__main__":
    arguments(__doc__)
    with tempfile.TemporaryDirectory() as scratch, knndb.open(Path(scratch, "bench.duckdb")) as database:
        main(Path(scratch), database)

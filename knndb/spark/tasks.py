"""Runs knndb's own Python on Spark's workers, over Arrow tables."""

import functools
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import pyarrow as pa

from knndb.common import version
from knndb.common.errors import KnnError
from knndb.common.resources import Resources
from knndb.spark.failures import RefusalError
from knndb.spark.link import Frame, Spark
from knndb.storage.store import Store, in_memory

_T = TypeVar("_T")
Row = dict[str, Any]

RESOURCES = Resources(memory=1_000_000_000, threads=1)  # of one task
_RESULTS = pa.schema({"result": pa.binary()})


@functools.cache
def own_store() -> Store:
    """An empty DuckDB, on which a worker runs SQL files."""
    return in_memory(RESOURCES)


def own_number() -> int:
    """Of the running task. SQL's `spark_partition_id()` is 0 in every task over rows that the driver made."""
    from pyspark import TaskContext

    task = TaskContext.get()
    assert task is not None
    return int(task.partitionId())


def mapped(frame: Frame, work: Callable[[Iterator[pa.RecordBatch]], Iterable[pa.Table]], schema: pa.Schema) -> Frame:
    """`work` is called once for each task, with its rows."""
    drivers_version = version.VERSION

    def task(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _on_worker(drivers_version):
            for table in work(batches):
                yield from _as(table, schema).to_batches()

    return frame.mapInArrow(task, _for_spark(schema))


def by_batch(frame: Frame, work: Callable[[pa.Table], pa.Table], schema: pa.Schema) -> Frame:
    return mapped(frame, lambda batches: (work(pa.table(batch)) for batch in batches), schema)


def by_row(frame: Frame, work: Callable[[Row], Iterable[pa.Table]], schema: pa.Schema) -> Frame:
    """For rows that each hold a whole file or batch."""

    def over_rows(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
        for batch in batches:
            for row in batch.to_pylist():
                yield from work(row)

    return mapped(frame, over_rows, schema)


def side_by_side(
    frames: tuple[Frame, Frame],
    keys: Sequence[str],
    tasks: int,
    work: Callable[[pa.Table, pa.Table], pa.Table],
    schema: pa.Schema,
) -> Frame:
    """`work` is called once for each value of the keys, with each frame's rows that have it."""
    drivers_version = version.VERSION

    def task(left: pa.Table, right: pa.Table) -> pa.Table:
        with _on_worker(drivers_version):
            return _as(work(left, right), schema)

    left, right = (frame.repartition(tasks, *keys).groupBy(*keys) for frame in frames)
    return left.cogroup(right).applyInArrow(task, _for_spark(schema))


def gathered(spark: Spark, frame: Frame, work: Callable[[pa.Table], Iterable[_T]]) -> list[_T]:
    """The small things that `work` finds in each batch of rows, in no order."""

    def pickled(rows: pa.Table) -> pa.Table:
        return pa.table({"result": [pickle.dumps(each) for each in work(rows)]}, _RESULTS)

    results = spark.collect(by_batch(frame, pickled, _RESULTS))
    return [pickle.loads(result) for result in results["result"].to_pylist()]


@contextmanager
def _on_worker(drivers_version: str) -> Iterator[None]:
    try:
        if drivers_version != version.VERSION:
            raise KnnError(f"A Spark worker has knndb {version.VERSION}. Install {drivers_version} there too.")
        yield
    except KnnError as error:
        raise RefusalError(error) from None


def _as(table: pa.Table, schema: pa.Schema) -> pa.Table:
    return table.select(schema.names).cast(schema)


def _for_spark(schema: pa.Schema) -> Any:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)

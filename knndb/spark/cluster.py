"""Runs the search's SQL files on Spark."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from knndb import templates
from knndb.errors import KnnError
from knndb.spark import launch
from knndb.spark.staging import Staging
from knndb.storage.session import Relation

WORKER_PATIENCE = 60  # seconds

_SQL_SETTINGS = {
    "spark.sql.variable.substitute": "false",
    # A broadcast goes through the driver, so only the SQL files decide what gets one.
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.adaptive.autoBroadcastJoinThreshold": "-1",
    "spark.sql.join.preferSortMergeJoin": "false",
    # A few bytes of leaves become many pairs, so small partitions are not merged, and small skews are split.
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.coalescePartitions.enabled": "false",
    "spark.sql.adaptive.forceOptimizeSkewedJoin": "true",
    "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "2",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "16k",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "16k",
    # It would push whole distances into scans and joins, and work each out twice.
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
}


class SparkCluster:
    def __init__(self, master: str | None, session: Any, staging: Staging) -> None:
        self._master, self._given, self._staging = master, session, staging

    @cached_property
    def _spark(self) -> Any:
        return self._given or launch.session_for(self._master)

    def staged(self, rows: Callable[[], pa.Table], identity: object) -> Relation:
        return self._staging.write(rows()) if identity is None else self._staging.write_once(identity, rows)

    @contextmanager
    def session(self) -> Iterator["SparkSession"]:
        """A session of its own, so that the user's views and settings stay as they are."""
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException

        logging.getLogger("SQLQueryContextLogger").disabled = True
        try:
            spark = self._spark.newSession()
            partitions = max(8, 2 * spark.sparkContext.defaultParallelism)
            for setting, value in (_SQL_SETTINGS | {"spark.sql.shuffle.partitions": str(partitions)}).items():
                spark.conf.set(setting, value)
            with _watched(spark.sparkContext):
                yield SparkSession(spark, self._staging)
        except (Py4JError, PySparkException, ConnectionError) as error:
            raise KnnError(f"The Spark job failed, and no run was stored: {launch.reason(error)}") from error


class SparkSession:
    def __init__(self, spark: Any, staging: Staging) -> None:
        self._spark, self._staging = spark, staging

    def put(self, name: str, relation: Relation) -> None:
        path = relation if isinstance(relation, Path) else self._staging.write(relation)
        self._spark.read.parquet(f"file://{path}").createOrReplaceTempView(name)

    def keep(self, name: str, template: str, /, **context: Any) -> None:
        self._spark.sql(templates.render(template, "spark", **context)).createOrReplaceTempView(name)

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        return self._spark.sql(templates.render(template, "spark", **context)).toArrow()


@contextmanager
def _watched(context: Any) -> Iterator[None]:
    """Cancel our jobs if we leave early, or if no worker is left: Spark would wait for one for ever."""
    tag, done, abandoned = f"knndb-{secrets.token_hex(4)}", threading.Event(), threading.Event()

    def watch() -> None:
        alone_for = 0
        while not done.wait(1):
            has_workers = len(context._jsc.sc().statusTracker().getExecutorInfos()) > 1
            alone_for = 0 if has_workers else alone_for + 1
            if alone_for >= WORKER_PATIENCE:
                abandoned.set()
                context.cancelJobsWithTag(tag)

    context.addJobTag(tag)
    if context.master.startswith("spark://"):
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except Exception as error:
        if abandoned.is_set():
            raise KnnError(
                f"{context.master} has had no worker for {WORKER_PATIENCE} s, so no run was stored."
            ) from error
        raise
    finally:
        done.set()
        context.cancelJobsWithTag(tag)
        context.removeJobTag(tag)

"""Runs the search's SQL files on Spark, for examples that are in the database file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pyarrow as pa

from knndb.common.errors import UsageError
from knndb.spark import launch, staging, urls
from knndb.spark.link import Spark
from knndb.storage.session import Relation

_SETTINGS = {
    # Only the SQL files decide what gets a broadcast.
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.adaptive.autoBroadcastJoinThreshold": "-1",
    "spark.sql.join.preferSortMergeJoin": "false",
    # A few bytes of leaves become many pairs, so small partitions are not merged, and small skews are split.
    "spark.sql.adaptive.coalescePartitions.enabled": "false",
    "spark.sql.adaptive.forceOptimizeSkewedJoin": "true",
    "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "2",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "16k",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "16k",
    # It would push whole distances into scans and joins, and work each out twice.
    "spark.sql.constraintPropagation.enabled": "false",
}


class SparkEngine:
    """It is its own `Session`, since Spark takes one batch at a time."""

    def __init__(self, spark: Spark, folder: str | None) -> None:
        if folder is None and not launch.is_on_this_machine(spark.master):
            raise UsageError("A cluster needs --staging DIR: a folder that its workers see under the same path.")
        self._unconfigured = spark
        self._folder = None if folder is None else urls.url_of(folder)

    @cached_property
    def _spark(self) -> Spark:
        spark = self._unconfigured
        spark.configure({**_SETTINGS, "spark.sql.shuffle.partitions": max(staging.FEWEST_FILES, spark.tasks)})
        return spark

    def staged(self, rows: Callable[[], pa.Table], identity: object) -> Relation:
        if identity is None or self._folder is None:
            return staging.sent(self._spark, rows())
        return staging.written_once(self._spark, self._folder, identity, rows)

    @contextmanager
    def session(self) -> Iterator["SparkEngine"]:
        yield self

    def put(self, name: str, relation: Relation) -> None:
        self._spark.name(name, staging.sent(self._spark, relation) if isinstance(relation, pa.Table) else relation)

    def keep(self, name: str, template: str, /, **context: Any) -> None:
        self._spark.name(name, self._spark.sql(template, **context))

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        return self._spark.collect(self._spark.sql(template, **context))

"""Runs the search's SQL files on Spark."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from knndb.common.errors import KnnError
from knndb.spark import launch
from knndb.spark.calls import Calls
from knndb.spark.staging import Staging
from knndb.storage import templates
from knndb.storage.session import Relation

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
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException

        logging.getLogger("SQLQueryContextLogger").disabled = True
        try:
            with Calls() as calls:
                spark = calls.make(self._own_session)
                calls.watch(spark.sparkContext)
                yield SparkSession(spark, calls, self._staging)
        except (Py4JError, PySparkException, ConnectionError) as error:
            raise KnnError(f"The Spark job failed, and no run was stored: {launch.reason(error)}") from error

    def _own_session(self) -> Any:
        """The user's views and settings stay as they are."""
        spark = self._spark.newSession()
        partitions = max(8, 2 * spark.sparkContext.defaultParallelism)
        for setting, value in (_SQL_SETTINGS | {"spark.sql.shuffle.partitions": str(partitions)}).items():
            spark.conf.set(setting, value)
        return spark


class SparkSession:
    def __init__(self, spark: Any, calls: Calls, staging: Staging) -> None:
        self._spark, self._calls, self._staging = spark, calls, staging

    def put(self, name: str, relation: Relation) -> None:
        path = relation if isinstance(relation, Path) else self._staging.write(relation)
        self._calls.make(lambda: self._spark.read.parquet(f"file://{path}").createOrReplaceTempView(name))

    def keep(self, name: str, template: str, /, **context: Any) -> None:
        statement = templates.render(template, "spark", **context)
        self._calls.make(lambda: self._spark.sql(statement).createOrReplaceTempView(name))

    def fetch(self, template: str, /, **context: Any) -> pa.Table:
        statement = templates.render(template, "spark", **context)
        return self._calls.make(lambda: self._spark.sql(statement).toArrow())

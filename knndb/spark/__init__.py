"""Apache Spark, from the `spark` extra: a classic session or one of Spark Connect."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from knndb.common.errors import UsageError, require_extra
from knndb.spark import failures
from knndb.spark.calls import Calls
from knndb.spark.link import Frame, Spark


@contextmanager
def connected(master: str | None, session: Any, usual_master: str | None = None) -> Iterator[Spark]:
    """Spark itself starts when it is first needed, so that a refusal comes before the wait.

    `usual_master` serves if neither a master nor a session is given, and the program has no session of its own.
    """
    require_extra("pyspark", "spark")
    # pyspark imports pandas, but knndb hands it only Arrow.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    if session is not None and master is not None:
        raise UsageError("Pass either a SparkSession or a master.")
    with failures.explained(), Calls() as calls:
        yield Spark(master, session, usual_master, calls)


def collected(frame: Frame) -> pa.Table:
    """The rows of one of the program's DataFrames. Its own Arrow stream fails on a timestamp."""
    with failures.explained():
        return frame.toArrow()

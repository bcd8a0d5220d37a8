"""How the examples and the index of a dataset in the database file reach Spark's workers."""

import hashlib
import secrets
from collections.abc import Callable

import pyarrow as pa

from knndb.spark.link import Frame, Spark
from knndb.spark.urls import without_wildcards

FEWEST_FILES = 8
_ROWS_PER_FILE = 100_000
_FEW_ROWS = 1000


def sent(spark: Spark, table: pa.Table) -> Frame:
    """Rows are dealt out in turn, so that a crowd of like rows is spread over all the tasks."""
    frame = spark.frame(table)
    return frame if len(table) <= _FEW_ROWS else frame.repartition(max(FEWEST_FILES, len(table) // _ROWS_PER_FILE))


def written_once(spark: Spark, folder: str, identity: object, table: Callable[[], pa.Table]) -> Frame:
    """A copy counts once it has a mark beside it, since not every file system can rename a folder in one step."""
    home = f"{folder}/knndb-{hashlib.sha256(repr(identity).encode()).hexdigest()[:24]}"
    marks = spark.listing([f"{without_wildcards(home)}/*/whole"])
    if marks:
        copy = marks["path"][0].as_py().split("/")[-3]
    else:
        copy = secrets.token_hex(8)
        _write(spark, f"{home}/{copy}", table())
    return spark.read(f"{home}/{copy}/rows")


def _write(spark: Spark, url: str, table: pa.Table) -> None:
    try:
        spark.write(sent(spark, table), f"{url}/rows")
        spark.write(spark.session.range(1, numPartitions=1), f"{url}/whole")
    except BaseException:
        spark.discard(url)
        raise

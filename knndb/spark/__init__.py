"""Apache Spark as the engine of a search, from the `spark` extra."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from knndb.common.errors import UsageError, require_extra
from knndb.spark.cluster import SparkCluster
from knndb.spark.launch import is_on_this_machine
from knndb.spark.staging import Staging


@contextmanager
def connected(master: str | None, staging: str | None, session: Any) -> Iterator[SparkCluster]:
    """Spark itself starts when the first statement is ready, so that a refusal comes before the wait."""
    require_extra("pyspark", "spark")
    if session is not None and master is not None:
        raise UsageError("Pass either a SparkSession or a master.")
    if staging is None and not is_on_this_machine(master if session is None else session.sparkContext.master):
        raise UsageError("A cluster needs --staging DIR: a folder that its workers see under the same path.")
    with ExitStack() as stack:
        folder = staging or stack.enter_context(tempfile.TemporaryDirectory(prefix="knndb-"))
        yield SparkCluster(master, session, stack.enter_context(Staging(Path(folder).resolve())))

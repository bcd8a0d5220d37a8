"""Decides where a command's search runs, and connects to Spark if that is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from knndb.api import leftovers
from knndb.examples.on_cluster import ClusterTraining
from knndb.examples.stored import StoredTraining
from knndb.options.commands import SearchCall
from knndb.options.settings import Settings
from knndb.readers.frames import is_spark_frame
from knndb.search.engine import Engine
from knndb.storage import datasets

if TYPE_CHECKING:
    from knndb.cluster.search import ClusterSearch


def with_engine(training: StoredTraining, chosen: dict[str, Any]) -> dict[str, Any]:
    """A dataset on a cluster is searched there, so options that need it in the file are refused."""
    if training.dataset.cluster is None:
        return chosen
    if datasets.token_of(training.store, training.dataset.name) != training.token:
        training.check_in_file("--version")
    if chosen.get("engine") == "duckdb":
        training.check_in_file("--engine duckdb")
    if chosen.get("prototypes") is not None:
        training.check_in_file("--prototypes")
    return {**chosen, "engine": "spark"}


@contextmanager
def started(
    local: Engine, training: StoredTraining, settings: Settings, call: SearchCall, writes: bool
) -> Iterator[tuple[Engine, "ClusterSearch | None"]]:
    """The engine that the settings name, and for a dataset on a cluster the search that it calls."""
    if settings.engine == "duckdb":
        yield local, None
        return
    from knndb.cluster.folders import check_same_staging
    from knndb.cluster.search import ClusterSearch
    from knndb.spark import connected
    from knndb.spark.engine import SparkEngine

    source: Any = getattr(call, "source", None)
    session = source.sparkSession if is_spark_frame(source) else call.spark
    if not isinstance(training, ClusterTraining):
        with connected(settings.master, session) as spark:
            yield replace(local, cluster=SparkEngine(spark, settings.staging)), None
        return
    check_same_staging(training.dataset, settings.staging)
    with connected(settings.master, session, training.cluster.master) as spark:
        on_cluster = ClusterSearch(spark, training)
        try:
            yield replace(local, on_cluster=on_cluster.find), on_cluster
        finally:
            training.let_go()
            if writes and spark.is_started:
                leftovers.clear(training.store, spark)

"""`load --engine spark`."""

from collections.abc import Iterator
from contextlib import contextmanager

from knndb.api import leftovers, loaded
from knndb.api.workspace import Workspace
from knndb.cluster import reading as cluster_reading
from knndb.cluster.folders import check_same_staging
from knndb.common.errors import UsageError
from knndb.datasets.cluster_loading import ClusterLoad, check_suits
from knndb.examples.on_cluster import ClusterTraining
from knndb.options.commands import Load
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.readers.frames import is_spark_frame
from knndb.results.named import DatasetReport
from knndb.spark import connected, launch, urls
from knndb.storage.datasets import Dataset, OnCluster
from knndb.storage.store import Store

_NEEDS_STAGING = "A load on Spark needs --staging DIR: the folder or URL that the examples are to stay under."


def load(workspace: Workspace, call: Load, meaning: LoadOptions, reading: ReadOptions) -> DatasetReport:
    """It holds the file throughout, so that no other command takes its unfinished folders for leftovers."""
    check_suits(meaning)
    if call.staging is None and not (call.append or call.replace):
        raise UsageError(_NEEDS_STAGING)
    if not call.append:
        with workspace.creating():
            pass
    with workspace.using(writes=True, create=not call.append) as store:
        if call.append:
            return _append(workspace, store, call, meaning, reading)
        return _create(workspace, store, call, meaning, reading)


def _create(
    workspace: Workspace, store: Store, call: Load, meaning: LoadOptions, reading: ReadOptions
) -> DatasetReport:
    replaced = loaded.to_replace(workspace, store, call)
    with _loading(store, call, replaced, reading, meaning.columns_named) as (load, notes):
        done = load.create(call.name, meaning, replaced)
    _record(workspace, done.training, call)
    return loaded.created(done.training, replaced, done.notes + notes)


def _append(
    workspace: Workspace, store: Store, call: Load, meaning: LoadOptions, reading: ReadOptions
) -> DatasetReport:
    before = workspace.training(store, call.name)
    assert isinstance(before, ClusterTraining)
    schema = loaded.schema_to_append_to(before, meaning)
    check_same_staging(before.dataset, call.staging)
    with _loading(store, call, before.dataset, reading, schema.conventions.headings) as (load, notes):
        done = load.append(before, schema, call.again)
    _record(workspace, done.training, call)
    return loaded.appended(done.training, done.size, done.notes + notes)


@contextmanager
def _loading(
    store: Store, call: Load, before: Dataset | None, reading: ReadOptions, expected: list[str]
) -> Iterator[tuple[ClusterLoad, list[str]]]:
    """Also gives the notes on leftovers, which are there after the block."""
    usual = before and before.cluster
    if call.staging is None and usual is None:
        raise UsageError(_NEEDS_STAGING)
    staging = urls.url_of(call.staging or (usual.staging if usual else ""))
    cluster_reading.check_apart(call.source, staging, "--staging")
    session = call.source.sparkSession if is_spark_frame(call.source) else call.spark
    with connected(call.master, session, usual.master if usual else None) as spark:
        source = cluster_reading.opened(spark, call.source, reading, expected)
        place = OnCluster(staging, launch.without_credentials(spark.master))
        with leftovers.cleared_after(store, spark) as notes:
            yield ClusterLoad(spark, store, place, source, reading), notes


def _record(workspace: Workspace, training: ClusterTraining, call: Load) -> None:
    with training.store.transaction():
        loaded.record_files(training, call.source)
    workspace.remember(training)

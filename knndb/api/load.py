"""`load`."""

import contextlib
from collections.abc import Mapping

from knndb.api import leftovers, loaded
from knndb.api.workspace import Workspace, check_name
from knndb.common.errors import UsageError
from knndb.datasets import loading
from knndb.options.commands import Load
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.readers.frames import is_spark_frame
from knndb.results.named import DatasetReport
from knndb.staging import incoming
from knndb.storage import datasets
from knndb.storage.opening import NothingStoredError
from knndb.storage.store import Store


def load(workspace: Workspace, call: Load) -> DatasetReport:
    check_name("dataset", call.name)
    if call.append and call.replace:
        raise UsageError("Pass either --append or --replace.")
    if call.again and not call.append:
        raise UsageError("--again goes with --append.")
    if isinstance(call.source, Mapping):
        raise UsageError(
            "A dictionary is one query. Load a list of them, or a table such as pandas.DataFrame(columns)."
        )
    meaning = LoadOptions(**call.given(LoadOptions))
    reading = ReadOptions(**call.given(ReadOptions))
    if _is_for_cluster(workspace, call):
        from knndb.api import cluster_load

        return cluster_load.load(workspace, call, meaning, reading)
    if call.append:
        return _append(workspace, call, meaning, reading)
    with contextlib.ExitStack() as staged:
        # The source is read first, so that a bad one leaves no new database behind and holds no lock.
        with workspace.creating():
            arriving = incoming.new_examples(call.source, meaning, reading, workspace.access.resources)
            new = staged.enter_context(arriving)
        with workspace.using(writes=True, create=True) as store:
            report = _create(workspace, store, call, new)
            report.notes += leftovers.clear(store)
            return report


def _is_for_cluster(workspace: Workspace, call: Load) -> bool:
    """A dataset stays where it is, unless --replace names another engine."""
    has_session = call.spark is not None or is_spark_frame(call.source)
    engine = call.engine or ("spark" if has_session else None)
    if call.append or call.replace:
        with contextlib.suppress(NothingStoredError), workspace.using(writes=True) as store:
            present = _engine_of(store, call.name)
            if call.append and present is not None and engine not in (None, present):
                raise UsageError(f"--append keeps {call.name!r} on {present}. To move it, load all with --replace.")
            engine = engine or present
    if engine != "spark" and is_spark_frame(call.source):
        raise UsageError("A Spark DataFrame is loaded on its cluster. To load it into the file, pass its toArrow().")
    if engine != "spark" and (has_session or call.master or call.staging):
        raise UsageError("--master, --staging and a Spark session go with --engine spark.")
    return engine == "spark"


def _engine_of(store: Store, name: str) -> str | None:
    if name not in datasets.names(store):
        return None
    return "spark" if datasets.is_on_cluster(store, name) else "duckdb"


def _create(workspace: Workspace, store: Store, call: Load, new: incoming.Incoming) -> DatasetReport:
    replaced = loaded.to_replace(workspace, store, call)
    with store.large_transaction():
        training = loading.create(store, call.name, new, replaced)
        loaded.record_files(training, call.source)
    workspace.remember(training)
    return loaded.created(training, replaced, new.notes)


def _append(workspace: Workspace, call: Load, meaning: LoadOptions, reading: ReadOptions) -> DatasetReport:
    with workspace.using(writes=True) as store:
        before = workspace.training(store, call.name)
        schema = loaded.schema_to_append_to(before, meaning)
        arriving = incoming.more_examples(call.source, reading, schema, before.class_words, store.resources)
        with arriving as more, store.transaction():
            training = loading.append(before, more, call.again)
            loaded.record_files(training, call.source)
        workspace.remember(training)
        return loaded.appended(training, more.size, more.notes)

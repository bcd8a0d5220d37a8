"""`load`."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from knndb import readers
from knndb.api.workspace import Workspace, check_name, refuse_replacing
from knndb.columns.meaning import check_same_meaning
from knndb.columns.schema import Schema
from knndb.common.display import count
from knndb.common.errors import UsageError
from knndb.datasets import loading
from knndb.options.commands import Load
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.reports.dataset import describe
from knndb.results.named import DatasetReport
from knndb.staging import incoming
from knndb.storage import datasets, sources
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
    if call.append:
        return _append(workspace, call, meaning, reading)
    with contextlib.ExitStack() as staged:
        # The source is read first, so that a bad one leaves no new database behind and holds no lock.
        with workspace.creating():
            arriving = incoming.new_examples(call.source, meaning, reading, workspace.access.resources)
            new = staged.enter_context(arriving)
        with workspace.using(writes=True, create=True) as store:
            return _create(workspace, store, call, new)


def _create(workspace: Workspace, store: Store, call: Load, new: incoming.Incoming) -> DatasetReport:
    replaced = None
    if call.name in datasets.names(store):
        if not call.replace:
            raise refuse_replacing("dataset", call.name, "--append or ")
        replaced = workspace.training(store, call.name).dataset
    with store.large_transaction():
        training = loading.create(store, call.name, new, replaced)
        sources.record_files(store, training.dataset, _files_of(call.source))
    workspace.remember(training)

    report = describe(training, f"Loaded {call.name!r}")
    report.notes += new.notes
    old_label = None if replaced is None else replaced.schema.conventions.label
    if old_label not in (None, new.schema.conventions.label):
        report.notes.append(f"The label was {old_label!r} before: --replace keeps none of the earlier options.")
    return report


def _append(workspace: Workspace, call: Load, meaning: LoadOptions, reading: ReadOptions) -> DatasetReport:
    with workspace.using(writes=True) as store:
        before = workspace.training(store, call.name)
        check_same_meaning(before.schema, meaning)
        case = meaning.case or before.schema.conventions.case
        schema = Schema(before.schema.attributes, dataclasses.replace(before.schema.conventions, case=case))
        arriving = incoming.more_examples(call.source, reading, schema, before.class_words, store.resources)
        with arriving as more, store.transaction():
            training = loading.append(before, more, call.again)
            sources.record_files(store, training.dataset, _files_of(call.source))
        workspace.remember(training)

        opening = f"Appended {count(more.size, 'example')} to {call.name!r}, now version {training.dataset.version}"
        report = describe(training, opening)
        report.notes += more.notes
        return report


def _files_of(source: Any) -> list[Path]:
    given = source if isinstance(source, list | tuple) else [source]
    return [path for each in given if isinstance(each, str | os.PathLike) for path in readers.files_of(str(each))]

"""What a load into the file and a load onto a cluster share."""

import dataclasses
import os
from typing import Any

from knndb import readers
from knndb.api.workspace import Workspace, refuse_replacing
from knndb.columns.meaning import check_same_meaning
from knndb.columns.schema import Schema
from knndb.common.display import count
from knndb.examples.stored import StoredTraining
from knndb.options.commands import Load
from knndb.options.sources import LoadOptions
from knndb.reports.dataset import describe
from knndb.results.named import DatasetReport
from knndb.storage import datasets, sources
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


def to_replace(workspace: Workspace, store: Store, call: Load) -> Dataset | None:
    if call.name not in datasets.names(store):
        return None
    if not call.replace:
        raise refuse_replacing("dataset", call.name, "--append or ")
    return workspace.training(store, call.name).dataset


def schema_to_append_to(before: StoredTraining, meaning: LoadOptions) -> Schema:
    check_same_meaning(before.schema, meaning)
    case = meaning.case or before.schema.conventions.case
    return Schema(before.schema.attributes, dataclasses.replace(before.schema.conventions, case=case))


def record_files(training: StoredTraining, source: Any) -> None:
    given = source if isinstance(source, list | tuple) else [source]
    paths = [path for each in given if isinstance(each, str | os.PathLike) for path in readers.files_of(str(each))]
    sources.record_files(training.store, training.dataset, paths)


def created(training: StoredTraining, replaced: Dataset | None, notes: list[str]) -> DatasetReport:
    report = describe(training, f"Loaded {training.dataset.name!r}")
    report.notes += notes
    old_label = None if replaced is None else replaced.schema.conventions.label
    if old_label not in (None, training.schema.conventions.label):
        report.notes.append(f"The label was {old_label!r} before: --replace keeps none of the earlier options.")
    return report


def appended(training: StoredTraining, size: int, notes: list[str]) -> DatasetReport:
    dataset = training.dataset
    report = describe(training, f"Appended {count(size, 'example')} to {dataset.name!r}, now version {dataset.version}")
    report.notes += notes
    return report

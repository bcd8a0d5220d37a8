"""`runs outcomes` and `runs score`."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb import readers
from knndb.api import files
from knndb.api.workspace import Workspace, stored_name
from knndb.columns.column import Columns
from knndb.columns.values import read_labels
from knndb.columns.words import text_array
from knndb.common.arrays import floats, mask, spread_sample, whole
from knndb.common.errors import KnnError, listing
from knndb.common.text import Names
from knndb.datasets import outcomes
from knndb.examples.cases import Cases
from knndb.examples.stored import StoredTraining
from knndb.options.commands import AddOutcomes, ScoreRun
from knndb.options.settings import Settings
from knndb.options.sources import ReadOptions
from knndb.prediction.tasks import PREDICTIONS, Prediction
from knndb.reports import evaluation
from knndb.reports.outcomes import describe, with_drift
from knndb.results.named import ClassificationReport, OutcomesReport, RegressionReport
from knndb.runs import drift, stored_queries
from knndb.storage import runs
from knndb.storage.runs import StoredRun
from knndb.validation.trials import Trial


def add(workspace: Workspace, call: AddOutcomes) -> OutcomesReport:
    with workspace.using(writes=True) as store, store.transaction():
        run = runs.find(store, stored_name(call.run))
        task = _task_of(run)
        if run.held_out is not None:
            raise KnnError(f"The queries of run {run.name!r} are examples, and have their labels already.")
        then, now = (workspace.training(store, run.dataset, version) for version in (run.version, None))
        if call.append:
            now.check_in_file("`runs outcomes --append`")
        given = _read(then, task, call.source, ReadOptions(**call.given(ReadOptions)))
        given = dataclasses.replace(given, ids=outcomes.as_named(store, run, given.ids))
        statuses = outcomes.add(store, run, given, call.replace, as_numbers=not task.has_classes)
        if pc.all(pc.equal(statuses, "unknown")).as_py():
            raise KnnError(f"Run {run.name!r} has none of these queries, such as {given.ids[0].as_py()!r}.")
        appended = outcomes.Appended(now)
        if call.append:
            rows = np.flatnonzero(mask(pc.is_in(statuses, pa.array(["added", "corrected", "unchanged"]))))
            settled = outcomes.Outcomes(given.ids.take(rows), given.labels.take(rows), given.targets[rows])
            appended = outcomes.append(now, then, run, settled)
        return describe(run, given, statuses, appended, then.classes if task.has_classes else None)


def _task_of(run: StoredRun) -> Prediction:
    if run.task not in PREDICTIONS:
        raise KnnError(f"Only a classification or a regression has outcomes, and {run.name!r} is a run of {run.task}.")
    return PREDICTIONS[run.task]


def _read(training: StoredTraining, task: Prediction, source: Any, reading: ReadOptions) -> outcomes.Outcomes:
    conventions = training.schema.conventions
    id_headings = [name for name in ("query", conventions.id, "id") if name]
    label_headings = [name for name in (conventions.label, "outcome", "actual", "label") if name]
    if isinstance(source, Mapping):
        source = [{id_headings[0]: query, label_headings[0]: label} for query, label in source.items()]
    file = Columns(readers.read(source, reading, id_headings + label_headings), reading, conventions)
    if not file.size:
        raise KnnError(f"{file.sheet.origin} has no outcomes.")
    ids, labels = (file.all[_first_of(headings, file)] for headings in (id_headings, label_headings))
    spelled, targets = read_labels(labels, training.class_words, conventions, is_training=False)
    is_gap = _are_gaps(spelled, training)
    spelled = pc.if_else(is_gap, None, spelled)
    words = np.flatnonzero(mask(spelled.is_valid()) & np.isnan(targets))
    if not task.has_classes and len(words):
        labels.as_numbers(conventions.missing_in_numbers)  # asks for --decimal, if that is what is lacking
        raise KnnError(f"{labels.describe(words[0])} is no number, which the outcome of a regression must be.")
    return outcomes.Outcomes(ids.text, spelled, targets)


def _are_gaps(labels: pa.Array, training: StoredTraining) -> pa.Array:
    """A lookup writes #N/A for an outcome that has yet to come. It is a class only if examples have it."""
    is_marked = pc.is_in(pc.utf8_lower(labels), text_array(training.schema.conventions.missing_in_numbers))
    is_class = pc.is_in(labels, whole(training.classes["label"]).cast(labels.type))
    return pc.and_not(is_marked, is_class)


def _first_of(headings: list[str], file: Columns) -> int:
    names = Names(file.sheet.names, "column")
    present = [names[each] for each in headings if names.get(each) is not None]
    if not present:
        raise KnnError(f"{file.sheet.origin} needs one of the columns {listing(headings)}.")
    return present[0]


def score(workspace: Workspace, call: ScoreRun) -> ClassificationReport | RegressionReport:
    picture = files.picture_if_asked(workspace, call.plot)
    with workspace.using() as store:
        run = runs.find(store, stored_name(call.run))
        training = workspace.training(store, run.dataset, run.version)
        trial = _trial(training, run)
        queries = stored_queries.read(store, run, training.schema, spread_sample(run.queries, drift.MOST_CASES))
        examples = Cases(training.schema, training.first_drawn(drift.MOST_CASES).cells)
        report = with_drift(evaluation.describe(trial, training, run.name), drift.drift(examples, queries.cases))
    if picture:
        picture.draw("evaluation", report, trial, training)
    return report


def _trial(training: StoredTraining, run: StoredRun) -> Trial:
    task, store = _task_of(run), training.store
    rows = store.report("scored_predictions", run=run.name, key=run.key)
    if not len(rows):
        raise KnnError(f"No query of run {run.name!r} has a true label yet. Add some with `runs outcomes`.")
    if not task.has_classes and rows["actual_number"].null_count:
        raise KnnError(f"Some queries of run {run.name!r} came with labels that are no numbers.")
    votes = store.table("votes", run=run.key)
    places = pc.index_in(votes["query"], whole(rows["query"]))
    votes = votes.drop_columns("query").append_column("query", places).filter(places.is_valid())
    method = run.held_out or f"{len(rows):,} of the {run.queries:,} queries of run {run.name!r}"
    actual, numbers = whole(rows["actual"]), floats(rows["actual_number"])
    return Trial(task, Settings(**run.settings), method, actual, numbers, rows, [], votes)

"""A stored run, and how two of them differ."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import floats, mask
from knndb.common.display import cell, count
from knndb.common.errors import KnnError
from knndb.options.settings import Settings
from knndb.prediction.tasks import PREDICTIONS, REGRESS, TASKS, Task
from knndb.reports import as_options
from knndb.results.named import DiffReport, RunReport
from knndb.results.tables import Section, Table, table_of
from knndb.storage.runs import StoredRun

Weights = dict[str, float]

_ROWS_SHOWN = 50
_REFERRED = ("referred_before", "referred_after")
_IF_FILLED = ("probability", "expected_cost", "referred", "labels", "low", "high")


def describe_run(run: StoredRun, weights: Weights, found: pa.Table, only_wrong: bool) -> RunReport:
    task = TASKS[run.task]
    rows = _mistakes(run, found) if only_wrong else found
    if task.predicts:
        rows = _as_printed(rows, task, Settings(**run.settings), whole_run=found)
    heading = (
        f"Run {run.name!r}: {run.task} on {run.dataset!r}, version {run.version}, at {run.created_at} UTC; "
        f"{count(run.queries, 'query', 'queries')}, with {as_options(run.settings)}."
    )
    heading += f" They are examples, held out by {run.held_out}." if run.held_out else ""
    heading += f" Its model was {run.model!r}." if run.model else ""
    if only_wrong:
        labelled = len(found) - found["actual"].null_count
        heading += f" Mistakes among those with a true label: {len(rows):,} of {labelled:,}."
    return RunReport(
        main=rows,
        sections=[heading, Table(rows)],
        run=run.name,
        dataset=run.dataset,
        version=run.version,
        task=run.task,
        created_at=run.created_at,
        settings=run.settings,
        weights=weights,
        model=run.model,
        knndb_version=run.knndb_version,
        results=Table(rows),
    )


def _mistakes(run: StoredRun, predictions: pa.Table) -> pa.Table:
    """Of the queries that have a true label. In a regression with ranges, only those outside theirs."""
    if run.task not in PREDICTIONS or _is_empty(predictions["actual"]):
        raise KnnError(f"No prediction of run {run.name!r} has a true label. `runs outcomes` adds some.")
    known = predictions.filter(predictions["actual"].is_valid())
    if TASKS[run.task].has_classes:
        return known.filter(pc.not_equal(known["prediction"], known["actual"]).fill_null(True))
    actual, estimate, low, high = (floats(known[name]) for name in ("actual_number", "estimate", "low", "high"))
    is_right = (actual == estimate) | ((low <= actual) & (actual <= high))
    largest_first = np.argsort(-np.abs(actual - estimate), kind="stable")
    return known.take(largest_first[~is_right[largest_first]])


def _as_printed(predictions: pa.Table, task: Task, settings: Settings, whole_run: pa.Table) -> pa.Table:
    filled = [name for name in (*_IF_FILLED, "actual") if not _is_empty(whole_run[name])]
    decided = [name for name in _IF_FILLED if name in filled and (name != "expected_cost" or settings.weighs_costs)]
    answer = ["estimate"] if task is REGRESS else ["prediction", "confidence"]
    actual = ["actual"] if "actual" in filled else []
    printed = predictions.select(["query", *answer, *decided, "neighbours", "nearest", "outlier", *actual, "reason"])
    return printed.rename_columns({"estimate": "prediction"}) if task is REGRESS else printed


def _is_empty(column: pa.ChunkedArray) -> bool:
    return bool(column.null_count == len(column))


def describe_diff(
    first: StoredRun, second: StoredRun, weights: tuple[Weights, Weights], shared: pa.Table
) -> DiffReport:
    """`shared` has a row for each query that both runs have."""
    differences = _differences(_comparable(first, weights[0]), _comparable(second, weights[1]))
    changed = shared.filter(shared["is_changed"]).drop_columns(["is_changed", "is_same_query", *_REFERRED])
    sections: list[Section] = [
        f"From run {first.name!r} to {second.name!r}, {len(changed):,} of {count(len(shared), 'answer')} changed."
    ]
    if TASKS[first.task].has_classes:
        sections += _change_in_accuracy(shared)
        sections += _change_in_referrals(shared)
    if len(differences):
        sections += ["What differs:", differences]
    else:
        sections.append("The settings, weights and examples are the same.")
    if len(changed):
        sections += _changes(changed)
    return DiffReport(
        main=changed,
        sections=sections,
        notes=_unlike_queries(first, second, shared),
        total=len(shared),
        differences=differences,
        changed=Table(changed),
    )


def _differences(before: dict[str, Any], after: dict[str, Any]) -> Table:
    rows = [
        {"setting": name, "before": cell(before.get(name)), "after": cell(after.get(name))}
        for name in dict.fromkeys([*before, *after])
        if before.get(name) != after.get(name)
    ]
    return Table(table_of(rows, ("setting", "before", "after")))


def _comparable(run: StoredRun, weights: Weights) -> dict[str, Any]:
    named = {f"weight of {attribute}": weight for attribute, weight in weights.items()}
    return {"dataset": run.dataset, "version": run.version, "model": run.model, **run.settings, **named}


def _change_in_accuracy(shared: pa.Table) -> list[str]:
    labelled = shared.filter(shared["actual"].is_valid())
    if not len(labelled):
        return []
    before = _accuracy(labelled["before"], labelled["actual"])
    after = _accuracy(labelled["after"], labelled["actual"])
    return [f"Against the queries' own labels, accuracy went from {before:.2%} to {after:.2%}."]


def _change_in_referrals(shared: pa.Table) -> list[str]:
    before, after = (mask(shared[name]) for name in _REFERRED)
    if np.array_equal(before, after):
        return []
    gained, lost = np.count_nonzero(after & ~before), np.count_nonzero(before & ~after)
    return [f"Referrals went from {before.sum():,} to {after.sum():,}: {gained:,} came and {lost:,} went."]


def _accuracy(predicted: pa.ChunkedArray, actual: pa.ChunkedArray) -> float:
    is_right = pc.equal(predicted, actual).fill_null(False)
    return float(pc.mean(is_right).as_py())


def _changes(changed: pa.Table) -> list[Section]:
    filled = [name for name in changed.column_names if name in ("before", "after") or not _is_empty(changed[name])]
    sections: list[Section] = ["What changed:", Table(changed.select(filled)[:_ROWS_SHOWN])]
    if len(changed) > _ROWS_SHOWN:
        sections.append(f"--format csv lists all {len(changed):,}.")
    return sections


def _unlike_queries(first: StoredRun, second: StoredRun, shared: pa.Table) -> list[str]:
    notes = []
    unshared = first.queries + second.queries - 2 * len(shared)
    if unshared:
        notes.append(f"Queries that only one of the runs has were left out: {unshared:,}.")
    altered = len(shared) - len(shared.filter(shared["is_same_query"]))
    if altered and first.dataset == second.dataset:
        notes.append(f"Queries that have the same id in both runs but other values: {altered:,}.")
    return notes

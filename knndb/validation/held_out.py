"""Predicts the examples' own labels, without letting anything see the label being predicted.

`evaluate`, `tune`, `audit` and editing all predict this way.
"""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction import weighting
from knndb.prediction.answer import answer, check_task
from knndb.prediction.voting import Outcome
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage.weights import WeightSet
from knndb.validation.folds import Fold, Folds


@dataclass(frozen=True)
class Split:
    """Which examples are predicted from which. `method` says so in words, and `notes` say why."""

    folds: Iterable[Fold]
    method: str
    notes: list[str]


@dataclass(frozen=True)
class HeldOut:
    """Query i of the outcome is the example in `rows[i]`."""

    settings: Settings  # with k settled
    rows: Ints
    outcome: Outcome


def split(
    training: Training,
    task: str,
    settings: Settings,
    weights: WeightSet,
    folds: int | None = None,
    group: str | None = None,
) -> Split:
    """Leave-one-out, unless folds are asked for or something is computed from the labels."""
    check_task(training, task, settings)
    are_folds_asked_for = folds is not None or group is not None
    from_labels = _computed_from_labels(training, settings, weights)
    if not are_folds_asked_for and not from_labels:
        rows = np.flatnonzero(training.examples.is_labelled)
        return Split([Fold(training, Queries.from_examples(training, rows, leave_out=True), rows)], "leave-one-out", [])
    parts = Folds(training, folds, group, regress=task == "regress")
    method = f"{parts.count} folds" if group is None else f"{parts.count} folds grouped by {group}"
    why = f"Used {method}, not leave-one-out, to work out {from_labels} without the label being predicted."
    return Split(parts, method, [] if are_folds_asked_for else [why])


def predict(engine: Engine, task: str, settings: Settings, weights: WeightSet, folds: Iterable[Fold]) -> HeldOut:
    """All that a prediction needs is worked out afresh from each fold's own examples."""
    settled, rows, outcomes = [], [], []
    for fold in folds:
        found = answer(engine, fold.training, task, settings, refitted(engine, fold.training, weights), fold.queries)
        settled.append(found.settings)
        rows.append(fold.rows)
        outcomes.append(found.outcome)
    return HeldOut(settled[0], np.concatenate(rows), _joined(outcomes))


def refitted(engine: Engine, training: Training, weights: WeightSet) -> dict[str, float]:
    if weights.recipe is None:
        return weights.values
    try:
        return dataclasses.replace(weights, learned=weighting.learn(engine, training, weights.recipe)).values
    except weighting.NothingLearnedError:  # in this fold no attribute stands out, so none is preferred
        return WeightSet(weights.given).values


def _joined(outcomes: list[Outcome]) -> Outcome:
    sizes = [len(each.predictions) for each in outcomes]
    ballots = numbered_on([each.ballots for each in outcomes], sizes)
    predictions = numbered_on([each.predictions for each in outcomes], sizes)
    scores = None if outcomes[0].scores is None else numbered_on([each.scores for each in outcomes], sizes)
    return Outcome(ballots, scores, predictions)


def numbered_on(tables: Sequence[pa.Table], sizes: Sequence[int]) -> pa.Table:
    """One table from each fold's, whose queries are numbered on from those of the fold before."""
    renumbered, first = [], 0
    for table, size in zip(tables, sizes, strict=True):
        numbers = pc.add(table["query"], pa.scalar(first, pa.int32()))
        renumbered.append(table.set_column(table.column_names.index("query"), "query", numbers))
        first += size
    return pa.concat_tables(renumbered)


def _computed_from_labels(training: Training, settings: Settings, weights: WeightSet) -> str:
    has_nominal = any(training.schema.attributes[slot].type == "nominal" for slot in training.schema.compared)
    used = {
        "value differences": settings.uses_class_shares and has_nominal,
        "learned weights": weights.recipe is not None,
        "memberships": settings.memberships == "keller",
        "prototypes": settings.prototypes is not None,
        "class sizes": settings.balance,
    }
    return " and ".join(name for name, is_used in used.items() if is_used)

"""Predicts the examples' own labels, without letting anything see the label being predicted.

`evaluate`, `tune`, `audit`, calibration and editing all predict this way.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction import weighting
from knndb.prediction.model import Answer, Model, fit
from knndb.prediction.tasks import Prediction, Task
from knndb.prediction.voting import Outcome, Poll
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


def split(model: Model, folds: int | None = None, group: str | None = None) -> Split:
    """Leave-one-out, unless folds are asked for or some part of the model saw the labels."""
    assert isinstance(model.task, Prediction)
    training, saw_labels = model.training, " and ".join(model.parts_that_saw_labels)
    are_folds_asked_for = folds is not None or group is not None
    if not are_folds_asked_for and not saw_labels:
        rows = np.flatnonzero(training.examples.is_labelled)
        return Split([Fold(training, Queries.from_examples(training, rows, leave_out=True), rows)], "leave-one-out", [])
    parts = Folds(training, model.task, folds, group)
    method = f"{parts.count} folds" if group is None else f"{parts.count} folds grouped by {group}"
    why = f"Used {method}, not leave-one-out, to work out {saw_labels} without the label being predicted."
    return Split(parts, method, [] if are_folds_asked_for else [why])


def predict(engine: Engine, task: Prediction, settings: Settings, weights: WeightSet, folds: Iterable[Fold]) -> HeldOut:
    rows, outcomes = [], []
    for fold in folds:
        polled = poll(engine, task, settings, weights, fold)
        with engine.store.session() as session:
            outcomes.append(task.vote(session, polled))
        rows.append(fold.rows)
    return HeldOut(polled.settings, np.concatenate(rows), _joined(outcomes, [len(each) for each in rows]))


def answers(engine: Engine, model: Model, folds: Iterable[Fold]) -> Iterator[Answer]:
    """Each fold's, from a model like this one that is fitted afresh to the fold's own examples."""
    for fold in folds:
        refitted = _refitted(engine, model.task, model.settings, model.weights, fold)
        yield refitted.predict(engine, fold.queries)


def poll(engine: Engine, task: Prediction, settings: Settings, weights: WeightSet, fold: Fold) -> Poll:
    """The neighbours of a fold's queries, ready for a vote. The model is fitted afresh to the fold's own examples."""
    model = _refitted(engine, task, settings, weights, fold)
    return model.poll(engine, model.search(engine, fold.queries))


def _refitted(engine: Engine, task: Task, settings: Settings, weights: WeightSet, fold: Fold) -> Model:
    return fit(task, fold.training, settings, relearned(engine, fold.training, weights), group=fold.group)


def relearned(engine: Engine, training: Training, weights: WeightSet) -> WeightSet:
    """Learned weights are learned again from these examples. Those that the user set stay."""
    if weights.recipe is None:
        return weights
    try:
        return dataclasses.replace(weights, learned=weighting.learn(engine, training, weights.recipe))
    except weighting.NothingLearnedError:  # no attribute stands out, so none is preferred
        return dataclasses.replace(weights, learned={})


def _joined(outcomes: list[Outcome], sizes: list[int]) -> Outcome:
    neighbours = _numbered_on([each.neighbours for each in outcomes], sizes)
    scores = _numbered_on([each.scores for each in outcomes], sizes)
    predictions = _numbered_on([each.predictions for each in outcomes], sizes)
    return Outcome(neighbours, scores, predictions)


def _numbered_on(tables: Sequence[pa.Table | None], sizes: Sequence[int]) -> pa.Table | None:
    """One table from each fold's, whose queries are numbered on from those of the fold before."""
    renumbered, first = [], 0
    for table, size in zip(tables, sizes, strict=True):
        if table is None:
            return None
        numbers = pc.add(table["query"], pa.scalar(first, pa.int32()))
        renumbered.append(table.set_column(table.column_names.index("query"), "query", numbers))
        first += size
    return pa.concat_tables(renumbered)

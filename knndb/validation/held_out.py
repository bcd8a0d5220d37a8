"""Predicts the examples' own labels, without letting anything see the label being predicted.

`evaluate`, `tune`, `audit`, calibration and editing all predict this way.
"""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction import weighting
from knndb.prediction.model import Answer, Model, fit
from knndb.prediction.tasks import Prediction, Task
from knndb.prediction.voting import Outcome
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage.weights import WeightSet
from knndb.validation.folds import Fold, Folds, Splitting


@dataclass(frozen=True)
class Split:
    """Which examples are predicted from which. `method` says so in words, and `notes` say why."""

    folds: Iterable[Fold]
    method: str
    notes: list[str]


@dataclass(frozen=True)
class HeldOut:
    """Query i of the outcome is the example in `rows[i]`, from the fold `folds[i]`."""

    settings: Settings  # with k settled
    rows: Ints
    folds: Ints
    labels: pa.Array
    targets: Floats
    outcome: Outcome
    measures: Sequence[Measure]  # each fold's

    @classmethod
    def joined(cls, settings: Settings, parts: Sequence[tuple[Ints, Queries, Outcome, Measure]]) -> "HeldOut":
        """From each fold's rows, queries, outcome and measure."""
        rows, queries, outcomes, measures = zip(*parts, strict=True)
        sizes = [len(each) for each in rows]
        labels, targets = (
            pa.concat_arrays([each.labels for each in queries]),
            np.concatenate([each.targets for each in queries]),
        )
        folds = np.repeat(np.arange(len(sizes)), sizes)
        return cls(settings, np.concatenate(rows), folds, labels, targets, joined(outcomes), measures)


def split(model: Model, splitting: Splitting | None = None) -> Split:
    """Leave-one-out, unless folds are asked for or some part of the model saw the labels."""
    assert isinstance(model.task, Prediction)
    training, saw_labels = model.training, " and ".join(model.parts_that_saw_labels)
    are_folds_asked_for = splitting not in (None, Splitting())
    if not are_folds_asked_for and not saw_labels:
        rows = np.flatnonzero(training.examples.is_labelled)
        return Split([Fold(training, Queries.from_examples(training, rows, leave_out=True), rows)], "leave-one-out", [])
    parts = Folds(training, model.task, splitting or Splitting())
    why = f"Used {parts.method}, not leave-one-out, to work out {saw_labels} without the label being predicted."
    return Split(parts, parts.method, parts.notes if are_folds_asked_for else [why])


def predict(
    engine: Engine,
    task: Prediction,
    settings: Settings,
    weights: WeightSet,
    folds: Iterable[Fold],
    on_each: Callable[[Fold, Answer], None] | None = None,
) -> HeldOut:
    """`on_each` sees each fold before it is let go of."""
    parts = []
    for fold in folds:
        answer = refitted(engine, task, settings, weights, fold).predict(engine, fold.queries)
        parts.append((fold.rows, fold.queries, answer.outcome, answer.measure))
        if on_each is not None:
            on_each(fold, answer)
    return HeldOut.joined(answer.settings, parts)


def refitted(engine: Engine, task: Task, settings: Settings, weights: WeightSet, fold: Fold) -> Model:
    """A model fitted afresh to a fold's own examples."""
    return fit(task, fold.training, settings, relearned(engine, fold.training, weights), group=fold.group)


def relearned(engine: Engine, training: Training, weights: WeightSet) -> WeightSet:
    """Learned weights are learned again from these examples. Those that the user set stay."""
    if weights.recipe is None:
        return weights
    try:
        return dataclasses.replace(weights, learned=weighting.learn(engine, training, weights.recipe))
    except weighting.NothingLearnedError:  # no attribute stands out, so none is preferred
        return dataclasses.replace(weights, learned={})


def joined(outcomes: Sequence[Outcome]) -> Outcome:
    """With the queries numbered on from one to the next."""
    sizes = [len(each.predictions) for each in outcomes]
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

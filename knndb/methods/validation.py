"""Predicts labels that are known, without letting anything see the label being predicted."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.arrays import Floats, floats, whole
from knndb.errors import KnnError
from knndb.methods import weighting
from knndb.methods.folds import Folds
from knndb.methods.prediction import Answer, answer, check_task
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.search.training import Training
from knndb.settings import Settings
from knndb.storage.weights import WeightSet


@dataclass(frozen=True)
class Trial:
    """Predictions beside the truth. `method` says how they were made, and `notes` what else to know."""

    method: str
    answers: list[Answer]
    notes: list[str]

    @property
    def actual_labels(self) -> pa.Array:
        return pa.concat_arrays([each.queries.labels for each in self.answers])

    @property
    def actual_numbers(self) -> Floats:
        return np.concatenate([each.queries.targets for each in self.answers])

    def predicted(self, column: str) -> pa.Array:
        return pa.concat_arrays([whole(each.outcome.predictions[column]) for each in self.answers])

    @property
    def predicted_numbers(self) -> Floats:
        return floats(self.predicted("estimate"))


def on_queries(
    engine: Engine, training: Training, task: str, settings: Settings, weights: WeightSet, queries: Queries
) -> Trial:
    rows = np.flatnonzero(queries.labels.is_valid())
    if not len(rows):
        raise KnnError(
            f"The file has no labels to score against. It needs the column {training.schema.conventions.label!r}."
        )
    if task == "regress" and len(words := rows[np.isnan(queries.targets[rows])]):
        raise KnnError(
            f"Regression needs labels that are numbers, and {queries.labels[words[0]].as_py()!r} is not one."
        )
    notes = [f"{len(queries) - len(rows):,} rows without a label were left out."] * (len(rows) < len(queries))
    return Trial(
        "the given file", [answer(engine, training, task, settings, weights.values, queries.take(rows))], notes
    )


def on_itself(
    engine: Engine,
    training: Training,
    task: str,
    settings: Settings,
    weights: WeightSet,
    folds: int | None,
    group: str | None,
) -> Trial:
    """By leave-one-out, unless folds are asked for or something is computed from the labels."""
    check_task(training, task, settings)
    notes = [
        "These prototypes were chosen with their labels in view, so the scores flatter them."
    ] * training.keeps_parent_scales
    from_labels = _computed_from_labels(training, settings, weights)
    if folds is None and group is None and not from_labels:
        queries = Queries.from_examples(training, np.flatnonzero(training.examples.is_labelled), leave_out=True)
        return Trial("leave-one-out", [answer(engine, training, task, settings, weights.values, queries)], notes)
    split = Folds(training, folds, group, regress=task == "regress")
    if folds is None and group is None:
        notes.append(
            f"Used {split.count} folds, not leave-one-out, to work out {from_labels} without the label being predicted."
        )
    answers = [
        _without_training(
            answer(engine, fold.training, task, settings, refitted(engine, fold.training, weights), fold.queries),
            training,
        )
        for fold in split
    ]
    return Trial(f"{split.count} folds" + (f" grouped by {group}" if group else ""), answers, notes)


def _without_training(found: Answer, whole_set: Training) -> Answer:
    """Lets a fold's copy of the examples, and its index, be freed."""
    return dataclasses.replace(found, searched=whole_set)


def refitted(engine: Engine, training: Training, weights: WeightSet) -> dict[str, float]:
    if weights.recipe is None:
        return weights.values
    try:
        return dataclasses.replace(weights, learned=weighting.learn(engine, training, weights.recipe)).values
    except weighting.NothingLearnedError:  # in this fold no attribute stands out, so none is preferred
        return WeightSet(weights.given).values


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

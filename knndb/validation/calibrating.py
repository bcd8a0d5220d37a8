"""Calibrates a model on examples that it is kept from seeing."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common import limits
from knndb.common.arrays import Floats, Ints
from knndb.common.errors import KnnError
from knndb.decisions import fitting
from knndb.decisions.calibration import Calibration
from knndb.decisions.evidence import Classes, evidence
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.model import Model
from knndb.prediction.tasks import Prediction
from knndb.prediction.voting import Outcome
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.validation import held_out
from knndb.validation.folds import FEW_FOLDS, Fold, Folds

MOST_HELD_OUT = 4000


@dataclass(frozen=True, eq=False)
class Record:
    """How some held-out examples were voted on, beside their true labels."""

    task: Prediction
    classes: Classes
    evidence: Floats
    labels: pa.Array
    targets: Floats

    @classmethod
    def of(
        cls, engine: Engine, task: Prediction, training: Training, held: Sequence[tuple[Queries, Outcome]]
    ) -> "Record":
        classes = Classes.of(training.classes)
        with engine.store.session() as session:
            rows = [evidence(session, task, classes, outcome) for _, outcome in held]
        labels = pa.concat_arrays([queries.labels for queries, _ in held])
        return cls(task, classes, np.concatenate(rows), labels, np.concatenate([each.targets for each, _ in held]))

    def calibration(self, settings: Settings, rows: Ints | None = None) -> Calibration:
        rows = np.arange(len(self.labels)) if rows is None else rows
        labels, targets = self.labels.take(rows), self.targets[rows]
        return fitting.fit(self.task, self.classes, self.evidence[rows], labels, targets, settings.balance)


def is_possible(task: Prediction, training: Training) -> bool:
    return not task.has_classes or len(training.classes) <= limits.CALIBRATED_CLASSES


def check_possible(task: Prediction, training: Training) -> None:
    if not is_possible(task, training):
        raise KnnError(
            f"Probabilities are for up to {limits.CALIBRATED_CLASSES} classes, and there are {len(training.classes):,}."
        )


def on_sample(engine: Engine, model: Model) -> Calibration:
    """For settings that `tune` has not calibrated."""
    task, training, weights = model.task, model.training, model.weights
    assert isinstance(task, Prediction)
    check_possible(task, training)

    def calibrate() -> Calibration:
        held = [(found.queries, found.outcome) for found in held_out.answers(engine, model, _folds(model, task))]
        return Record.of(engine, task, training, held).calibration(model.settings)

    identity = ("calibration", task.name, model.settings.up_to_the_vote, *weights.values.items(), weights.recipe)
    try:
        # What is remembered is a cached call, since the search's threads need the training meanwhile.
        return training.remember(identity, lambda: functools.cache(calibrate))()
    except KnnError as error:
        raise KnnError(f"Calibrating holds some examples out, and then: {error}") from error


def _folds(model: Model, task: Prediction) -> list[Fold]:
    training = model.training
    if model.parts_that_saw_labels:
        return Folds(training.sample(), task, None, None, FEW_FOLDS).enough()
    asked = training.first_drawn(MOST_HELD_OUT)
    return [Fold(training, Queries.of(training, asked, leave_out=True), np.arange(len(asked)))]

"""Calibrates a model on examples that it is kept from seeing."""

import functools

import numpy as np

from knndb.common import limits
from knndb.common.arrays import Ints
from knndb.common.errors import KnnError
from knndb.decisions import fitting
from knndb.decisions.calibration import Calibration
from knndb.decisions.evidence import Classes, evidence
from knndb.examples.training import Training
from knndb.prediction.model import Model
from knndb.prediction.tasks import Prediction
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.validation import held_out, rescaling
from knndb.validation.folds import FEW_FOLDS, Fold, Folds, Splitting
from knndb.validation.held_out import HeldOut

MOST_HELD_OUT = 4000


class Record:
    """How some held-out examples were voted on, beside their true labels."""

    def __init__(self, engine: Engine, task: Prediction, training: Training, held: HeldOut) -> None:
        self._task, self._held, self._classes = task, held, Classes.of(training.classes)
        with engine.store.session() as session:
            self._evidence = evidence(session, task, self._classes, held.outcome)

    def calibration(self, rows: Ints | None = None) -> Calibration:
        """From these of them, or from all."""
        held = self._held
        rows = np.arange(len(held.rows)) if rows is None else rows
        labels, targets = held.labels.take(rows), held.targets[rows]
        return fitting.fit(self._task, self._classes, self._evidence[rows], labels, targets, held.settings.balance)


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
        held = held_out.predict(engine, task, model.settings, weights, _folds(model, task))
        return Record(engine, task, training, rescaling.in_units_of(engine, model, held)).calibration()

    identity = ("calibration", task.name, model.settings.up_to_the_vote, *weights.values.items(), weights.recipe)
    try:
        # What is remembered is a cached call, since the search's threads need the training meanwhile.
        return training.remember(identity, lambda: functools.cache(calibrate))()
    except KnnError as error:
        raise KnnError(f"Calibrating holds some examples out, and then: {error}") from error


def _folds(model: Model, task: Prediction) -> list[Fold]:
    training = model.training
    if model.parts_that_saw_labels:
        return Folds(training.sample(), task, Splitting(), FEW_FOLDS).enough()
    asked = training.first_drawn(MOST_HELD_OUT)
    return [Fold(training, Queries.of(training, asked, leave_out=True), np.arange(len(asked)))]

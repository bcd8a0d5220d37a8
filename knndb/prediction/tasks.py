"""What the neighbours are for: a class, a number, or nothing more than themselves."""

from abc import ABC, abstractmethod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints, floats, whole
from knndb.common.errors import KnnError, UsageError
from knndb.examples.batch import Examples
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction import scoring, voting
from knndb.prediction.voting import Outcome, Poll
from knndb.storage.session import Session


class Task:
    """Finds neighbours and predicts nothing."""

    name = "neighbours"  # as runs and models store it
    predicts = False
    has_classes = False

    def check(self, training: Training, settings: Settings) -> None:
        """Refuse examples or settings that do not suit this task."""
        if settings.prototypes:
            _require_labels(training)


class Prediction(Task, ABC):
    """A task whose answers can be right or wrong."""

    predicts = True
    column: str  # of the predictions
    scores: tuple[str, ...]  # that `tune` can aim for, the usual one first

    @abstractmethod
    def vote(self, session: Session, poll: Poll) -> Outcome:
        """From neighbours to predictions."""

    @abstractmethod
    def strata(self, examples: Examples) -> Floats | Ints:
        """What each fold should have its share of."""

    @abstractmethod
    def summary(self, labels: pa.Array, targets: Floats, predicted: pa.Array) -> dict[str, float]:
        """Every score of some predictions, given the true labels as text and as numbers."""

    @abstractmethod
    def one_answer(self, examples: Examples, score: str) -> pa.Scalar:
        """The prediction that a baseline always gives."""

    @abstractmethod
    def loss(self, score: float) -> float:
        """Lower is better."""


class Classification(Prediction):
    name = "classify"
    has_classes = True
    column = "label"
    scores = ("accuracy", "balanced-accuracy", "macro-f1")

    def check(self, training: Training, settings: Settings) -> None:
        if settings.aggregate != "mean":
            raise UsageError("--aggregate goes with regression.")
        _require_labels(training)

    def vote(self, session: Session, poll: Poll) -> Outcome:
        return voting.elect(session, poll)

    def strata(self, examples: Examples) -> Ints:
        return examples.class_codes

    def summary(self, labels: pa.Array, targets: Floats, predicted: pa.Array) -> dict[str, float]:
        return scoring.ClassScores.of(labels, whole(predicted)).summary()

    def one_answer(self, examples: Examples, score: str) -> pa.Scalar:
        return examples.classes[np.bincount(examples.class_codes[examples.is_labelled]).argmax()]

    def loss(self, score: float) -> float:
        return -score


class Regression(Prediction):
    name = "regress"
    column = "estimate"
    scores = ("rmse", "mae")

    def check(self, training: Training, settings: Settings) -> None:
        if settings.balance or settings.prototypes or settings.memberships != "crisp":
            raise UsageError(
                "--balance, --prototypes and --memberships need classes, so they do not go with regression."
            )
        _require_labels(training)
        words = training.classes.filter(pc.invert(training.classes["is_number"]))
        if len(words):
            raise KnnError(
                f"Regression needs labels that are numbers, and {pc.min(words['label']).as_py()!r} is not plainly one. "
                "Use `classify`, correct the label, or load again with --decimal."
            )

    def vote(self, session: Session, poll: Poll) -> Outcome:
        return voting.estimate(session, poll)

    def strata(self, examples: Examples) -> Floats:
        return examples.targets

    def summary(self, labels: pa.Array, targets: Floats, predicted: pa.Array) -> dict[str, float]:
        return scoring.regression_summary(targets, floats(predicted))

    def one_answer(self, examples: Examples, score: str) -> pa.Scalar:
        return pa.scalar(np.nanmedian(examples.targets) if score == "mae" else np.nanmean(examples.targets))

    def loss(self, score: float) -> float:
        return score


def _require_labels(training: Training) -> None:
    if not training.labelled:
        raise KnnError("This dataset has no labelled examples. Load it with --label COL, or use `neighbours`.")


NEIGHBOURS, CLASSIFY, REGRESS = Task(), Classification(), Regression()
PREDICTIONS: dict[str, Prediction] = {task.name: task for task in (CLASSIFY, REGRESS)}
TASKS: dict[str, Task] = {NEIGHBOURS.name: NEIGHBOURS, **PREDICTIONS}

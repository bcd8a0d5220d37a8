"""What the neighbours are for: a class, a number, a gap's value, or nothing more than themselves."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common import limits
from knndb.common.arrays import Floats, Ints, floats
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
        if settings.prototypes or settings.learns_distance:
            _require_labels(training)

    def has_numbers_in(self, training: Training) -> bool:
        """Whether a distance is learned for the labels as numbers, and not as classes."""
        return training.learned_from.has_numeric_label


class Prediction(Task, ABC):
    """A task whose answers can be right or wrong."""

    predicts = True
    column: str  # of the predictions
    scores: tuple[str, ...]  # that `tune` can aim for, the usual one first

    def has_numbers_in(self, training: Training) -> bool:
        return not self.has_classes

    @abstractmethod
    def vote(self, session: Session, poll: Poll) -> Outcome:
        """From neighbours to predictions."""

    @abstractmethod
    def labels_of(self, examples: Examples) -> Floats | Ints:
        """As numbers: themselves, or their positions in `examples.classes`."""

    @abstractmethod
    def predicted(self, predictions: pa.Table, classes: pa.Array) -> Floats | Ints:
        """The same for the labels that were predicted."""

    @abstractmethod
    def summary(self, classes: pa.Array, actual: Any, predicted: Any) -> dict[str, float]:
        """Every score of some predictions. They and the true labels are given as numbers."""

    @abstractmethod
    def one_answer(self, examples: Examples, score: str) -> float:
        """The prediction that a baseline always gives, as a number."""


class Classification(Prediction):
    name = "classify"
    has_classes = True
    column = "label"
    scores = ("accuracy", "balanced-accuracy", "macro-f1", "auc", "log-loss", "cost")

    def check(self, training: Training, settings: Settings) -> None:
        if settings.aggregate != "mean":
            raise UsageError("--aggregate goes with regression.")
        if settings.adjust:
            raise UsageError("--adjust goes with regression.")
        _require_labels(training)
        if training.class_count > len(training.classes):
            raise KnnError(
                f"A dataset on a cluster has at most {limits.CLUSTER_CLASSES:,} classes, and this label has "
                f"{training.class_count:,} values. For a number, use `regress`."
            )

    def vote(self, session: Session, poll: Poll) -> Outcome:
        return voting.elect(session, poll)

    def labels_of(self, examples: Examples) -> Ints:
        return examples.class_codes

    def predicted(self, predictions: pa.Table, classes: pa.Array) -> Ints:
        return scoring.class_codes(predictions[self.column], classes)

    def summary(self, classes: pa.Array, actual: Ints, predicted: Ints) -> dict[str, float]:
        return scoring.ClassScores(classes, actual, predicted).summary()

    def one_answer(self, examples: Examples, score: str) -> int:
        return int(np.bincount(examples.class_codes[examples.is_labelled]).argmax())


class Regression(Prediction):
    name = "regress"
    column = "estimate"
    scores = ("rmse", "mae")

    def check(self, training: Training, settings: Settings) -> None:
        if settings.balance or settings.prototypes or settings.memberships != "crisp":
            raise UsageError(
                "--balance, --prototypes and --memberships need classes, so they do not go with regression."
            )
        if settings.weighs_costs or settings.calibrate is not None:
            raise UsageError("--cost, --costs, --refer and --calibrate need classes. For a range, use --coverage.")
        _require_labels(training)
        words = training.classes.filter(pc.invert(training.classes["is_number"]))
        if len(words):
            raise KnnError(
                f"Regression needs labels that are numbers, and {pc.min(words['label']).as_py()!r} is not plainly one. "
                "Use `classify`, correct the label, or load again with --decimal."
            )

    def vote(self, session: Session, poll: Poll) -> Outcome:
        return voting.estimate(session, poll)

    def labels_of(self, examples: Examples) -> Floats:
        return examples.targets

    def predicted(self, predictions: pa.Table, classes: pa.Array) -> Floats:
        return floats(predictions[self.column])

    def summary(self, classes: pa.Array, actual: Floats, predicted: Floats) -> dict[str, float]:
        return scoring.regression_summary(actual, predicted)

    def one_answer(self, examples: Examples, score: str) -> float:
        return float(np.nanmedian(examples.targets) if score == "mae" else np.nanmean(examples.targets))


class Imputation(Task):
    """Each gap is a query, and its neighbours vote with their values of that attribute."""

    name = "impute"
    predicts = True


def _require_labels(training: Training) -> None:
    if not training.labelled:
        raise KnnError("This dataset has no labelled examples. Load it with --label COL, or use `neighbours`.")


NEIGHBOURS, CLASSIFY, REGRESS, IMPUTE = Task(), Classification(), Regression(), Imputation()
PREDICTIONS: dict[str, Prediction] = {task.name: task for task in (CLASSIFY, REGRESS)}
TASKS: dict[str, Task] = {NEIGHBOURS.name: NEIGHBOURS, IMPUTE.name: IMPUTE, **PREDICTIONS}

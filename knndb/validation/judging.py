"""Scores held-out votes by the one score that `tune` aims for."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.common.errors import KnnError
from knndb.decisions import fitting, scores
from knndb.decisions.costs import Costs
from knndb.decisions.evidence import Classes
from knndb.options.settings import Settings
from knndb.prediction.scoring import LOWER_IS_BETTER, OF_PROBABILITIES
from knndb.prediction.voting import Outcome
from knndb.validation.calibrating import check_possible
from knndb.validation.candidates import CandidateGrid

Verdicts = Any  # an entry or a row for each held-out example, in the form that a judge scores


class Judge(ABC):
    """Knows the labels of the held-out examples, which are these `rows`."""

    def __init__(self, grid: CandidateGrid, rows: Ints) -> None:
        self.grid, self.actual = grid, grid.task.labels_of(grid.training.examples)[rows]

    @abstractmethod
    def verdicts(self, outcome: Outcome, settings: Settings, ks: int) -> list[Verdicts]:
        """For each k of an outcome that repeats each query for so many."""

    @abstractmethod
    def score(self, verdicts: Verdicts, rows: Ints | slice = slice(None)) -> float: ...

    @abstractmethod
    def baseline(self) -> float:
        """The score of always giving one answer."""

    def never_predicted(self, verdicts: Verdicts) -> list[str]:
        return []

    def loss(self, score: float) -> float:
        """Lower is better. Rounded, so that scores that differ only by rounding are equal."""
        loss = score if self.grid.score in LOWER_IS_BETTER else -score
        return math.inf if math.isnan(loss) else float(f"{loss:.10g}")


class _OfAnswers(Judge):
    def verdicts(self, outcome: Outcome, settings: Settings, ks: int) -> list[Verdicts]:
        every_k = self.grid.task.predicted(outcome.predictions, self.grid.training.examples.classes)
        return [every_k[position::ks] for position in range(ks)]

    def score(self, verdicts: Verdicts, rows: Ints | slice = slice(None)) -> float:
        summary = self.grid.task.summary(self.grid.training.examples.classes, self.actual[rows], verdicts[rows])
        return summary[self.grid.score.replace("-", "_")]

    def baseline(self) -> float:
        one_answer = self.grid.task.one_answer(self.grid.training.examples, self.grid.score)
        return self.score(np.full(len(self.actual), one_answer))

    def never_predicted(self, verdicts: Verdicts) -> list[str]:
        if not self.grid.task.has_classes:
            return []
        return list(self.grid.training.examples.classes.take(np.setdiff1d(self.actual, verdicts)).to_pylist())


class _OfProbabilities(Judge):
    """Each candidate is calibrated on the examples that it is scored on. So few parameters flatter none much."""

    def __init__(self, grid: CandidateGrid, rows: Ints) -> None:
        super().__init__(grid, rows)
        self._classes, self._codes = Classes.of(grid.training.classes), self.actual.astype(int)

    def verdicts(self, outcome: Outcome, settings: Settings, ks: int) -> list[Verdicts]:
        classes, found = self._classes, []
        every_k = classes.spread_out(outcome.scores, "share", len(outcome.predictions))
        for shares in (every_k[position::ks] for position in range(ks)):
            calibration = fitting.of_classes(classes, shares, self._codes[: len(shares)], settings.balance)
            found.append(calibration.probabilities(classes.labels.to_pylist(), classes.priors, shares))
        return found

    def score(self, verdicts: Verdicts, rows: Ints | slice = slice(None)) -> float:
        return scores.BY_NAME[self.grid.score.replace("-", "_")](self._codes[rows], verdicts[rows])

    def baseline(self) -> float:
        return self.score(np.tile(self._classes.priors, (len(self.actual), 1)))


class _OfCosts(_OfProbabilities):
    def __init__(self, grid: CandidateGrid, rows: Ints) -> None:
        super().__init__(grid, rows)
        self._matrix = Costs.of(grid.base, grid.training, self._classes).matrix

    def score(self, verdicts: Verdicts, rows: Ints | slice = slice(None)) -> float:
        expected: Floats = verdicts[rows] @ self._matrix
        incurred, review = self._matrix[self._codes[rows], expected.argmin(axis=1)], self.grid.base.refer
        return float(np.mean(incurred if review is None else np.where(expected.min(axis=1) > review, review, incurred)))


def judge_for(grid: CandidateGrid, rows: Ints) -> Judge:
    if grid.score not in OF_PROBABILITIES:
        return _OfAnswers(grid, rows)
    check_possible(grid.task, grid.training)
    if grid.score == "auc" and len(np.unique(grid.task.labels_of(grid.training.examples)[rows])) < 2:
        raise KnnError("--score auc needs held-out examples of two classes, and these are all of one.")
    return _OfCosts(grid, rows) if grid.score == "cost" else _OfProbabilities(grid, rows)

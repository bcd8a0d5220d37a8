"""Chooses among candidates by their held-out predictions, and says what that choice is worth on new cases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints
from knndb.options.settings import Settings
from knndb.prediction.tasks import Prediction
from knndb.storage.weights import WeightSet

# The best of many candidates is partly the luckiest, so it must lead the favourite by this many standard errors.
_CLEAR_LEAD = 2.5
_RESAMPLES = 50
_PARTS = 5


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Settings
    weights: WeightSet
    predicted: Floats | Ints  # for each held-out example: a number, or a class's code
    nearest: Floats  # and its distance to its nearest neighbour
    score: float


@dataclass(frozen=True)
class Judge:
    """Knows the labels of the held-out examples."""

    task: Prediction
    scored_by: str
    classes: pa.Array
    actual: Floats | Ints

    def score(self, predicted: Floats | Ints, rows: Ints | slice = slice(None)) -> float:
        summary = self.task.summary(self.classes, self.actual[rows], predicted[rows])
        return summary[self.scored_by.replace("-", "_")]

    def loss(self, score: float) -> float:
        """Rounded, so that scores that differ only by rounding are equal."""
        loss = self.task.loss(score)
        return math.inf if math.isnan(loss) else float(f"{loss:.10g}")

    def choice(self, candidates: Sequence[Candidate], favourite: Candidate | None, rows: Ints) -> Candidate:
        """The favourite, unless the best on these rows is clearly better. Among equals, the first is the best."""
        best = min(candidates, key=lambda each: self.loss_on(each, rows))
        if favourite is None:
            return best
        lead = self.loss_on(favourite, rows) - self.loss_on(best, rows)
        resamples = np.random.default_rng(0).choice(rows, (_RESAMPLES, len(rows)))
        leads = [self.loss_on(favourite, again) - self.loss_on(best, again) for again in resamples]
        return best if lead > _CLEAR_LEAD * np.std(leads) else favourite

    def score_of_choosing(self, candidates: Sequence[Candidate], favourite: Candidate | None) -> float:
        """Each part of the rows is predicted by the candidate that the other parts would choose."""
        rows = np.arange(len(self.actual))
        predicted = np.empty_like(candidates[0].predicted)
        for part in np.array_split(rows, min(_PARTS, len(rows))):
            others = np.delete(rows, part) if len(part) < len(rows) else rows
            predicted[part] = self.choice(candidates, favourite, others).predicted[part]
        return self.score(predicted)

    def loss_on(self, candidate: Candidate, rows: Ints) -> float:
        return self.loss(self.score(candidate.predicted, rows))

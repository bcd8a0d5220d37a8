"""Chooses among candidates by their held-out predictions, and says what that choice is worth on new cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.options.settings import Settings
from knndb.storage.weights import WeightSet
from knndb.validation.judging import Judge, Verdicts

# The best of many candidates is partly the luckiest, so it must lead the favourite by this many standard errors.
_CLEAR_LEAD = 2.5
_RESAMPLES = 50
_PARTS = 5


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Settings
    weights: WeightSet
    verdicts: Verdicts
    nearest: Floats  # each held-out example's distance to its nearest neighbour
    score: float


def choice(judge: Judge, candidates: Sequence[Candidate], favourite: Candidate | None, rows: Ints) -> Candidate:
    """The favourite, unless the best on these rows is clearly better. Among equals, the first is the best."""
    best = min(candidates, key=lambda each: loss_on(judge, each, rows))
    if favourite is None:
        return best
    lead = loss_on(judge, favourite, rows) - loss_on(judge, best, rows)
    resamples = np.random.default_rng(0).choice(rows, (_RESAMPLES, len(rows)))
    leads = [loss_on(judge, favourite, again) - loss_on(judge, best, again) for again in resamples]
    return best if lead > _CLEAR_LEAD * np.std(leads) else favourite


def score_of_choosing(judge: Judge, candidates: Sequence[Candidate], favourite: Candidate | None) -> float:
    """Each part of the rows is predicted by the candidate that the other parts would choose."""
    rows = np.arange(len(judge.actual))
    verdicts = np.empty_like(candidates[0].verdicts)
    for part in np.array_split(rows, min(_PARTS, len(rows))):
        others = np.delete(rows, part) if len(part) < len(rows) else rows
        verdicts[part] = choice(judge, candidates, favourite, others).verdicts[part]
    return judge.score(verdicts)


def loss_on(judge: Judge, candidate: Candidate, rows: Ints) -> float:
    return judge.loss(judge.score(candidate.verdicts, rows))

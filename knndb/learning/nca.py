"""Neighbourhood components analysis: fits the parts' weights so that each example's neighbours predict its label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats
from knndb.learning import losses
from knndb.learning.pairs import Pairs, Space
from knndb.learning.parts import Group
from knndb.learning.sample import FOLDS, Sample

_NEIGHBOURS = 100
# Each round finds the neighbours of some rows anew, and then takes its steps on batches of them.
_ROUNDS, _STEPS = 4, 50
_BATCH, _BATCHES_IN_A_FOLD = 300, 2
_MOST_CELLS_IN_A_BATCH = 3_000_000
_START = 16.0  # over the root of the number of groups
# How firmly a part is held to its prior share of its group, in examples' worth.
_PART_HOLD = 24.0
# The holds are for this many parts to an example. With more, there is more room to overfit, and they are firmer.
_USUAL_CROWDING, _FIRMING = 0.07, 0.4
_RATE = 0.15
# The share by which labels are adjusted starts halfway, and moves more slowly than the weights.
_FIRST_ADJUSTING, _ADJUSTING_PACE = 0.5, 0.3


@dataclass(frozen=True, eq=False)
class Fit:
    weights: list[Floats]  # for each group, in the order of its priors
    adjusting: float  # what share of the difference in effects a label is best moved by


def fit(sample: Sample, groups: Sequence[Group], effects_by_fold: Floats | None = None) -> Fit:
    """With `effects_by_fold`, the weights are fitted for labels that are adjusted by them."""
    space = Space(groups, sample.cases)
    weighing = _Weighing(groups)
    effects = np.zeros((FOLDS, len(sample))) if effects_by_fold is None else effects_by_fold
    firmness = (weighing.parts / len(sample) / _USUAL_CROWDING) ** _FIRMING
    descent, rng = _Adam(weighing.count + 1, _ROUNDS * _STEPS), np.random.default_rng(0)

    def current() -> tuple[Floats, float]:
        return descent.parameters[:-1], _FIRST_ADJUSTING + _ADJUSTING_PACE * float(descent.parameters[-1])

    for _ in range(_ROUNDS if len(sample) >= FOLDS else 0):
        batches = _batches(sample, space, weighing.weights(current()[0]), rng)
        for step in range(_STEPS):
            pairs = batches[step % len(batches)]
            logarithms, adjusting = current()
            weights = weighing.weights(logarithms)
            along_curves = space.along_curves(pairs, weights)
            loss = _loss(sample, pairs, space.distances(pairs, along_curves, weights), effects, adjusting)
            by_weight = space.slopes(pairs, along_curves, loss.by_distance)
            by_logarithm = weighing.slopes(logarithms, by_weight, firmness * loss.noise / len(sample))
            descent.step(np.r_[by_logarithm, loss.by_adjusting])
    logarithms, adjusting = current()
    return Fit(weighing.by_group(weighing.weights(logarithms)), adjusting)


def _batches(sample: Sample, space: Space, weights: Floats, rng: np.random.Generator) -> list[Pairs]:
    """The folds take turns."""
    neighbours = min(_NEIGHBOURS, len(sample) - int(np.bincount(sample.cases).max()))
    size = min(_BATCH, _MOST_CELLS_IN_A_BATCH // (neighbours * space.terms))
    by_fold = []
    for fold in range(FOLDS):
        rows = rng.permutation(np.flatnonzero(sample.folds == fold))[: _BATCHES_IN_A_FOLD * size]
        by_fold.append(space.pairs(fold, rows, neighbours, weights))
    count = -(-min(map(len, by_fold)) // size)
    return [
        pairs.slice(len(pairs) * turn // count, len(pairs) * (turn + 1) // count)
        for turn in range(count)
        for pairs in by_fold
    ]


def _loss(sample: Sample, pairs: Pairs, distances: Floats, effects: Floats, adjusting: float) -> losses.Slopes:
    if sample.class_codes is not None:
        return losses.of_classes(pairs, distances, sample.class_codes)
    labels = sample.outcomes[:, 0].astype(np.float32)
    return losses.of_numbers(pairs, distances, labels, effects[pairs.fold].astype(np.float32), adjusting)


class _Weighing:
    """A weight is its prior times three factors: one for all, its group's and its own. Their logarithms are fitted."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = len(groups)
        self._group_of = np.repeat(np.arange(len(groups)), [len(group.priors) for group in groups])
        self._priors = np.concatenate([group.priors for group in groups]) * _START / len(groups) ** 0.5
        self._totals = np.array([group.total for group in groups], float)[self._group_of]
        self._is_free = np.isnan(self._totals)
        self._holds = np.r_[0, [group.hold for group in groups], np.full(len(self._priors), _PART_HOLD)]
        self.parts, self.count = len(self._priors), len(self._holds)

    def weights(self, logarithms: Floats) -> Floats:
        overall, of_groups, own = np.split(logarithms, [1, 1 + self._groups])
        free = self._priors * np.exp(overall + of_groups[self._group_of] + own)
        weights: Floats = np.where(self._is_free, free, self._totals * free / self._group_sums(free))
        return weights

    def slopes(self, logarithms: Floats, by_weight: Floats, trust_in_priors: float) -> Floats:
        weights = self.weights(logarithms)
        # Where the total is set, one part can gain only what the others lose.
        given_up = self._group_sums(by_weight * weights) / self._group_sums(weights)
        by_own = weights * np.where(self._is_free, by_weight, by_weight - given_up)
        by_factor = np.r_[by_own.sum(), np.bincount(self._group_of, by_own), by_own]
        slopes: Floats = by_factor + trust_in_priors * self._holds * logarithms
        return slopes

    def by_group(self, weights: Floats) -> list[Floats]:
        return [weights[self._group_of == group] for group in range(self._groups)]

    def _group_sums(self, values: Floats) -> Floats:
        """For each part, the sum over its group."""
        return np.bincount(self._group_of, values).astype(float)[self._group_of]


class _Adam:
    """Kingma and Ba's gradient descent, from 0. It slows to a stop over the second half of its steps."""

    def __init__(self, count: int, steps: int) -> None:
        self.parameters: Floats = np.zeros(count)
        self._mean: Floats = np.zeros(count)
        self._square: Floats = np.zeros(count)
        self._steps, self._taken = steps, 0

    def step(self, slopes: Floats) -> None:
        self._taken += 1
        self._mean = 0.8 * self._mean + 0.2 * slopes
        self._square = 0.99 * self._square + 0.01 * slopes**2
        mean = self._mean / (1 - 0.8**self._taken)
        deviation = np.sqrt(self._square / (1 - 0.99**self._taken))
        rate = _RATE * min(1, 2 * (1 - self._taken / self._steps))
        self.parameters = self.parameters - rate * mean / (deviation + 1e-9)

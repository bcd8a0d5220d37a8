"""The parts that a learned distance is a weighted sum of. Each has a prior: its weight before any learning."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from knndb.common.arrays import Floats, Ints, Mask
from knndb.distances.local.base import LocalDistance
from knndb.distances.local.pairwise import Pairwise
from knndb.learning import bases
from knndb.learning.sample import Sample

_WORDS_IN_A_SKETCH = 32
_STEPS_IN_A_SKETCH = 6
_ROWS_FOR_A_MEAN = 32


@dataclass(frozen=True, eq=False)
class Ramps:
    """A part for each ramp of a number. They all rise, so together they are the difference along one curve."""

    columns: Floats
    priors: Floats


class Fixed(Protocol):
    """One part, whose differences do not depend on any weight."""

    @property
    def prior(self) -> float: ...

    def apart(self, fold: int, rows: Ints, others: Ints) -> Floats:
        """How far each row of that fold is from each of its others."""

    def sketch(self, fold: int) -> Floats:
        """Columns whose squared differences roughly add up to that."""


@dataclass(frozen=True, eq=False)
class Coordinate:
    """The difference in one number for each row. One that comes from labels is another for each fold."""

    by_fold: Floats
    prior: float
    steps: int = _STEPS_IN_A_SKETCH

    def apart(self, fold: int, rows: Ints, others: Ints) -> Floats:
        numbers = self.by_fold[fold].astype(np.float32)
        apart: Floats = np.abs(numbers[others] - numbers[rows, None])
        return apart

    def sketch(self, fold: int) -> Floats:
        return _thermometer(self.by_fold[fold], self.steps)


@dataclass(frozen=True, eq=False)
class Own:
    """An attribute's own local distance, such as overlap."""

    local: LocalDistance
    placed: Floats
    sketched: Floats
    prior: float

    @classmethod
    def of(cls, sample: Sample, local: LocalDistance, prior: float) -> "Own":
        attribute, numbers = sample.schema.attributes[local.slot], sample.cells[:, local.slot]
        if attribute.type == "nominal":
            words = bases.common_words(attribute, numbers, _WORDS_IN_A_SKETCH)
            sketched = ((numbers[:, None] == words) * 0.5**0.5).astype(np.float32)
        else:
            sketched = _thermometer(numbers / local.scale, _STEPS_IN_A_SKETCH)
        return cls(local, local.placed(sample.values), sketched, prior)

    def apart(self, fold: int, rows: Ints, others: Ints) -> Floats:
        apart = self.local.between(self.placed[rows, None], self.placed[others])
        return np.where(np.isnan(apart), 1.0, apart)

    def sketch(self, fold: int) -> Floats:
        return self.sketched


class Compared:
    """An attribute's own local distance, where that has a comparer. It needs no sketch."""

    def __init__(self, sample: Sample, local: Pairwise, prior: float) -> None:
        self._values, self._gaps = sample.values, np.isnan(sample.cells[:, local.slot])
        self._comparer = local.comparer(sample.training, sample.values)
        [some] = self.from_rows(np.arange(min(len(sample), _ROWS_FOR_A_MEAN)), _ROWS_FOR_A_MEAN)
        self.prior = prior / (float(some.mean()) or 1)

    def from_rows(self, rows: Ints, size: int) -> Iterator[Floats]:
        """For each `size` of these rows, how far each is from every row of the sample."""
        for number, apart in enumerate(self._comparer.blocks(self._values.take(rows), size)):
            apart[:, self._gaps] = 1
            apart[self._gaps[rows[number * size :][:size]]] = 1
            yield apart


def own_part(sample: Sample, local: LocalDistance, prior: float) -> Own | Compared:
    return Compared(sample, local, prior) if isinstance(local, Pairwise) else Own.of(sample, local, prior)


@dataclass(frozen=True, eq=False)
class Group:
    """The parts of one attribute, or of the score. Their weights tend to move together."""

    ramps: Ramps | None
    fixed: list[Fixed | Compared]
    total: float | None = None  # what the weights must add up to, if the user set it
    promise: float = 1.0  # what its priors are multiplied by
    hold: float = 5.0  # how firmly its weight is held to that, in examples' worth

    @property
    def priors(self) -> Floats:
        """The ramps' come first."""
        of_ramps = np.empty(0) if self.ramps is None else self.ramps.priors
        return self.promise * np.append(of_ramps, [part.prior for part in self.fixed])

    @property
    def is_ramp(self) -> Mask:
        """For each of the priors."""
        ramps = 0 if self.ramps is None else len(self.ramps.priors)
        return np.repeat([True, False], [ramps, len(self.fixed)])


def _thermometer(numbers: Floats, steps: int) -> Floats:
    knots = bases.knots_of(numbers, steps)
    if len(knots) < 2:
        return np.empty((len(numbers), 0), np.float32)
    filled = np.nan_to_num((numbers[:, None] - knots[:-1]) / np.diff(knots), nan=0.5).clip(0, 1)
    sketched: Floats = (filled * np.sqrt(np.diff(knots))).astype(np.float32)
    return sketched

"""The difference between two values' quantiles."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from knndb.common.arrays import Floats
from knndb.distances.local.base import NUMBER_TYPES, Fitting
from knndb.distances.local.difference import Difference


@dataclass(frozen=True, kw_only=True)
class Rank(Difference):
    kind = "rank"
    types = NUMBER_TYPES

    numbers: Floats = field(compare=False, repr=False)  # the distinct values, rising
    quantiles: Floats = field(compare=False, repr=False)

    @classmethod
    def fit(cls, fitting: Fitting) -> Self:
        """A value's quantile is its mean position among the sorted values, from 0 to 1."""
        counted = fitting.training.value_counts(fitting.slot)
        numbers, inverse = np.unique(counted.numbers, return_inverse=True)
        counts = np.bincount(inverse, counted.counts)
        mean_positions = np.cumsum(counts) - (counts + 1) / 2
        quantiles = mean_positions / max(counts.sum() - 1, 1)
        scale = 1.0 if len(numbers) > 1 else math.inf
        return cls(fitting.slot, fitting.weight, scale, fitting.gap, numbers=numbers, quantiles=quantiles)

    @property
    def width(self) -> int:
        return 1

    def coordinates(self, numbers: Floats) -> Floats:
        quantiles: Floats = np.interp(numbers, self.numbers, self.quantiles)
        quantiles[np.isnan(numbers)] = np.nan
        return quantiles[:, None]

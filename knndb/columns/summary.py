"""The statistics that an attribute's numbers are scaled by."""

import math
from dataclasses import dataclass

import numpy as np

from knndb.arrays import Floats


@dataclass(frozen=True)
class Summary:
    """An attribute's statistics over the training examples. NaN where no value is known."""

    low: float = math.nan
    high: float = math.nan
    deviation: float = math.nan

    @classmethod
    def of(cls, numbers: Floats) -> "Summary":
        # Sorted, so that rounding does not depend on the order of the rows.
        known = np.sort(numbers[~np.isnan(numbers)])
        if not len(known):
            return cls()
        return cls(float(known[0]), float(known[-1]), float((known - known[0]).std()))

"""The statistics that an attribute's numbers are scaled by."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats

# Wild values are cut off from the rest by an empty stretch over this many times as long as the rest's range.
_WILD_GAP = 5
# The rest is at least this share of the examples, and has enough values for its range to mean something.
_USUAL_SHARE, _USUAL_VALUES = 0.6, 5
_FEWEST_EXAMPLES = 20


@dataclass(frozen=True)
class Summary:
    """An attribute's statistics over the examples. NaN where no value is known."""

    known: int = 0
    low: float = math.nan
    high: float = math.nan
    deviation: float = math.nan
    usual_low: float = math.nan  # the ends of the range without the wild values
    usual_high: float = math.nan

    @classmethod
    def of(cls, numbers: Floats) -> "Summary":
        # Sorted, so that rounding does not depend on the order of the rows.
        known = np.sort(numbers[~np.isnan(numbers)])
        if not len(known):
            return cls()
        deviation = float((known - known[0]).std())
        return cls(len(known), float(known[0]), float(known[-1]), deviation, *_usual_range(known))

    @property
    def has_wild_values(self) -> bool:
        return self.low < self.usual_low or self.high > self.usual_high


def _usual_range(rising: Floats) -> tuple[float, float]:
    """The narrowest range that holds most of the examples, and that long gaps cut off from the others."""
    if len(rising) < _FEWEST_EXAMPLES:
        return float(rising[0]), float(rising[-1])
    gaps = np.diff(rising, prepend=-np.inf, append=np.inf)
    gaps_below, gaps_above = gaps[:-1], gaps[1:]
    # Such a range holds the median, which leaves few places where it could end.
    past_median = rising - rising[(len(rising) - 1) // 2]
    firsts = np.flatnonzero((past_median <= 0) & (gaps_below > _WILD_GAP * -past_median)).tolist()
    lasts = np.flatnonzero((past_median >= 0) & (gaps_above > _WILD_GAP * past_median)).tolist()

    def is_usual(first: int, last: int) -> bool:
        is_cut_off = min(gaps_below[first], gaps_above[last]) > _WILD_GAP * (rising[last] - rising[first])
        is_most = last - first + 1 >= _USUAL_SHARE * len(rising)
        return bool(is_cut_off and is_most and 1 + np.count_nonzero(gaps_above[first:last]) >= _USUAL_VALUES)

    ends = [(first, last) for first, last in itertools.product(firsts, lasts) if is_usual(first, last)]
    first, last = min(ends, key=lambda end: end[1] - end[0], default=(0, -1))
    return float(rising[first]), float(rising[last])

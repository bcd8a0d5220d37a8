"""The statistics that an attribute's numbers are scaled by."""

import dataclasses
import itertools
import math
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats, Ints

# Wild values are cut off from the rest by an empty stretch over this many times as long as the rest's range.
_WILD_GAP = 5
# The rest is at least this share of the examples, and has enough values for its range to mean something.
_USUAL_SHARE, _USUAL_VALUES = 0.6, 5
_FEWEST_EXAMPLES = 20


@dataclass(frozen=True)
class Bands:
    """An attribute's numbers in rising stretches that do not overlap. A band may be a single number."""

    lows: Floats
    highs: Floats
    examples: Ints


@dataclass(frozen=True)
class Summary:
    """An attribute's statistics over the examples. NaN where no value is known."""

    known: int = 0
    mean: float = math.nan
    deviation: float = math.nan
    low: float = math.nan
    high: float = math.nan
    usual_low: float = math.nan  # the ends of the range without the wild values
    usual_high: float = math.nan

    @classmethod
    def of(cls, numbers: Floats) -> "Summary":
        # Sorted, so that rounding does not depend on the order of the rows.
        known = np.sort(numbers[~np.isnan(numbers)])
        if not len(known):
            return cls()
        above_least = known - known[0]
        mean, deviation = float(known[0] + above_least.mean()), float(above_least.std())
        return cls.of_bands(Bands(known, known, np.ones(len(known), int)), mean, deviation)

    @classmethod
    def of_bands(cls, bands: Bands, mean: float, deviation: float) -> "Summary":
        low, high = float(bands.lows[0]), float(bands.highs[-1])
        deviation = deviation if low < high else 0.0
        return cls(int(bands.examples.sum()), mean, deviation, low, high, *_usual_range(bands))

    @property
    def has_wild_values(self) -> bool:
        return self.low < self.usual_low or self.high > self.usual_high

    def adding(self, added: "Summary") -> "Summary | None":
        """With some more numbers; None if it takes all the numbers to tell which are wild now."""
        if not added.known:
            return self
        beyond = max(self.usual_low - added.low, added.high - self.usual_high)
        reach = 0 if self.has_wild_values else _WILD_GAP * (self.high - self.low)
        if math.isnan(self.mean) or beyond > reach:
            return None
        return dataclasses.replace(
            self._pooled(added, sign=1),
            low=min(self.low, added.low),
            high=max(self.high, added.high),
            usual_low=min(self.usual_low, added.low),
            usual_high=max(self.usual_high, added.high),
        )

    def removing(self, removed: "Summary") -> "Summary | None":
        """Without some of its numbers; None if that may move an end of its range."""
        if not removed.known:
            return self
        is_inside = self.usual_low < removed.low and removed.high < self.usual_high
        return self._pooled(removed, sign=-1) if is_inside and not math.isnan(self.mean) else None

    def _pooled(self, other: "Summary", sign: int) -> "Summary":
        """Chan's formula for the mean and variance of two groups. A negative count takes a group away."""
        count = sign * other.known
        known = self.known + count
        shift = other.mean - self.mean
        squares = self.known * self.deviation**2 + count * other.deviation**2 + shift**2 * self.known * count / known
        mean, deviation = self.mean + shift * count / known, math.sqrt(max(squares, 0) / known)
        return dataclasses.replace(self, known=known, mean=mean, deviation=deviation)


def _usual_range(bands: Bands) -> tuple[float, float]:
    """The narrowest range that holds most of the examples, and that long gaps cut off from the others."""
    lows, highs = bands.lows, bands.highs
    up_to = np.cumsum(bands.examples)
    if up_to[-1] < _FEWEST_EXAMPLES:
        return float(lows[0]), float(highs[-1])
    gaps = np.r_[np.inf, lows[1:] - highs[:-1], np.inf]
    gaps_below, gaps_above = gaps[:-1], gaps[1:]
    # Such a range holds the median, which leaves few places where it could end.
    middle = int(np.searchsorted(up_to, up_to[-1] / 2))
    firsts = np.flatnonzero(gaps_below[: middle + 1] > _WILD_GAP * (highs[middle] - lows[: middle + 1]))
    lasts = middle + np.flatnonzero(gaps_above[middle:] > _WILD_GAP * (highs[middle:] - lows[middle]))

    def is_usual(first: int, last: int) -> bool:
        inside = slice(first, last + 1)
        is_cut_off = min(gaps_below[first], gaps_above[last]) > _WILD_GAP * (highs[last] - lows[first])
        is_most = bands.examples[inside].sum() >= _USUAL_SHARE * up_to[-1]
        values = 1 + np.count_nonzero(gaps_above[first:last]) + np.count_nonzero(highs[inside] > lows[inside])
        return bool(is_cut_off and is_most and values >= _USUAL_VALUES)

    ends = [end for end in itertools.product(firsts.tolist(), lasts.tolist()) if is_usual(*end)]
    first, last = min(ends, key=lambda end: end[1] - end[0], default=(0, -1))
    return float(lows[first]), float(highs[last])

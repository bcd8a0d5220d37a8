"""Spreads an attribute over columns, such that any weighted sum of them is a sensible function of it."""

import numpy as np

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats
from knndb.distances.piecewise import Piecewise

_TAILS = (0.01, 0.99)


def knots_of(numbers: Floats, pieces: int) -> Floats:
    """Values that cut the known numbers into stretches of about equal count."""
    known = numbers[~np.isnan(numbers)] + 0.0  # adding 0 turns -0 into 0
    distinct = np.unique(known)
    if len(distinct) <= pieces + 1:
        return distinct
    knots = _quantiles(known, np.r_[np.linspace(0, 1, pieces + 1), _TAILS])
    # Where one value fills most stretches, such as 0, the rest are spread over the other values.
    spare = pieces + 1 - len(knots)
    if spare > pieces // 4:
        knots = np.union1d(knots, _quantiles(distinct, np.linspace(0, 1, spare + 2)))
    return knots


def _quantiles(numbers: Floats, shares: Floats) -> Floats:
    return np.unique(np.quantile(numbers, shares, method="nearest"))


def ramps(numbers: Floats, knots: Floats) -> Piecewise:
    """A column for each stretch between knots, rising from 0 to 1 across it. A missing value stands at the median."""
    levels = np.tri(len(knots), len(knots) - 1, -1)
    at_median = np.clip((np.nanmedian(numbers) - knots[:-1]) / np.diff(knots), 0, 1)
    return Piecewise.through(knots, levels, at_median)


def common_words(attribute: Attribute, codes: Floats, most: int) -> Floats:
    """The codes that recur, most frequent first. Codes follow the file's order, so spelling settles ties."""
    distinct, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    distinct, counts = distinct[counts > 1], counts[counts > 1]
    spellings = attribute.words.keys.take(distinct.astype(int)).to_pylist()
    order = sorted(range(len(distinct)), key=lambda at: (-counts[at], spellings[at]))
    return distinct[order[:most]]


def indicators(codes: Floats) -> Piecewise:
    """A column for each of these words, which is 1 for that word alone."""
    return Piecewise.of_words(codes, np.eye(len(codes)), of_missing=np.zeros(len(codes)))


def gap_flag() -> Piecewise:
    """One column, which is 1 for a missing value alone."""
    return Piecewise.of_words(np.empty(0), np.empty((0, 1)), of_missing=np.ones(1))

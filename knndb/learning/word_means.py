"""Places each word by the mean label of its examples, so that words with like labels are near."""

from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats, Ints, Mask
from knndb.distances.piecewise import Piecewise
from knndb.learning import bases
from knndb.learning.sample import FOLDS, Sample

_MOST_WORDS = 1000
_MOST_AXES = 3
# So many typical examples are added to each word, which keeps a rare one near the middle.
_SMOOTHING = 10


@dataclass(frozen=True, eq=False)
class WordMeans:
    positions: Piecewise
    by_fold: Floats  # for each fold, every row's coordinates as worked out without that fold's labels


def fit(sample: Sample, slot: int) -> WordMeans | None:
    """None for two values, of which overlap says all."""
    numbers = sample.cells[:, slot]
    words = bases.common_words(sample.schema.attributes[slot], numbers, _MOST_WORDS)
    if len(words) + np.isnan(numbers).any() < 3:
        return None
    # Each common word is a group, and so are the gaps. Group 0, of the rarer words, stays in the middle.
    numbered = np.arange(1.0, len(words) + 1)[:, None]
    groups = Piecewise.of_words(words, numbered, np.array([len(words) + 1]))(numbers)[:, 0].astype(int)
    count = len(words) + 2
    means = _means(sample.outcomes, groups, count, np.ones(len(sample), bool))
    axes = main_axes(means[groups], _MOST_AXES)
    placed = means @ axes
    by_fold = [(_means(sample.outcomes, groups, count, sample.folds != fold) @ axes)[groups] for fold in range(FOLDS)]
    return WordMeans(Piecewise.of_words(words, placed[1:-1], placed[-1]), np.array(by_fold))


def _means(outcomes: Floats, groups: Ints, count: int, is_used: Mask) -> Floats:
    """Each group's mean outcomes, less those of all."""
    centred = outcomes[is_used] - outcomes[is_used].mean(axis=0)
    totals = np.column_stack([np.bincount(groups[is_used], column, count) for column in centred.T])
    means: Floats = totals / (np.bincount(groups[is_used], minlength=count)[:, None] + _SMOOTHING)
    means[0] = 0
    return means


def main_axes(points: Floats, most: int) -> Floats:
    """A column for each of the directions in which centred points vary most, scaled to a deviation of 1."""
    variances, axes = np.linalg.eigh((points.T @ points).astype(float) / len(points))
    kept = np.flatnonzero(variances > max(1e-12, 1e-5 * variances[-1]))[::-1][:most]
    scaled: Floats = axes[:, kept] / np.sqrt(variances[kept])
    return scaled

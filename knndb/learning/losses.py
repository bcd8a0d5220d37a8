"""How badly the exponential vote of its neighbours predicts each row's label, and what would make that less."""

from typing import NamedTuple

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.learning.pairs import Pairs

# Added to the true class's share, so that one mislabelled example cannot outweigh all others.
_LEAST_SHARE = 0.003
# An error beyond this many times the usual one pulls no harder.
_LARGEST_ERROR = 1.5


class Slopes(NamedTuple):
    by_distance: Floats  # how the mean loss changes with each pair's distance
    by_adjusting: float  # and with how much labels are adjusted
    noise: float  # how much of the loss is chance, which sets how far priors are trusted


def of_classes(pairs: Pairs, distances: Floats, class_codes: Ints) -> Slopes:
    """The loss is minus the logarithm of the true class's share."""
    votes = _vote_shares(distances)
    agrees = class_codes[pairs.others] == class_codes[pairs.rows, None]
    share = (votes * agrees).sum(axis=1, keepdims=True)
    return Slopes(votes * (agrees - share) / (share + _LEAST_SHARE) / len(pairs), 0.0, 0.5)


def of_numbers(pairs: Pairs, distances: Floats, labels: Floats, effects: Floats, adjusting: float) -> Slopes:
    """The loss is the squared error. Each label is first moved by `adjusting` times the difference in `effects`."""
    votes = _vote_shares(distances)
    moves = effects[pairs.rows, None] - effects[pairs.others]
    adjusted = labels[pairs.others] + np.float32(adjusting) * moves
    estimates = (votes * adjusted).sum(axis=1, keepdims=True)
    errors = estimates - labels[pairs.rows, None]
    mean_square = float((errors**2).mean())
    largest = _LARGEST_ERROR * mean_square**0.5
    by_estimate = 2 * errors.clip(-largest, largest) / len(pairs)
    return Slopes(by_estimate * votes * (estimates - adjusted), float((by_estimate * votes * moves).sum()), mean_square)


def _vote_shares(distances: Floats) -> Floats:
    votes = np.exp(distances.min(axis=1, keepdims=True) - distances)
    shares: Floats = votes / votes.sum(axis=1, keepdims=True)
    return shares

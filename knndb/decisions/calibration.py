"""What held-out predictions have shown of how far a vote can be trusted. sql/decide applies it."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from knndb.common.arrays import Floats


@dataclass(frozen=True)
class OfClasses:
    """A class's odds are its factor × (its share + `smoothing` × its prior) ^ `power`."""

    power: float
    smoothing: float
    factors: dict[str, float]  # by label; a class that came later has 1
    own_probabilities: dict[str, list[float]]  # by label: what its held-out examples gave it, rising

    def probabilities(self, labels: list[str], priors: Floats, shares: Floats) -> Floats:
        """A row for each row of shares. One without any votes gets the priors."""
        factors = np.array([self.factors.get(label, 1.0) for label in labels])
        odds = np.where(
            shares.any(axis=1, keepdims=True), factors * (shares + self.smoothing * priors) ** self.power, priors
        )
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    def threshold(self, label: str, coverage: float) -> float | None:
        """The probability that puts a class in the set. None if it has too few held-out examples."""
        return _conformal(self.own_probabilities.get(label, [])[::-1], coverage)


@dataclass(frozen=True)
class OfNumbers:
    """An estimate's doubt is the product, over the columns of sql/decide/doubt.sql, of (value + offset) ^ power."""

    powers: dict[str, float]
    offsets: dict[str, float]
    errors: list[float]  # of the held-out examples, each over its doubt, rising
    stops_at_0: bool

    def reach(self, coverage: float) -> float | None:
        """How many doubts a range goes to either side. None if there are too few held-out examples."""
        return _conformal(self.errors, coverage)


Calibration = OfClasses | OfNumbers


def _conformal(best_first: list[float], coverage: float) -> float | None:
    """A new case is as likely to take any place among the held-out ones, so it does no worse than this that often."""
    place = math.ceil(round(coverage * (len(best_first) + 1), 9))
    return best_first[place - 1] if place <= len(best_first) else None


def fewest_for(coverage: float) -> int:
    """How many held-out examples that takes."""
    return math.ceil(round(coverage / (1 - coverage), 9))


def as_json(calibration: Calibration) -> dict[str, Any]:
    return {field.name: getattr(calibration, field.name) for field in dataclasses.fields(calibration)}


def from_json(stored: dict[str, Any]) -> Calibration:
    return OfClasses(**stored) if "factors" in stored else OfNumbers(**stored)

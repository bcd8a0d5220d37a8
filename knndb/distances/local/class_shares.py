"""What the value differences share: a word's coordinates are P(class | word), one for each class."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from knndb.common.arrays import Floats
from knndb.distances.local.base import Fitting, Floor
from knndb.distances.local.categorical import Categorical
from knndb.distances.pieces import Centring, EmbeddingSpace, Piece


@dataclass(frozen=True, kw_only=True)
class ClassShares(Categorical):
    types = ("nominal",)
    sees_labels = True
    floor = Floor.RANGES

    shares: Floats = field(compare=False, repr=False)  # a row for each word, and a last one for words never seen

    @staticmethod
    @abstractmethod
    def shares_of_unseen(overall: Floats) -> Floats:
        """The shares of a word that no labelled example has, given those of all the examples."""

    @classmethod
    def fit(cls, fitting: Fitting) -> Self:
        """Smoothing adds that many examples to each word, divided as the classes are overall."""
        counted = fitting.training.value_counts(fitting.slot)
        words, classes = len(fitting.attribute.words), len(counted.classes)
        is_labelled = counted.class_codes >= 0
        cells = counted.numbers[is_labelled].astype(np.int64) * classes + counted.class_codes[is_labelled]
        counts = np.bincount(cells, counted.counts[is_labelled], (words + 1) * classes).reshape(-1, classes)
        overall = counts.sum(0) / counts.sum() if counts.any() else np.full(classes, 1 / classes)

        smoothed = counts + fitting.settings.smoothing * overall
        totals = smoothed.sum(1, keepdims=True)
        is_seen = totals > 0
        shares = np.where(is_seen, smoothed / np.where(is_seen, totals, 1), cls.shares_of_unseen(overall))
        return cls(fitting.slot, fitting.weight, gap=fitting.gap, shares=shares)

    @property
    def width(self) -> int:
        return int(self.shares.shape[1])

    def coordinates(self, numbers: Floats) -> Floats:
        is_word = (numbers >= 0) & (numbers < len(self.shares) - 1)
        found: Floats = self.shares[np.where(is_word, numbers, -1).astype(np.int64)]
        found[np.isnan(numbers)] = np.nan
        return found

    def lines(
        self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace, weight: float, is_exact: bool
    ) -> list[Piece]:
        """A line for each class. A missing value stands at 0, which is no farther from any shares than a gap is."""
        centring = Centring(0.0, has_gaps)
        return [
            space.line(column, space.known_sample(values), centring, weight, self.scale, is_exact and not has_gaps)
            for column, values in columns.items()
        ]

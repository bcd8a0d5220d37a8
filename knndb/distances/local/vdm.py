"""The value difference metric: half the absolute differences between two words' class shares."""

from collections.abc import Mapping

import numpy as np

from knndb.common.arrays import Floats
from knndb.distances.local.class_shares import ClassShares
from knndb.distances.pieces import EmbeddingSpace, Piece


class Vdm(ClassShares):
    kind = "vdm"
    slope = 0.5
    is_straight = True

    @staticmethod
    def shares_of_unseen(overall: Floats) -> Floats:
        return overall

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        apart: Floats = np.abs(firsts - seconds).sum(axis=-1)
        return apart / 2

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        # Shares sum to 1, so half their absolute differences is at least their Euclidean distance over √2.
        return self.lines(columns, has_gaps, space, space.weight(self.weight) * 0.5, is_exact=self.width <= 2)

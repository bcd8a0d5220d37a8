"""Wilson and Martinez's value difference: the Euclidean distance between two words' class shares."""

from collections.abc import Mapping

import numpy as np

from knndb.common.arrays import Floats
from knndb.distances.local.class_shares import ClassShares
from knndb.distances.pieces import EmbeddingSpace, Piece


class Hvdm(ClassShares):
    kind = "hvdm"

    @staticmethod
    def shares_of_unseen(overall: Floats) -> Floats:
        return np.zeros_like(overall)

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        apart: Floats = np.linalg.norm(firsts - seconds, axis=-1)
        return apart

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        assert not space.is_linear, "only the metric hvdm, which adds squares, has this distance"
        return self.lines(columns, has_gaps, space, space.weight(self.weight), is_exact=True)

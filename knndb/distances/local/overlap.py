"""0 between equal values, else 1."""

from collections.abc import Mapping

import numpy as np

from knndb.common.arrays import Floats
from knndb.distances.local.base import NUMBER_TYPES, WORD_TYPES, Floor
from knndb.distances.local.categorical import Categorical
from knndb.distances.pieces import EmbeddingSpace, Piece


class Overlap(Categorical):
    kind = "overlap"
    types = (*NUMBER_TYPES, *WORD_TYPES)
    floor = Floor.BITS
    wide_kind = "overlap"

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        mismatches: Floats = np.sign(np.abs(firsts - seconds))[..., 0]
        return mismatches

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        return [space.one_hot(column, values, space.weight(self.weight)) for column, values in columns.items()]

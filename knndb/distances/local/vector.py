"""1 - the cosine of two vectors, which is half the squared distance between their directions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, side_by_side
from knndb.distances.local.base import Fitting
from knndb.distances.local.compound import Compound
from knndb.distances.pieces import EmbeddingSpace, Piece
from knndb.examples.cases import Cases


class Vector(Compound):
    kind = "vector"
    types = ("vector",)
    reads_lists = True

    @classmethod
    def fit(cls, fitting: Fitting) -> Self:
        return cls(fitting.slot, fitting.weight, gap=fitting.gap, parts=fitting.attribute.parts)

    @classmethod
    def centre_of_parts(cls, known: Floats) -> Floats:
        means: Floats = known.mean(axis=0)
        return means

    @staticmethod
    def directions(parts: Floats) -> Floats:
        """A vector of zeros has a direction of its own, in one more dimension."""
        lengths = np.sqrt(np.einsum("ij,ij->i", parts, parts))
        directions = side_by_side([*parts.T, np.where(lengths == 0, 1.0, 0.0)])
        directions /= np.where(lengths, lengths, 1)[:, None]
        return directions

    def of_cosines(self, cosines: Floats) -> Floats:
        return 1 - cosines

    @property
    def width(self) -> int:
        return self.parts + 1

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        return self.of_cosines(np.vecdot(firsts, seconds))

    def lists(self, cases: Cases, placed: Floats) -> dict[str, pa.Array]:
        starts, is_missing = np.arange(len(placed) + 1) * self.width, pa.array(np.isnan(placed[:, 0]))
        return {"numbers": pa.LargeListArray.from_arrays(starts, placed.ravel(), mask=is_missing)}

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        assert space.is_linear, "any other metric compares a vector's numbers one by one"
        return [_Direction(column, self.width + 2, math.sqrt(self.weight / 2)) for column in columns]


@dataclass(frozen=True)
class _Direction:
    """Missing examples have one more direction, and missing queries another, so each is at 1 from all else."""

    column: str
    dimensions: int
    length: float
    is_exact = True

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> Floats:
        placed = np.zeros((len(rows), self.dimensions))
        np.multiply(columns[self.column][rows], self.length, out=placed[:, :-2])
        missing = np.flatnonzero(np.isnan(placed[:, 0]))
        placed[missing] = 0
        placed[missing, -1 if are_examples else -2] = self.length
        return placed.T

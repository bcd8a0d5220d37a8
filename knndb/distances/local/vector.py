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
        directions = np.empty((len(parts), parts.shape[1] + 1), order="F")
        np.divide(parts, np.where(lengths, lengths, 1)[:, None], out=directions[:, :-1])
        directions[:, -1] = lengths == 0
        return directions

    def of_cosines(self, cosines: Floats) -> Floats:
        return 1 - cosines

    @property
    def width(self) -> int:
        return self.parts + 1

    def lists(self, cases: Cases) -> dict[str, pa.Array]:
        is_missing = np.isnan(cases.cells[:, self.slot])
        numbers = side_by_side(list(self.placed(cases).T))
        numbers[is_missing] = 0
        starts = np.arange(len(cases) + 1) * self.width
        return {"numbers": pa.LargeListArray.from_arrays(starts, numbers.ravel(), mask=pa.array(is_missing))}

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        assert space.is_linear, "any other metric compares a vector's numbers one by one"
        return [_Direction(tuple(columns), math.sqrt(self.weight / 2))]


@dataclass(frozen=True)
class _Direction:
    """Missing examples have one more direction, and missing queries another, so each is at 1 from all else."""

    columns: tuple[str, ...]
    length: float
    is_exact = True

    @property
    def dimensions(self) -> int:
        return len(self.columns) + 2

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> Floats:
        placed = np.zeros((self.dimensions, len(rows)))
        for row, column in zip(placed, self.columns, strict=False):
            columns[column].take(rows, out=row, mode="clip")
        missing = np.flatnonzero(np.isnan(placed[0]))
        placed[:, missing] = 0
        placed[-1 if are_examples else -2, missing] = 1
        placed *= self.length
        return placed

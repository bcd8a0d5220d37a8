"""Embedded examples in single precision, and the floors that a matrix product gives for them."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from knndb.common.arrays import Floats, Ints, spread_sample
from knndb.search.shortlists.embedding import Embedding
from knndb.search.shortlists.floors import FAR_AWAY, in_whole_groups

_CELLS_AT_ONCE = 1 << 21
# Embeddings from a pretrained model spread over more directions than pixels do.
_COMPONENTS, _COMPONENTS_OF_VECTORS = 96, 160
_FEWEST_DIMENSIONS, _FEWEST_EXAMPLES = 288, 1920
_LARGEST = 1e15


class EmbeddedExamples:
    """The embedded examples as 32-bit floats, centred and scaled, with the slack that rounding needs."""

    def __init__(self, embedding: Embedding, columns: Mapping[str, Floats], rows: Ints) -> None:
        self._embedding, self.rows = embedding, rows
        sample = embedding.place(columns, rows[spread_sample(len(rows), 2000)], True)
        self._centre = sample.mean(axis=1, keepdims=True)
        self.unit = float(np.abs(sample - self._centre).max()) or 1.0
        # A dot product of D terms is off by at most D roundings of the two squared lengths.
        self.slack = (embedding.dimensions + 10) * float(np.finfo(np.float32).eps)
        self.points, self.lengths = self.place(columns, rows, True)

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> tuple[Floats, Floats]:
        """A row for each point, and its squared length."""
        points = np.empty((len(rows), self._embedding.dimensions), np.float32)
        step = max(1024, _CELLS_AT_ONCE // self._embedding.dimensions)
        for first in range(0, len(rows), step):
            placed = self._embedding.place(columns, rows[first : first + step], are_examples)
            placed -= self._centre
            placed /= self.unit
            points[first : first + step] = placed.clip(-_LARGEST, _LARGEST, out=placed).astype(np.float32).T
        return points, np.einsum("ij,ij->i", points, points, dtype=np.float64)

    @cached_property
    def components(self) -> Floats | None:
        """The leading principal components, if there are few enough to save work."""
        if self._embedding.dimensions < _FEWEST_DIMENSIONS or len(self.rows) < _FEWEST_EXAMPLES:
            return None
        sample = self.points[spread_sample(len(self.points), 4000)]
        count = _COMPONENTS_OF_VECTORS if self._embedding.has_vectors else _COMPONENTS
        basis = sample[spread_sample(len(sample), count)].T.astype(float)
        for _ in range(3):
            stretched = sample.T @ (sample @ basis.astype(np.float32))
            basis = np.linalg.qr(stretched.astype(float)).Q
        return basis

    def reduced(self, points: Floats, lengths: Floats) -> Floats:
        """The components, and the length of the rest, rounded up."""
        assert self.components is not None
        along = np.concatenate(
            [points[first : first + 2048] @ self.components for first in range(0, len(points), 2048)]
        )
        rest = np.sqrt(np.maximum(lengths - (along**2).sum(axis=1), 0) + 1e-12 * lengths)
        return np.column_stack([along, rest]).astype(np.float32)

    @cached_property
    def full_factor(self) -> Floats:
        return self._factor(self.points)

    @cached_property
    def reduced_factor(self) -> Floats:
        return self._factor(self.reduced(self.points, self.lengths))

    def factor(self, reduce: bool) -> Floats:
        return self.reduced_factor if reduce else self.full_factor

    def floors(self, points: Floats, lengths: Floats, reduce: bool, out: Floats | None = None) -> Floats:
        """Each pair's squared distance, or less."""
        points = self.reduced(points, lengths) if reduce else points
        own_lengths = (lengths * (1 - self.slack)).astype(np.float32)
        asked = np.column_stack([-2 * points, np.ones(len(points), np.float32), own_lengths])
        floors: Floats = np.matmul(asked, self.factor(reduce).T, out=out)
        return floors

    def limits(self, points: Floats, lengths: Floats, queries: Ints, examples: Ints) -> tuple[Floats, Floats]:
        """Limits on some pairs' squared distances in the full space."""
        products = np.empty(len(queries))
        step = max(1, (1 << 17) // points.shape[1])
        for first in range(0, len(queries), step):
            pairs = slice(first, first + step)
            products[pairs] = np.vecdot(points.take(queries[pairs], axis=0), self.points.take(examples[pairs], axis=0))
        both = lengths[queries] + self.lengths[examples]
        # A point that had to be moved in from beyond the range of a float is nearer than it should be.
        highs = np.where(both < _LARGEST**2 / 2, both * (1 + self.slack) - 2 * products + 1e-30, np.inf)
        return both * (1 - self.slack) - 2 * products - 1e-30, highs

    def _factor(self, points: Floats) -> Floats:
        """Times (-2q, 1, |q|²), this gives |x - q|². Rows that fill up the last group are far from everything."""
        factor = np.zeros((in_whole_groups(len(points)), points.shape[1] + 2), np.float32)
        factor[: len(points), :-2] = points
        factor[: len(points), -2] = self.lengths * (1 - self.slack)
        factor[len(points) :, -2] = FAR_AWAY
        factor[:, -1] = 1
        return factor

"""Places examples and queries in a Euclidean space where no pair is farther apart than its true distance."""

from collections.abc import Mapping

import numpy as np

from knndb.common.arrays import Floats, Ints, spread_sample
from knndb.distances.frequent import COMMON_VALUES
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure
from knndb.distances.pieces import Centring, EmbeddingSpace, Line, Piece

_LARGEST_MATRIX = 200_000_000
_STEPS, _WIDE_STEPS = 8, 4
_SAMPLE = 10_000


class Embedding:
    """The squared distance there is at most the sum of the terms w·dᵖ, or of (w^(1/p)·d)² if p is not 1."""

    def __init__(
        self, measure: Measure, examples: Mapping[str, Floats], slots_with_gaps: set[int], is_wide: bool
    ) -> None:
        self._measure = measure
        self.has_vectors = any(local.kind == "vector" for local in measure.active)
        space = _space_for(measure, examples, is_wide)

        def pieces_of(local: LocalDistance) -> list[Piece]:
            has_gaps = local.slot in slots_with_gaps
            if has_gaps and measure.skip:
                return []
            return local.embed({name: examples[name] for name in measure.columns(local)}, has_gaps, space)

        by_attribute = [pieces_of(local) for local in measure.terms]
        self._pieces = [piece for pieces in by_attribute for piece in pieces]
        if measure.form == "cosine":
            self._pieces.append(Line("is_zero", Centring(0.0, has_gaps=False), 1.0, is_exact=True))
        self.dimensions = sum(piece.dimensions for piece in self._pieces)

        is_exact_form = measure.form != "largest" and measure.power in (1, 2)
        self.is_exact = is_exact_form and all(by_attribute) and all(piece.is_exact for piece in self._pieces)

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> Floats:
        """A row for each dimension."""
        return np.concatenate([piece.place(columns, rows, are_examples) for piece in self._pieces])

    def squared(self, distances: Floats) -> Floats:
        """The most that pairs at these true distances can be apart here, squared."""
        measure = self._measure
        if measure.form == "cosine":
            return 2 * distances + 1e-25
        if measure.is_linear:
            return distances * measure.divisor
        return (distances * self._norm_factor) ** 2

    def distances(self, squared: Floats) -> Floats:
        """The inverse of `squared`."""
        if self._measure.form == "cosine":
            return squared / 2
        if self._measure.is_linear:
            return squared / self._measure.divisor
        return np.sqrt(squared) / self._norm_factor

    @property
    def _norm_factor(self) -> float:
        measure = self._measure
        exponent = 0.5 if measure.form == "largest" else max(0, 0.5 - 1 / measure.power)
        return float(measure.divisor ** (1 / measure.power) * len(measure.active) ** exponent)


def _space_for(measure: Measure, examples: Mapping[str, Floats], is_wide: bool) -> EmbeddingSpace:
    count = len(next(iter(examples.values())))
    affordable_steps = max(1, _LARGEST_MATRIX // (count * len(examples)))
    steps = min(_WIDE_STEPS if is_wide else _STEPS, affordable_steps)
    most_values = steps if is_wide else COMMON_VALUES
    return EmbeddingSpace(measure.is_linear, measure.power, steps, most_values, spread_sample(count, _SAMPLE))

"""Places examples and queries in a Euclidean space where no pair is farther apart than its true distance."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats, spread_sample
from knndb.distances.measure import CLASS_SHARE_KINDS, Local, Measure
from knndb.index.layout import COMMON_VALUES, common_values, position_among

_LARGEST_MATRIX = 200_000_000
_STEPS, _WIDE_STEPS = 8, 4
_SAMPLE = 10_000


@dataclass(frozen=True)
class _Piece:
    """Turns one column into some dimensions. The function's second argument is true for examples."""

    column: str
    dimensions: int
    place: Callable[[Floats, bool], Floats]
    is_exact: bool


class Embedding:
    """The squared distance there is at most the sum of the terms w·dᵖ, or of (w^(1/p)·d)² if p is not 1."""

    def __init__(self, measure: Measure, examples: Mapping[str, Floats], gappy: set[int], is_wide: bool) -> None:
        self._measure = measure
        self._is_linear = measure.power == 1 and measure.form == "sum"
        count = len(next(iter(examples.values())))
        self._sample = spread_sample(count, _SAMPLE)
        self._steps = max(1, min(_WIDE_STEPS if is_wide else _STEPS, _LARGEST_MATRIX // (count * len(examples))))
        self._most_values = self._steps if is_wide else COMMON_VALUES
        self._pieces: list[_Piece] = []
        self.is_exact = measure.form != "largest" and measure.power in (1, 2)
        for local in measure.active:
            has_gaps = local.slot in gappy
            if local.kind in ("edit", "table") or (has_gaps and measure.skip):
                self.is_exact = False
            else:
                self._pieces += [self._piece(local, name, examples[name], has_gaps) for name in measure.columns(local)]
        if measure.form == "cosine":
            self._pieces.append(_Piece("is_zero", 1, lambda values, _: values[None], True))
        self.is_exact &= all(piece.is_exact for piece in self._pieces)
        self.dimensions = sum(piece.dimensions for piece in self._pieces)

    def place(self, columns: Mapping[str, Floats], rows: slice | np.ndarray, are_examples: bool) -> Floats:
        """A row for each dimension."""
        return np.concatenate([piece.place(columns[piece.column][rows], are_examples) for piece in self._pieces])

    def squared(self, distances: Floats) -> Floats:
        """The most that pairs at these true distances can be apart here, squared."""
        measure = self._measure
        if measure.form == "cosine":
            return 2 * distances + 1e-25
        if self._is_linear:
            return distances * measure.divisor
        return (distances * self._norm_factor) ** 2

    def distances(self, squared: Floats) -> Floats:
        """The inverse of `squared`."""
        if self._measure.form == "cosine":
            return squared / 2
        return squared / self._measure.divisor if self._is_linear else np.sqrt(squared) / self._norm_factor

    @property
    def _norm_factor(self) -> float:
        measure = self._measure
        exponent = 0.5 if measure.form == "largest" else max(0, 0.5 - 1 / measure.power)
        return float(measure.divisor ** (1 / measure.power) * len(measure.active) ** exponent)

    def _piece(self, local: Local, column: str, values: Floats, has_gaps: bool) -> _Piece:
        weight = local.weight if self._is_linear else local.weight ** (2 / self._measure.power)
        if local.kind == "overlap":
            return self._one_hot(column, values, weight)
        sample = values[self._sample]
        known = sample[~np.isnan(sample)]
        known = known if len(known) else np.zeros(1)
        is_share = local.kind in CLASS_SHARE_KINDS
        # Shares sum to 1, so half their absolute differences is at least their Euclidean distance over √2.
        weight *= 0.5 if local.kind == "vdm" else 1
        # A missing value stands in the middle, and no known value may be farther from there than the gap.
        middle = 0.0 if is_share else float(known.mean())
        reach = (local.gap or 0) * local.scale if has_gaps and not is_share and local.scale < math.inf else math.inf

        def centred(values: Floats) -> Floats:
            moved: Floats = values - middle
            return np.nan_to_num(moved).clip(-reach, reach) if has_gaps else moved

        if self._is_linear:
            return self._thermometer(column, centred(known), centred, weight / local.scale)
        factor = math.sqrt(weight) / local.scale
        is_exact = not has_gaps and (local.kind != "vdm" or len(self._measure.columns(local)) <= 2)
        return _Piece(column, 1, lambda values, _: centred(values)[None] * factor, is_exact)

    def _one_hot(self, column: str, values: Floats, weight: float) -> _Piece:
        """Uncommon values share a place, and missing examples have one where no query stands."""
        common, has_others = common_values(values, self._most_values)
        places = np.arange(-1, len(common) + np.isnan(values).any())[:, None]

        def place(values: Floats, are_examples: bool) -> Floats:
            found = np.where(np.isnan(values) & are_examples, len(common), position_among(common, values))
            return np.where(found == places, math.sqrt(weight / 2), 0.0)

        return _Piece(column, len(places), place, is_exact=not has_others)

    def _thermometer(self, column: str, known: Floats, centred: Callable[[Floats], Floats], weight: float) -> _Piece:
        """|a - b| is the length of the stretch between a and b. Each step counts the square of its part of it."""
        distinct = np.unique(known)
        edges = distinct[np.unique(np.linspace(0, len(distinct) - 1, self._steps + 1).round().astype(int))]
        lows, widths = edges[:-1, None], np.diff(edges)[:, None]
        factors = math.sqrt(weight) / np.sqrt(widths)
        return _Piece(column, len(lows), lambda values, _: (centred(values) - lows).clip(0, widths) * factors, False)

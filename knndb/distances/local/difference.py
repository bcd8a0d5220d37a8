"""|a - b| over a scale."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats
from knndb.distances.local.base import NUMBER_TYPES, Fitting, Floor, LocalDistance
from knndb.distances.pieces import Centring, EmbeddingSpace, Piece
from knndb.options.metrics import METRICS


class Difference(LocalDistance):
    kind = "difference"
    types = (*NUMBER_TYPES, "ordinal")
    flags_far_values = True
    floor = Floor.RANGES
    is_straight = True
    wide_kind = "difference"

    @classmethod
    def fit(cls, fitting: Fitting) -> Self:
        attribute, summary = fitting.attribute, fitting.attribute.summary
        slot, weight, gap = fitting.slot, fitting.weight, fitting.gap
        if attribute.type == "ordinal":
            return cls(slot, weight, len(attribute.words) - 1.0, gap)
        if attribute.is_empty:
            return cls(slot, weight, gap=gap)

        scaling = fitting.scaling
        least, greatest = (
            (summary.usual_low, summary.usual_high) if scaling == "robust" else (summary.low, summary.high)
        )
        low, high = attribute.range or (least, greatest)
        scales = {"none": 1.0, "std": summary.deviation, "4std": 4 * summary.deviation}
        scale = high - low if scaling in ("range", "robust") else scales[scaling]
        if scale == 0:
            return cls(slot, weight, math.inf, gap)
        if gap is None or METRICS[fitting.settings.metric].unit_gap:
            return cls(slot, weight, scale, gap)
        # Examples may lie outside a declared range, and a gap must not be nearer than they are.
        return cls(slot, weight, scale, (high - low) / scale, min(low, least), max(high, greatest))

    @classmethod
    def centre(cls, attribute: Attribute, known: Floats) -> float:
        """The median level, or the mean number."""
        if attribute.type == "ordinal":
            return float(known[(len(known) - 1) // 2])
        return float(known[0] + (known - known[0]).mean())

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        apart: Floats = np.abs(firsts - seconds)[..., 0]
        return apart / self.scale

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        [(column, values)] = columns.items()
        known = space.known_sample(values)
        # A missing value stands in the middle, and no known value may be farther from there than the gap.
        reach = (self.gap or 0) * self.scale if self.scale < math.inf else math.inf
        centring = Centring(float(known.mean()), has_gaps, reach)
        return [space.line(column, known, centring, space.weight(self.weight), self.scale, is_exact=not has_gaps)]

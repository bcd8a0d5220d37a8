"""Great-circle kilometres over a scale. A place is a point on a sphere, so no pole or date line is special."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from knndb.common.arrays import Floats
from knndb.common.limits import EARTH_RADIUS
from knndb.distances.local.base import Fitting, Floor
from knndb.distances.local.compound import Compound
from knndb.distances.pieces import Centring, EmbeddingSpace, Piece
from knndb.options.metrics import METRICS

# Places that pull less than this, for each, in any direction have no middle but rounding error.
_LEAST_PULL = 1e-9


class Location(Compound):
    kind = "location"
    types = ("location",)
    floor = Floor.RANGES
    slope = EARTH_RADIUS

    @classmethod
    def fit(cls, fitting: Fitting) -> Self:
        extent, gap = _extent(fitting), fitting.gap
        if fitting.scaling != "none":
            return cls(fitting.slot, fitting.weight, extent or math.inf, gap, parts=2)
        is_gap_in_km = gap is not None and extent > 0 and not METRICS[fitting.settings.metric].unit_gap
        return cls(fitting.slot, fitting.weight, 1.0, extent if is_gap_in_km else gap, parts=2)

    @classmethod
    def centre_of_parts(cls, known: Floats) -> Floats:
        """The place above their centre of gravity; or the first, if they balance all round."""
        x, y, z = cls.directions(known).mean(axis=0)
        if math.hypot(x, y, z) < _LEAST_PULL:
            return np.array(known[0])
        middle: Floats = np.degrees([math.atan2(z, math.hypot(x, y)), math.atan2(y, x)]).round(9)
        return middle

    @staticmethod
    def directions(parts: Floats) -> Floats:
        latitudes, longitudes = np.radians(parts).T
        across = np.cos(latitudes)
        return np.array([across * np.cos(longitudes), across * np.sin(longitudes), np.sin(latitudes)]).round(15).T

    def of_cosines(self, cosines: Floats) -> Floats:
        distances: Floats = np.arccos(cosines.clip(-1, 1)) * (EARTH_RADIUS / self.scale)
        return distances

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        angles: Floats = 2 * np.arctan2(
            np.linalg.norm(firsts - seconds, axis=-1), np.linalg.norm(firsts + seconds, axis=-1)
        )
        return angles * (EARTH_RADIUS / self.scale)

    @property
    def width(self) -> int:
        return 3

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        """A straight line is no longer than the arc, and the sum of its three sides at most √3 times as long."""
        scale, weight = self.scale / EARTH_RADIUS, space.weight(self.weight)
        reach = (self.gap or 0) * scale / math.sqrt(3) if scale < math.inf else math.inf
        weight = weight / math.sqrt(3) if space.is_linear else weight
        pieces = []
        for column, values in columns.items():
            known = space.known_sample(values)
            centring = Centring(float(known.mean()), has_gaps, reach)
            pieces.append(space.line(column, known, centring, weight, scale, is_exact=False))
        return pieces


def _extent(fitting: Fitting) -> float:
    """The diagonal, in kilometres, of the examples' ranges of latitude and longitude; at most half the way round."""
    summaries = [each.summary for each in fitting.training.schema.attributes[fitting.slot : fitting.slot + 3]]
    if not summaries[0].known:
        return 0.0
    is_robust = fitting.scaling == "robust"
    ends = [(each.usual_low, each.usual_high) if is_robust else (each.low, each.high) for each in summaries]
    other_longitudes, (south, north), longitudes = np.radians(ends)
    around = min(np.ptp(longitudes), np.ptp(other_longitudes), math.pi)
    widest_latitude = np.clip(0, south, north)
    width = 2 * math.asin(round(math.cos(widest_latitude), 15) * math.sin(around / 2))
    return EARTH_RADIUS * min(math.hypot(north - south, width), math.pi)

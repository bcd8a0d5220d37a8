"""For hours, months and compass bearings: the shorter way round, over half the period."""

import math

import numpy as np

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats
from knndb.distances.local.base import NUMBER_TYPES, Floor, LocalDistance

# Values that pull less than this, for each, in any direction have no mean but rounding error.
_LEAST_PULL = 1e-9


class Cyclic(LocalDistance):
    kind = "cyclic"
    types = NUMBER_TYPES
    parameter = "period"
    floor = Floor.RANGES
    slope = 2.0

    @classmethod
    def centre(cls, attribute: Attribute, known: Floats) -> float:
        """The circular mean, in the same turn as the least value; or that value, if they balance all round."""
        assert attribute.parameter is not None
        period = attribute.parameter
        angles = (known - known[0]) % period * math.tau / period
        across, up = np.cos(angles).mean(), np.sin(angles).mean()
        if math.hypot(across, up) < _LEAST_PULL:
            return float(known[0])
        start, into_turn = divmod(float(known[0]), period)
        turns = into_turn / period + math.atan2(up, across) / math.tau
        return (start + round(turns, 12) % 1) * period

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        one_way = (firsts % self.scale - seconds % self.scale)[..., 0] % self.scale
        shorter: Floats = np.minimum(one_way, self.scale - one_way)
        return shorter / (self.scale / 2)

"""A local distance for test_conformance.py. It has no floor and no embedding, and |a - b| would be wrong for both."""

import numpy as np

from knndb.distances.local.categorical import Categorical


class Clock(Categorical):
    kind = "clock"
    types = ("numeric",)
    parameter = "period"

    def between(self, firsts, seconds):
        return np.abs(np.sin(np.pi * (firsts - seconds) / self.scale))[..., 0]

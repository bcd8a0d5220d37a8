"""A local distance for test_conformance.py. It has no floor and no embedding, and |a - b| would be wrong for both."""

from knndb.distances.local.categorical import Categorical


class Clock(Categorical):
    kind = "clock"
    types = ("numeric",)
    parameter = "period"

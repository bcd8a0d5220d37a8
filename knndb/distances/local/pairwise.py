"""What the distances share that a compiled library works out for all pairs, faster than SQL but less exactly."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from knndb.common.arrays import Floats
from knndb.distances.local.base import LocalDistance
from knndb.examples.cases import Cases
from knndb.examples.training import Training

# A comparer is off by no more than this, or by no more than this share of a distance above 1.
COMPARER_ERROR = 1e-5
# It gives this for any distance that is more, so that sums stay within a 32-bit float.
FARTHEST = 1e30


class Comparer(ABC):
    """Compares queries with the examples that it was made for."""

    @abstractmethod
    def blocks(self, queries: Cases, size: int) -> Iterator[Floats]:
        """For each `size` queries, a row of 32-bit distances for each. Where a value is missing, any will do."""


class Pairwise(LocalDistance):
    needs_comparer: ClassVar[bool] = True  # in a search, which has no floor or embedding to prune by
    # Whether exactly 1 from its comparer is exactly 1 in SQL too.
    has_exact_ones: ClassVar[bool] = False

    @abstractmethod
    def comparer(self, training: Training, examples: Cases) -> Comparer:
        """For some of the examples of `training`."""

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        raise NotImplementedError("the numbers are only codes, so use the comparer")

"""What the comparers share that work on distinct words, however many examples have each."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.distances.local.pairwise import Comparer
from knndb.examples.cases import Cases


class WordComparer(Comparer):
    def __init__(self, slot: int, examples: Cases) -> None:
        self.slot = slot
        self.codes, self._columns = np.unique(self._codes_of(examples), return_inverse=True)

    @abstractmethod
    def between(self, queries: Cases, codes: Ints) -> Floats:
        """A row for each of these queries, whose words have these codes, and a column for each of `self.codes`."""

    def blocks(self, queries: Cases, size: int) -> Iterator[Floats]:
        codes = self._codes_of(queries)
        for first in range(0, len(codes), size):
            rows = np.arange(first, min(first + size, len(codes)))
            yield self.between(queries.take(rows), codes[rows]).take(self._columns, axis=1)

    def _codes_of(self, cases: Cases) -> Ints:
        """A missing value has -1."""
        return np.nan_to_num(cases.cells[:, self.slot], nan=-1).astype(np.int64)

"""The user's own distances between words."""

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, floats, spans
from knndb.distances.local.base import WORD_TYPES
from knndb.distances.local.between_words import WordComparer
from knndb.distances.local.categorical import Categorical
from knndb.distances.local.pairwise import FARTHEST, Comparer, Pairwise
from knndb.examples.cases import Cases
from knndb.examples.training import Training


class Table(Categorical, Pairwise):
    kind = "table"
    types = WORD_TYPES
    needs_table = True

    def comparer(self, training: Training, examples: Cases) -> Comparer:
        return _Lookups(self.slot, examples, training.word_distances(self.slot))


class _Lookups(WordComparer):
    def __init__(self, slot: int, examples: Cases, listed: pa.Table) -> None:
        super().__init__(slot, examples)
        listed = listed.filter(np.isin(listed["example_code"].to_numpy(), self.codes)).sort_by("query_code")
        self._query_codes = listed["query_code"].to_numpy()
        self._listed_columns = np.searchsorted(self.codes, listed["example_code"].to_numpy())
        self._distances = floats(listed["distance"]).clip(max=FARTHEST)

    def between(self, queries: Cases, codes: Ints) -> Floats:
        distances: Floats = (codes[:, None] != self.codes).astype(np.float32)
        rows, entries = spans(np.searchsorted(self._query_codes, codes), np.searchsorted(self._query_codes, codes + 1))
        distances[rows, self._listed_columns[entries]] = self._distances[entries]
        return distances

"""The share of letters that must change to turn one word into the other."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints
from knndb.distances.local.base import WORD_TYPES
from knndb.distances.local.between_words import WordComparer
from knndb.distances.local.categorical import Categorical
from knndb.distances.local.pairwise import Comparer, Pairwise
from knndb.examples.cases import Cases
from knndb.examples.training import Training


class Edit(Categorical, Pairwise):
    kind = "edit"
    types = WORD_TYPES
    needs_words = True
    has_exact_ones = True

    def comparer(self, training: Training, examples: Cases) -> Comparer:
        return _Edits(self.slot, examples)


class _Edits(WordComparer):
    def __init__(self, slot: int, examples: Cases) -> None:
        super().__init__(slot, examples)
        self._words = self._in_lower_case(examples, self.codes)

    def between(self, queries: Cases, codes: Ints) -> Floats:
        from rapidfuzz import distance, process

        asked = self._in_lower_case(queries, codes)
        return process.cdist(asked, self._words, scorer=distance.Levenshtein.normalized_distance, dtype=np.float32)

    def _in_lower_case(self, cases: Cases, codes: Ints) -> list[str]:
        """Arrow lowers a letter as DuckDB does, and Python does not always."""
        spellings = cases.schema.attributes[self.slot].words.spellings.take(pa.array(codes, mask=codes < 0))
        spellings = cases.own_spellings.get(self.slot, spellings)
        return list(pc.utf8_lower(spellings).fill_null("").to_pylist())

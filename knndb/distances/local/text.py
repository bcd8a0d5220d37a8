"""1 - the cosine of two texts' TF-IDF."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from knndb.common.arrays import Floats
from knndb.distances.bags import bags_in, bags_of
from knndb.distances.local.bagged import Bagged, by_row, to_length_1
from knndb.distances.local.base import Fitting
from knndb.distances.local.pairwise import Comparer
from knndb.distances.products import Products
from knndb.distances.vocabulary import Vocabulary
from knndb.examples.cases import Cases
from knndb.examples.training import Training


@dataclass(frozen=True, kw_only=True)
class Text(Bagged):
    kind = "text"
    types = ("text",)

    idf: Vocabulary

    @classmethod
    def fit(cls, fitting: Fitting) -> Self:
        idf = fitting.training.remember(("idf", fitting.slot), lambda: _idf(fitting))
        return cls(fitting.slot, fitting.weight, gap=fitting.gap, idf=idf)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.idf

    def tf_idf(self, cases: Cases) -> sparse.csr_array:
        words = bags_in(cases, self.slot).over(self.idf.items).astype(float)
        words.data = (1 + np.log(words.data)) * self.idf.outputs[words.indices, 0]
        return words

    def lists(self, cases: Cases, placed: Floats) -> dict[str, pa.Array]:
        """A word's position in the vocabulary does as well as the word."""
        words, codes = self.tf_idf(cases), placed[:, 0]
        return {
            "bag": by_row(words, pa.array(words.indices), codes),
            "numbers": by_row(words, pa.array(words.data), codes),
        }

    def comparer(self, training: Training, examples: Cases) -> Comparer:
        return _Cosines(self, examples)


def _idf(fitting: Fitting) -> Vocabulary:
    counted = fitting.training.value_counts(fitting.slot)
    bags = bags_of(fitting.attribute, counted.numbers)
    holders = bags.holders(counted.counts)
    in_use = np.flatnonzero(holders)
    idf = 1 + np.log((1 + counted.counts.sum()) / (1 + holders[in_use]))
    return Vocabulary.of(bags.items.take(in_use), idf[:, None])


class _Cosines(Comparer):
    def __init__(self, text: Text, examples: Cases) -> None:
        self._text = text
        self._products = Products(to_length_1(text.tf_idf(examples)))

    def blocks(self, queries: Cases, size: int) -> Iterator[Floats]:
        for cosines in self._products.blocks(to_length_1(self._text.tf_idf(queries)), size):
            yield np.subtract(1, cosines, out=cosines)

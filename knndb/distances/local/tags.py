"""Jaccard's distance between two sets of tags."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats
from knndb.distances.bags import Bags, bags_in
from knndb.distances.local.bagged import Bagged, by_row
from knndb.distances.local.pairwise import Comparer
from knndb.distances.products import Products
from knndb.examples.cases import Cases
from knndb.examples.training import Training


class Tags(Bagged):
    kind = "tags"
    types = ("tags",)

    def lists(self, cases: Cases, placed: Floats) -> dict[str, pa.Array]:
        bags = bags_in(cases, self.slot)
        return {"bag": by_row(bags.counts, bags.items.take(bags.counts.indices), placed[:, 0])}

    def comparer(self, training: Training, examples: Cases) -> Comparer:
        return _Jaccard(self.slot, bags_in(examples, self.slot))


class _Jaccard(Comparer):
    def __init__(self, slot: int, examples: Bags) -> None:
        self._slot, self._items, self._sizes = slot, examples.items, examples.sizes.astype(np.float32)
        self._products = Products(examples.counts)

    def blocks(self, queries: Cases, size: int) -> Iterator[Floats]:
        asked = bags_in(queries, self._slot)
        sizes = asked.sizes.astype(np.float32)[:, None]
        for number, shared in enumerate(self._products.blocks(asked.over(self._items), size)):
            either = sizes[number * size :][:size] + self._sizes
            either -= shared
            unshared = np.subtract(either, shared, out=shared)
            yield np.divide(unshared, either.clip(min=1, out=either), out=unshared)

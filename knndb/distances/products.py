"""The products of sparse rows: every query's with every example's."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from knndb.common.arrays import Floats

# An item that more of the examples have is quicker in a dense product than in an inverted index.
_COMMON_SHARE = 0.03


class Products:
    def __init__(self, examples: sparse.csr_array) -> None:
        by_item = examples.astype(np.float32).T.tocsr()
        is_common = np.diff(by_item.indptr) > _COMMON_SHARE * examples.shape[0]
        self._common, self._rare = np.flatnonzero(is_common), np.flatnonzero(~is_common)
        self._dense, self._inverted = by_item[self._common].toarray(), by_item[self._rare]

    def blocks(self, queries: sparse.csr_array, size: int) -> Iterator[Floats]:
        queries = queries.astype(np.float32)
        common, rare = queries[:, self._common].toarray(), queries[:, self._rare]
        for first in range(0, len(common), size):
            products = self._of_rare_items(rare, first, min(first + size, len(common)))
            products += common[first : first + size] @ self._dense
            yield products

    def _of_rare_items(self, queries: sparse.csr_array, first: int, end: int) -> Floats:
        """Each query's lists of examples are put end to end, and `toarray` adds up the entries that share a cell."""
        starts = queries.indptr[first : end + 1]
        entries = slice(starts[0], starts[-1])
        holders = self._inverted[queries.indices[entries]]
        holders.data *= np.repeat(queries.data[entries], np.diff(holders.indptr))
        by_query = (holders.data, holders.indices, holders.indptr[starts - starts[0]])
        products: Floats = sparse.csr_array(by_query, (end - first, holders.shape[1])).toarray()
        return products

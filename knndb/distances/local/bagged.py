"""What the distances share whose values are bags of items."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats
from knndb.distances.bags import bags_of
from knndb.distances.local.pairwise import Pairwise


class Bagged(Pairwise):
    reads_lists = True
    has_exact_ones = True

    @classmethod
    def centre(cls, attribute: Attribute, known: Floats) -> float:
        """The value with the most items in common with all the others, for its size; among several, the first."""
        codes, repeats = np.unique(known, return_counts=True)
        bags = bags_of(attribute, codes)
        directions = to_length_1(bags.counts.sign().astype(float))
        likeness = (directions @ (repeats @ directions)).round(9)
        best = codes[likeness == likeness.max()]
        words = attribute.words.keys.take(best.astype(int)).to_pylist()
        return float(best[words.index(min(words))])


def to_length_1(rows: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(rows.multiply(rows).sum(axis=1))
    return sparse.csr_array(
        (rows.data / np.repeat(lengths, np.diff(rows.indptr)), rows.indices, rows.indptr), rows.shape
    )


def by_row(rows: sparse.csr_array, entries: pa.Array, numbers: Floats) -> pa.Array:
    """A list of each row's entries; null where the value's number is missing."""
    return pa.LargeListArray.from_arrays(rows.indptr.astype(np.int64), entries, mask=pa.array(np.isnan(numbers)))

"""Texts and tags as bags of items, in a sparse matrix. sql/items.sql splits them."""

import weakref
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from knndb.columns.schema import Attribute
from knndb.columns.words import Words
from knndb.common.arrays import Floats, Ints, whole
from knndb.examples.cases import Cases
from knndb.storage import sandbox


@dataclass(frozen=True, eq=False)
class Bags:
    items: pa.Array
    counts: sparse.csr_array  # a row for each value, and a column for each item

    @property
    def sizes(self) -> Ints:
        """How many different items each has."""
        sizes: Ints = np.diff(self.counts.indptr)
        return sizes

    def holders(self, repeats: Ints | None = None) -> Floats:
        """For each item, how many bags have it. Each bag may stand for several."""
        weights = None if repeats is None else np.repeat(repeats, self.sizes)
        return np.bincount(self.counts.indices, weights, len(self.items)).astype(float)

    def over(self, items: pa.Array) -> sparse.csr_array:
        """The counts, with a column for each of these items and for no other."""
        columns = pc.index_in(self.items, items).fill_null(-1).to_numpy()[self.counts.indices]
        is_kept = columns >= 0
        starts = np.r_[0, np.cumsum(is_kept)][self.counts.indptr].astype(self.counts.indptr.dtype)
        kept = sparse.csr_array((self.counts.data[is_kept], columns[is_kept], starts), (len(starts) - 1, len(items)))
        kept.sort_indices()
        return kept

    def shares(self, items: pa.Array) -> sparse.csr_array:
        """How much of each item's points a bag earns: 1 over the root of its size, so that long texts earn no more."""
        present = self.over(items).astype(float)
        present.data = 1 / np.sqrt(np.repeat(self.sizes, np.diff(present.indptr)))
        return present


# For as long as an attribute's words are in use: the codes of those that were split, and their bags.
_SPLIT: weakref.WeakKeyDictionary[Words, tuple[Ints, Bags]] = weakref.WeakKeyDictionary()


def bags_of(attribute: Attribute, numbers: Floats) -> Bags:
    """A bag for each code. That of a missing value is empty."""
    codes = np.nan_to_num(numbers, nan=-1).astype(np.int64)
    split, bags = _SPLIT.get(attribute.words, (codes[:0], None))
    if bags is None or not np.isin(codes, split).all():
        split = np.union1d(split, np.append(codes, -1))
        bags = _split(attribute.type, attribute.words.spellings.take(pa.array(split, mask=split < 0)))
        _SPLIT[attribute.words] = split, bags
    return Bags(bags.items, bags.counts[np.searchsorted(split, codes)])


def bags_in(cases: Cases, slot: int) -> Bags:
    return bags_of(cases.schema.attributes[slot], cases.cells[:, slot])


def _split(type_: str, values: pa.Array) -> Bags:
    lists = sandbox.applied("examples/items", pa.table({"value": values}), type=type_)["items"]
    starts = np.r_[0, np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy())]
    coded = pc.dictionary_encode(whole(pc.list_flatten(lists).cast(pa.large_string())))
    columns = coded.indices.to_numpy(zero_copy_only=False, writable=True)
    counts = sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (len(values), len(coded.dictionary))
    )
    counts.sum_duplicates()
    return Bags(coded.dictionary, counts)

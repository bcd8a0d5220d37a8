"""Finds cases that are examples already. A copy is its original's nearest neighbour, which flatters a score."""

from collections.abc import Iterable

import numpy as np

from knndb.columns.schema import Schema
from knndb.common.arrays import Ints
from knndb.examples.batch import Examples
from knndb.examples.hashing import ContentHasher


def count_copies(schema: Schema, examples: Iterable[Examples], contents: Ints) -> int:
    """How many of the cases with these hashes have the values and the label of an example."""
    distinct, counts = np.unique(contents, return_counts=True)
    hasher, is_example = ContentHasher(schema), np.zeros(len(distinct), bool)
    for batch in examples:
        known = hasher.of(batch.cells, batch.labels)
        positions = np.searchsorted(distinct, known).clip(max=len(distinct) - 1)
        is_example[positions[distinct[positions] == known]] = True
    return int(counts[is_example].sum())

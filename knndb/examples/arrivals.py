"""Gives new examples their draws. A draw depends on an example's copies, so they all arrive before any gets one."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints, Mask, floats, mask, whole
from knndb.common.spool import Spool
from knndb.examples import writing
from knndb.examples.batch import Examples
from knndb.examples.hashing import draws_of
from knndb.examples.reading import Selection
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

_PROBE_GROWTH = 16


class Arrivals:
    """Examples whose values are stored already, or are about to be."""

    def __init__(self, store: Store, dataset: Dataset, spool: Spool, joins_others: bool) -> None:
        self._store, self._dataset, self._spool, self._joins_others = store, dataset, spool, joins_others

    def add(self, keys: Ints, ids: pa.Array, labels: pa.Array, targets: Floats, contents: Ints, by_id: bool) -> None:
        """`keys` rise. Copies are numbered `by_id`, or else by key."""
        rows = pa.table({"example": keys, "name": ids, "label": labels, "target": targets, "content": contents})
        order = ids if by_id else pa.nulls(len(keys), pa.large_string())
        self._store.gather("arrivals", pa.table({"example": keys, "name": order, "content": contents}))
        self._spool.add(rows)

    def store(self) -> None:
        """Make them part of the dataset."""
        self._store.keep("copies", "examples/copies")
        for number in range(len(self._spool)):
            rows = self._spool[number]
            keys, contents = rows["example"].to_numpy(), rows["content"].to_numpy()
            copies = self._copy_numbers(keys)
            if self._joins_others:
                copies += self._copies_stored(contents)
            no_cells = np.empty((len(keys), 0))
            batch = Examples(keys, no_cells, whole(rows["label"]), floats(rows["target"]), draws_of(contents, copies))
            writing.add(self._store, self._dataset, batch, whole(rows["name"]))

    def _copy_numbers(self, keys: Ints) -> Ints:
        found = self._store.fetch("examples/copies_between", first=int(keys[0]), last=int(keys[-1]))
        copies = np.ones(len(keys), np.int64)
        copies[np.searchsorted(keys, found["example"].to_numpy())] = found["copy"].to_numpy()
        return copies

    def _copies_stored(self, contents: Ints) -> Ints:
        """Only draws are stored, so try those of ever more copies until the last one tried is free."""
        distinct, positions = np.unique(contents, return_inverse=True)
        stored = np.zeros(len(distinct), np.int64)
        unsettled, tried = np.arange(len(distinct)), 0
        while len(unsettled):
            copies = np.arange(tried + 1, max(2, tried * _PROBE_GROWTH) + 1)
            candidates = draws_of(distinct[unsettled, None], copies)
            is_taken = self._are_taken(candidates.ravel()).reshape(candidates.shape)
            stored[unsettled] = np.maximum(stored[unsettled], (is_taken * copies).max(axis=1))
            unsettled, tried = unsettled[is_taken[:, -1]], int(copies[-1])
        return stored[positions]

    def _are_taken(self, draws: Ints) -> Mask:
        with self._store.holding("candidates", pa.table({"draw": draws})):
            taken = self._store.fetch("examples/draws_taken", selection=Selection.of(self._dataset))
        return mask(pc.is_in(pa.array(draws), whole(taken["draw"])))


@contextmanager
def arriving(store: Store, dataset: Dataset, joins_others: bool) -> Iterator[Arrivals]:
    """`joins_others` if the dataset keeps examples of its last version."""
    with Spool(store.resources.spool_bytes) as spool, store.scratch("arrivals", "copies"):
        yield Arrivals(store, dataset, spool, joins_others)

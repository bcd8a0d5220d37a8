"""Some examples in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints, Mask, floats, mask, number_within_groups, whole
from knndb.examples import hashing


@dataclass(frozen=True, eq=False)
class Examples:
    keys: Ints  # ascending; the `example` of the stored tables
    cells: Floats  # a row for each example and a column for each attribute; NaN is missing
    labels: pa.Array
    targets: Floats
    draws: Ints

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def joined(cls, batches: Sequence["Examples"]) -> "Examples":
        if len(batches) == 1:
            return batches[0]
        return cls(
            np.concatenate([batch.keys for batch in batches]),
            np.concatenate([batch.cells.T for batch in batches], axis=1).T,
            pa.concat_arrays([batch.labels for batch in batches]),
            np.concatenate([batch.targets for batch in batches]),
            np.concatenate([batch.draws for batch in batches]),
        )

    def to_arrow(self) -> pa.Table:
        columns = [self.keys, self.labels, self.targets, self.draws, *self.cells.T]
        return pa.table(columns, names=[str(position) for position in range(len(columns))])

    @classmethod
    def from_arrow(cls, table: pa.Table) -> "Examples":
        keys, labels, targets, draws, *attributes = table.columns
        cells = np.array([floats(column) for column in attributes]).T
        return cls(keys.to_numpy(), cells, whole(labels), floats(targets), draws.to_numpy())

    def take(self, rows: Ints) -> "Examples":
        cells = self.cells.T.take(rows, axis=1).T
        return Examples(self.keys[rows], cells, self.labels.take(rows), self.targets[rows], self.draws[rows])

    def slice(self, first: int, end: int) -> "Examples":
        """Like `take`, without a copy."""
        rows = slice(first, end)
        return Examples(self.keys[rows], self.cells[rows], self.labels[rows], self.targets[rows], self.draws[rows])

    def first_drawn(self, count: int) -> "Examples":
        """The labelled ones, or those `count` of them whose draws come first."""
        rows = np.flatnonzero(self.is_labelled)
        if len(rows) > count:
            rows = np.sort(rows[np.argpartition(self.draws[rows], count)[:count]])
        return self.take(rows)

    def rows_of(self, keys: Ints) -> Ints:
        return np.searchsorted(self.keys, keys)

    @cached_property
    def is_labelled(self) -> Mask:
        return mask(self.labels.is_valid())

    @cached_property
    def classes(self) -> pa.Array:
        """The distinct labels, by name."""
        return pc.unique(self.labels).drop_null().sort()

    @cached_property
    def class_codes(self) -> Ints:
        """Each example's position in `classes`, or -1."""
        codes: Ints = pc.index_in(self.labels, self.classes).fill_null(-1).to_numpy()
        return codes

    def groups(self, slot: int | None) -> Ints:
        """Numbers from 0 the sets of examples that share an attribute's value. One without a value is by itself."""
        if slot is None:
            return np.arange(len(self))
        return np.unique(self.cells[:, slot], return_inverse=True, equal_nan=False)[1]

    def fingerprints(self, slots: Iterable[int]) -> Ints:
        """A hash that examples share if they agree in all of `slots`, and in whether they are labelled."""
        prints = hashing.mixed(self.is_labelled.astype(np.uint64))
        for slot in slots:
            prints = hashing.mixed(prints + hashing.bits_of(self.cells[:, slot]))
        return prints

    def copy_numbers(self, slots: Iterable[int]) -> Ints:
        """Number the examples of each fingerprint from 1, by their draw."""
        prints = self.fingerprints(slots)
        numbers = np.ones(len(prints), np.int32)
        rising = np.sort(prints)
        repeated = rising[1:][rising[1:] == rising[:-1]]
        if len(repeated):
            rows = np.flatnonzero(mask(pc.is_in(pa.array(prints), pa.array(repeated))))
            rows = rows[np.lexsort((self.draws[rows], prints[rows]))]
            numbers[rows] = number_within_groups(np.r_[True, prints[rows[1:]] != prints[rows[:-1]]])
        return numbers

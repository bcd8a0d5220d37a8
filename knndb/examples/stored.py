"""A stored dataset as training examples. They stay in the database until something needs them in memory."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints
from knndb.common.errors import KnnError
from knndb.examples import classes, counting, reading
from knndb.examples.batch import Examples
from knndb.examples.reading import Selection
from knndb.examples.training import Training, ValueCounts
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

# What an example takes in memory, with the copies that indexes and folds make of it.
_BYTES_PER_EXAMPLE, _BYTES_PER_VALUE = 160, 32
STORED_INDEX = "stored index"  # what a training remembers it as
_LARGEST_SAMPLE = 1_000_000
_DRAWS = np.iinfo(np.int64)


def room_for(store: Store, attributes: int) -> int:
    """How many examples the memory that DuckDB does not have can hold."""
    resources = store.resources
    return max(
        1, (resources.memory - resources.database_memory) // (_BYTES_PER_EXAMPLE + _BYTES_PER_VALUE * attributes)
    )


def last_draw_of(count: int, among: int) -> int:
    """About `count` of so many examples have a draw up to this one."""
    share = min(1.0, count / among)
    return min(_DRAWS.min + int(share * 2**64), _DRAWS.max)


class StoredTraining(Training):
    def __init__(self, store: Store, dataset: Dataset) -> None:
        super().__init__(dataset.schema, dataset.size)
        self.store, self.dataset = store, dataset

    @property
    def token(self) -> str:
        return self.dataset.token

    @property
    def keeps_parent_scales(self) -> bool:
        return self.dataset.parent is not None

    @property
    def room(self) -> int:
        return room_for(self.store, len(self.schema.attributes))

    @property
    def is_in_memory(self) -> bool:
        return "examples" in vars(self)

    @cached_property
    def examples(self) -> Examples:
        if self.size > self.room:
            needed = self.store.resources.memory * self.size / self.room
            raise KnnError(
                f"This needs all {self.size:,} examples of {self.dataset.name!r} in memory at once. "
                f"Raise --memory to {np.ceil(needed / 1e9):.0f}GB."
            )
        return reading.read(self.store, self.schema.attributes, Selection.of(self.dataset))

    def batches(self, size: int | None = None) -> Iterator[Examples]:
        size = size or self.store.resources.batch_rows(len(self.schema.attributes))
        if self.is_in_memory:
            return super().batches(size)
        return reading.batches(self.store, self.schema.attributes, Selection.of(self.dataset), size)

    def take(self, keys: Ints) -> Examples:
        if self.is_in_memory:
            return super().take(keys)
        return reading.read(self.store, self.schema.attributes, Selection.of(self.dataset, keys=keys))

    def drawn(self, count: int, labelled_only: bool = False) -> Examples:
        """About `count` examples: those whose draws come first, so the same whatever the order of the rows."""
        last_draw = last_draw_of(count, self.labelled if labelled_only else self.size)
        selection = Selection.of(self.dataset, last_draw=last_draw, labelled_only=labelled_only)
        return reading.read(self.store, self.schema.attributes, selection)

    def first_drawn(self, count: int) -> Examples:
        if self.is_in_memory:
            return super().first_drawn(count)
        return self.drawn(2 * count, labelled_only=True).first_drawn(count)

    def sample(self) -> Training:
        most = min(self.room, _LARGEST_SAMPLE)
        if self.size <= most or not self.labelled:
            return self
        return self.remember("sample", lambda: self.refitted_to(self.drawn(most, labelled_only=True)))

    @cached_property
    def classes(self) -> pa.Table:
        if self.is_in_memory:
            return super().classes
        return classes.count(self.store, self.dataset)

    def names(self, keys: Ints) -> pa.Array:
        with self._lock:  # tune asks from several threads
            return reading.names(self.store, self.dataset, keys)

    def texts(self, slots: Sequence[int], keys: Ints) -> list[pa.Array]:
        """The attributes' values as written, for rising keys. Null where only a number is stored."""
        return reading.texts(self.store, [self.schema.attributes[slot] for slot in slots], keys)

    def in_a_store(self, keys: Ints) -> AbstractContextManager["StoredTraining"]:
        """The dataset, in a store whose SQL can read the examples with these rising keys."""
        return nullcontext(self)

    def check_in_file(self, what: str) -> None:
        """Refuse something that needs all the examples in the database file."""

    def word_distances(self, slot: int) -> pa.Table:
        return self._rows_about("word_distances", slot)

    def _rows_about(self, table: str, slot: int) -> pa.Table:
        return self.remember((table, slot), lambda: self.store.table(table, attribute=self.schema.attributes[slot].key))

    def value_counts(self, slot: int) -> ValueCounts:
        if self.keeps_parent_scales:
            return ValueCounts.from_arrow(self._rows_about("inherited_counts", slot))
        if self.is_in_memory:
            return super().value_counts(slot)
        key = self.schema.attributes[slot].key
        counts = self._cached_counts.filter(pc.equal(self._cached_counts["attribute"], key))
        if len(counts):
            return ValueCounts.from_arrow(counts, self.classes["label"])
        if self.size <= self.room:
            return super().value_counts(slot)
        return ValueCounts.from_arrow(
            counting.count(self.store, Selection.of(self.dataset), [key]), self.classes["label"]
        )

    @cached_property
    def _cached_counts(self) -> pa.Table:
        return counting.cached(self.store, self.dataset)

    def wild_values(self, slot: int) -> pa.Table:
        if self.keeps_parent_scales:
            return super().wild_values(slot)
        attribute = self.schema.attributes[slot]
        selection = Selection.of(self.dataset)
        return self.store.fetch(
            "examples/wild_values", selection=selection, attribute=attribute.key, summary=attribute.summary
        )

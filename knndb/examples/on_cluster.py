"""A dataset on a cluster as training examples. The file has its counts, a sample, and the neighbours of its runs."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import Ints
from knndb.common.errors import KnnError
from knndb.common.resources import Resources
from knndb.examples import classes, reading, writing
from knndb.examples.batch import Examples
from knndb.examples.reading import Selection
from knndb.examples.records import Records
from knndb.examples.stored import StoredTraining
from knndb.examples.training import Training, ValueCounts
from knndb.storage import datasets, folders
from knndb.storage.datasets import Dataset, OnCluster
from knndb.storage.store import Store, in_memory

_MOST_SAMPLED, _MOST_SAMPLED_VALUES = 100_000, 3_000_000


def sample_size(schema: Schema) -> int:
    return min(_MOST_SAMPLED, _MOST_SAMPLED_VALUES // len(schema.attributes))


class ClusterTraining(StoredTraining):
    def __init__(self, store: Store, dataset: Dataset) -> None:
        super().__init__(store, dataset)
        assert dataset.cluster is not None
        self.cluster: OnCluster = dataset.cluster
        self.new_boxes: dict[tuple[str, str], pa.Table] = {}  # by folder and measure, until a run is stored
        self._brought: list[Records] = []

    def check_in_file(self, what: str) -> None:
        raise self._refusal(what)

    def _refusal(self, what: str) -> KnnError:
        return KnnError(f"{what} needs the examples in the database file, and {self.dataset.name!r} is on a cluster.")

    @cached_property
    def examples(self) -> Examples:
        raise self._refusal("This")

    def batches(self, size: int | None = None) -> Iterator[Examples]:
        raise self._refusal("This")

    # ---- Counts

    @cached_property
    def classes(self) -> pa.Table:
        return classes.cached(self.store, self.dataset)

    @property
    def class_count(self) -> int:
        return self.cluster.class_count

    @property
    def labelled(self) -> int:
        return self.cluster.labelled

    def value_counts(self, slot: int) -> ValueCounts:
        """Numbers may all differ, so theirs are the sample's."""
        attribute = self.schema.attributes[slot]
        if not attribute.has_words:
            return self.remember("drawn", lambda: self.refitted_to(self.drawn(self.size))).value_counts(slot)
        counts = self._counts_of(slot)
        if not len(counts) and attribute.missing < self.size:
            raise self._refusal(f"A value difference between so many words of {attribute.name!r} and classes")
        return ValueCounts.from_arrow(counts, self.classes["label"])

    def wild_values(self, slot: int) -> pa.Table:
        return self._counts_of(slot).select(["number", "examples"]).sort_by("number")

    def _counts_of(self, slot: int) -> pa.Table:
        return self._cached_counts.filter(pc.equal(self._cached_counts["attribute"], self.schema.attributes[slot].key))

    # ---- The sample

    def drawn(self, count: int, labelled_only: bool = False) -> Examples:
        return super().drawn(min(count, sample_size(self.schema)), labelled_only)

    def sample(self) -> Training:
        if not self.labelled:
            return self
        return self.remember("sample", lambda: self.refitted_to(self.drawn(self.size, labelled_only=True)))

    # ---- Neighbours

    def bring(self, records: Records) -> None:
        """Hold some examples that a search has found, until `let_go`."""
        self._brought.append(records)

    def let_go(self) -> None:
        self._brought.clear()

    def take(self, keys: Ints) -> Examples:
        return self._records(keys).examples

    def names(self, keys: Ints) -> pa.Array:
        rising, positions = np.unique(keys, return_inverse=True)
        return self._records(rising).names.take(positions)

    def texts(self, slots: Sequence[int], keys: Ints) -> list[pa.Array]:
        texts = self._records(keys).texts
        return [texts[slot] for slot in slots]

    def _records(self, keys: Ints) -> Records:
        """They are the neighbours of one search, or else they are in the file."""
        for records in reversed(self._brought):
            if np.isin(keys, records.examples.keys).all():
                return records.of(keys)
        slots = range(len(self.schema.attributes))
        texts = super().texts(slots, keys) if len(keys) else [pa.nulls(0, pa.large_string()) for _ in slots]
        return Records(super().take(keys), super().names(keys), texts)

    def keep_for_run(self, keys: Ints) -> None:
        """Store the neighbours with these rising keys, and any boxes that their search had to work out."""
        self.keep(self._records(keys))
        self.keep_boxes()

    def keep_boxes(self) -> None:
        while self.new_boxes:
            (url, measure), boxes = self.new_boxes.popitem()
            folders.write_boxes(self.store, url, measure, boxes)

    def keep(self, records: Records) -> None:
        """Add to the file those that it lacks."""
        present = reading.keys(self.store, Selection.of(self.dataset, keys=records.examples.keys))
        new = records.of(np.setdiff1d(records.examples.keys, present))
        values = writing.value_rows(self.schema.attributes, new.examples.keys, new.examples.cells, new.texts)
        writing.add_values(self.store, values)
        writing.add(self.store, self.dataset, new.examples, new.names)

    @contextmanager
    def in_a_store(self, keys: Ints) -> Iterator[StoredTraining]:
        """This one may be read-only, and its other connections see nothing that is not committed."""
        with self.portable().opened(self.store.resources) as copy:
            copy.keep(self._records(keys))
            yield copy

    def portable(self) -> "Portable":
        return Portable(self.dataset, self.classes, self._cached_counts)


@dataclass(frozen=True)
class Portable:
    """What the file says of a dataset on a cluster, without any example. It can be sent to a worker."""

    dataset: Dataset
    class_counts: pa.Table
    value_counts: pa.Table

    def write(self, store: Store, previous: Dataset | None) -> ClusterTraining:
        """Make it the current version."""
        owner = {"dataset": self.dataset.key, "version": self.dataset.version}
        datasets.write(store, self.dataset, previous)
        store.append("class_counts", self.class_counts, **owner)
        store.append("value_counts", self.value_counts, **owner)
        return ClusterTraining(store, self.dataset)

    @contextmanager
    def opened(self, resources: Resources) -> Iterator[ClusterTraining]:
        """In a database of its own, in memory."""
        with closing(in_memory(resources)) as store:
            with store.transaction():
                training = self.write(store, previous=None)
            yield training

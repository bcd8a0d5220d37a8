"""A stored dataset as training examples."""

from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints, whole
from knndb.examples import values as stored_examples
from knndb.examples.batch import Examples
from knndb.examples.training import Tally, Training
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


class StoredTraining(Training):
    def __init__(self, store: Store, dataset: Dataset) -> None:
        super().__init__(dataset.schema, dataset.size)
        self.store, self.dataset = store, dataset

    @cached_property
    def examples(self) -> Examples:
        return stored_examples.read(self.store, self.dataset)

    @property
    def token(self) -> str:
        return self.dataset.token

    @property
    def keeps_parent_scales(self) -> bool:
        return self.dataset.parent is not None

    @cached_property
    def classes(self) -> pa.Table:
        if "examples" in vars(self):
            return super().classes
        return self.store.fetch("store/classes", dataset=self.dataset.key, version=self.dataset.version)

    def names(self, keys: Ints) -> pa.Array:
        return stored_examples.names(self.store, self.dataset, keys)

    def word_distances(self, slot: int) -> pa.Table:
        return self._rows_about("word_distances", slot)

    def _rows_about(self, table: str, slot: int) -> pa.Table:
        return self.remember((table, slot), lambda: self.store.table(table, attribute=self.schema.attributes[slot].key))

    def tally(self, slot: int) -> Tally:
        if not self.keeps_parent_scales:
            return super().tally(slot)
        rows = self._rows_about("inherited_counts", slot)
        classes = whole(pc.unique(rows["label"]).drop_null().sort())
        codes = pc.index_in(rows["label"], classes).fill_null(-1).to_numpy()
        return Tally(rows["number"].to_numpy(), codes, rows["examples"].to_numpy(), classes)

    def wild_values(self, slot: int) -> pa.Table:
        if self.keeps_parent_scales:
            return super().wild_values(slot)
        attribute, dataset = self.schema.attributes[slot], self.dataset
        where = {"dataset": dataset.key, "version": dataset.version, "attribute": attribute.key}
        return self.store.fetch("store/wild_values", summary=attribute.summary, **where)

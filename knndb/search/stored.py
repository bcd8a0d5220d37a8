"""A stored dataset as training examples, and the index that is kept with it in the database."""

import dataclasses
import json
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.arrays import Ints, whole
from knndb.examples import Examples
from knndb.search import index as indexes
from knndb.search.layout import WIDE, Axis, Layout
from knndb.search.measure import fit
from knndb.search.training import Tally, Training
from knndb.search.tree import FAN_OUT, LEAF_SIZE, Tree
from knndb.settings import Settings
from knndb.storage import examples as stored_examples
from knndb.storage import index_tables
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

# An index of another shape is passed over until the dataset next changes.
_SHAPE = [1, LEAF_SIZE, FAN_OUT]
_POINTS_AT_ONCE = 4 * 122_880  # whole row groups
# Examples may be added to the leaves until they make up this share of the index.
_GROWTH_BEFORE_REBUILD = 0.3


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

    def stored_index(self) -> indexes.Index | None:
        return self._index

    @cached_property
    def _index(self) -> indexes.Index | None:
        described = index_tables.description(self.store, self.dataset.key)
        if described is None or described["shape"] != _SHAPE or described["token"] != self.token:
            return None
        layout = Layout(**described["layout"] | {"axes": [Axis(**axis) for axis in described["layout"]["axes"]]})
        points, boxes, nodes = index_tables.names(self.dataset.key)
        return indexes.Index(layout, points, Tree.from_arrow(self.store.table(nodes)), boxes, described["removed"])


def build_index(training: StoredTraining) -> None:
    """Index a dataset for the default metric. The boxes hold under any weights and linear scales."""
    store, key = training.store, training.dataset.key
    index_tables.drop(store, key)
    if len(training.schema.attributes) > WIDE:
        return
    measure = fit(training, Settings(), {})
    arrangement, tree = indexes.arrange(training, measure, range(len(training.schema.attributes)), with_tree=True)
    assert tree is not None
    pa.default_memory_pool().release_unused()
    points, _, nodes = index_tables.names(key)
    order = arrangement.order
    index_tables.create(store, points, arrangement.points(order[:_POINTS_AT_ONCE]))
    for first in range(_POINTS_AT_ONCE, len(order), _POINTS_AT_ONCE):
        store.append(points, arrangement.points(order[first : first + _POINTS_AT_ONCE]))
    index_tables.create(store, nodes, tree.to_arrow())
    _finish(training, arrangement.layout, tree, removed=0)


def update_index(training: StoredTraining, before: indexes.Index | None, gone: Ints, added: Ints) -> None:
    """Take the examples with the keys `gone` out of their leaves, and put those `added` into theirs."""
    if before is None or before.tree is None or abs(training.size / before.tree.size[0] - 1) > _GROWTH_BEFORE_REBUILD:
        build_index(training)
        return
    layout, tree = before.layout, before.tree
    new = training.examples.take(training.examples.rows_of(added))
    columns = {f"a{slot}": values for slot, values in enumerate(new.cells.T)}
    uncommon = [
        name for name in layout.common if (layout.positions(name, columns[name]) < 0)[~np.isnan(columns[name])].any()
    ]
    layout = dataclasses.replace(layout, crowded=sorted({*layout.crowded, *uncommon}))
    leaves = tree.start[tree.descend(layout.space(columns, len(new)))]
    # Numbered among the new examples alone, a copy's number is too low, which is safe.
    arrangement = indexes.Arrangement(new, layout, columns, new.copy_numbers(training.schema.compared), leaves)
    index_tables.remove_points(training.store, before.points, gone)
    training.store.append(before.points, arrangement.points(arrangement.order))
    _finish(training, layout, tree, before.removed + len(gone))


def _finish(training: StoredTraining, layout: Layout, tree: Tree, removed: int) -> None:
    store, key = training.store, training.dataset.key
    points, boxes, _ = index_tables.names(key)
    index_tables.create(store, boxes, indexes.boxes_around(store.bulk, points, layout, tree))
    described = {"shape": _SHAPE, "token": training.token, "removed": removed, "layout": dataclasses.asdict(layout)}
    index_tables.describe(store, key, json.dumps(described))

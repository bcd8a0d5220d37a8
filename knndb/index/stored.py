"""The index that is kept with a dataset in the database."""

import dataclasses
import json

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Ints
from knndb.distances.measure import fit
from knndb.examples.stored import StoredTraining
from knndb.examples.training import Training
from knndb.index import points as indexes
from knndb.index.index import Index
from knndb.index.layout import WIDE, Axis, Layout
from knndb.index.tree import FAN_OUT, LEAF_SIZE, Tree
from knndb.options.settings import Settings
from knndb.storage import index_tables

# An index of another shape is passed over until the dataset next changes.
_SHAPE = [1, LEAF_SIZE, FAN_OUT]
_POINTS_AT_ONCE = 4 * 122_880  # whole row groups
# Examples may be added to the leaves until they make up this share of the index.
_GROWTH_BEFORE_REBUILD = 0.3


def stored_index(training: Training) -> Index | None:
    if not isinstance(training, StoredTraining):
        return None
    return training.remember("stored index", lambda: _read(training))


def _read(training: StoredTraining) -> Index | None:
    store, key = training.store, training.dataset.key
    described = index_tables.description(store, key)
    if described is None or described["shape"] != _SHAPE or described["token"] != training.token:
        return None
    layout = Layout(**described["layout"] | {"axes": [Axis(**axis) for axis in described["layout"]["axes"]]})
    points, boxes, nodes = index_tables.names(key)
    return Index(layout, points, Tree.from_arrow(store.table(nodes)), boxes, described["removed"])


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


def update_index(training: StoredTraining, before: Index | None, gone: Ints, added: Ints) -> None:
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

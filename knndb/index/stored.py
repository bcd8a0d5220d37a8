"""The index that is kept with a dataset in the database."""

import json
from typing import Any

import numpy as np
import pyarrow.compute as pc

from knndb.common.arrays import Ints
from knndb.distances.measure import fit
from knndb.examples import reading
from knndb.examples.reading import Selection
from knndb.examples.stored import STORED_INDEX, StoredTraining
from knndb.examples.training import Training
from knndb.index.index import Index
from knndb.index.layout import WIDE, Layout
from knndb.index.points import Points, knowing_of
from knndb.index.tree import FAN_OUT, LEAF_SIZE, Tree, grafted
from knndb.options.settings import Settings
from knndb.storage import index_tables
from knndb.storage.store import Store

# An index of another shape is passed over until the dataset next changes.
_SHAPE = [1, LEAF_SIZE, FAN_OUT]
# Fewer examples are indexed in memory as fast as an index is read, and its tables would dwarf them in the file.
_FEWEST_EXAMPLES = 2000
# Examples may come and go in the leaves until the dataset's size has changed by this share.
_GROWTH_BEFORE_REBUILD = 0.3
_LEAVES_AT_ONCE = 100_000


def stored_index(training: Training) -> Index | None:
    if not isinstance(training, StoredTraining):
        return None
    return training.remember(STORED_INDEX, lambda: _read(training))


def _read(training: StoredTraining) -> Index | None:
    described = _description(training)
    if described is None:
        return None
    layout = Layout.from_json(described["layout"])
    points, boxes, nodes = index_tables.names(training.dataset.key)
    return Index(layout, points, Tree.from_arrow(training.store.table(nodes)), boxes, described["removed"])


def _description(training: StoredTraining) -> dict[str, Any] | None:
    described: dict[str, Any] | None = index_tables.description(training.store, training.dataset.key)
    if described is None or described["shape"] != _SHAPE or described["token"] != training.token:
        return None
    return described


def _describe(training: StoredTraining, layout: Layout, built_for: int, removed: int) -> None:
    described = {
        "shape": _SHAPE,
        "token": training.token,
        "built_for": built_for,
        "removed": removed,
        "layout": layout.to_json(),
    }
    index_tables.describe(training.store, training.dataset.key, json.dumps(described))


def build_index(training: StoredTraining) -> None:
    """Index a dataset for the default metric. The boxes hold under any weights and linear scales."""
    store, key = training.store, training.dataset.key
    index_tables.drop(store, key)
    if training.size < _FEWEST_EXAMPLES or len(training.schema.attributes) > WIDE:
        return
    if fit(training, Settings(), {}).with_lists:
        return
    points, boxes, nodes = index_tables.names(key)
    layout, tree = _write_points(training, points)
    index_tables.add(store, nodes, tree.to_arrow())
    for first in range(0, len(tree.leaves), _LEAVES_AT_ONCE):
        leaves = tree.leaves[first : first + _LEAVES_AT_ONCE]
        stretch = f"(FROM {points} WHERE leaf BETWEEN {leaves[0]} AND {leaves[-1]})"
        with store.holding("ancestry", tree.ancestry(leaves)):
            found = store.fetch("index/boxes", points=stretch, layout=layout, widened=boxes if first else None)
        write = index_tables.replace_boxes if first else index_tables.add
        write(store, boxes, found)
    _describe(training, layout, built_for=training.size, removed=0)


def _write_points(training: StoredTraining, table: str) -> tuple[Layout, Tree]:
    from knndb.index.branches import Branches  # a search only reads the index

    branches = Branches(training, fit(training, Settings(), {}))
    layout, written, first_leaf = branches.layout, 0, 0
    trees: list[Tree] = []
    for branch in branches:
        if branch.tree is not None:
            first_leaf += int(trees[-1].size[0]) if trees else 0
            trees.append(branch.tree)
        leaves = pc.add(branch.points["leaf"], np.int32(first_leaf))
        index_tables.add(training.store, table, branch.points.set_column(1, "leaf", leaves))
        layout = knowing_of(layout, branch.with_rare_values)
        written += len(branch.points)
        if branches.top is not None:
            training.store.resources.report("Indexing", written, training.size)
    return layout, trees[0] if branches.top is None else grafted(branches.top, trees)


def update_index(training: StoredTraining, before: StoredTraining) -> None:
    """Take the examples that this version removed out of their leaves, and put those that it added into theirs."""
    index, described = stored_index(before), _description(before)
    if index is None or index.tree is None or described is None:
        build_index(training)
        return
    built_for = described.get("built_for", int(index.tree.size[0]))  # format 1 did not record it
    if abs(training.size / built_for - 1) > _GROWTH_BEFORE_REBUILD:
        build_index(training)
        return
    store, dataset, attributes = training.store, training.dataset, training.schema.attributes
    removed = reading.read(store, [], Selection.of(dataset, change="removed")).keys
    index_tables.remove_points(store, index.points, removed)
    layout, measure = index.layout, fit(training, Settings(), {})
    added = Selection.of(dataset, change="added")
    for batch in reading.batches(store, attributes, added, store.resources.batch_rows(len(attributes))):
        points = Points.of(training.schema, batch, measure, layout)
        _add_points(store, index, index.tree, points, index.tree.leaves_of(points.space))
        layout = knowing_of(layout, points.with_rare_values())
    _describe(training, layout, built_for, index.removed + len(removed))


def _add_points(store: Store, index: Index, tree: Tree, points: Points, leaves: Ints) -> None:
    """Boxes only ever widen: one that is larger than it need be is still right."""
    rows = points.table(leaves)
    store.append(index.points, rows)
    with store.holding("ancestry", tree.ancestry(np.unique(leaves))), store.holding("added", rows):
        boxes = store.fetch("index/boxes", points="added", layout=index.layout, widened=index.boxes)
    index_tables.replace_boxes(store, str(index.boxes), boxes)

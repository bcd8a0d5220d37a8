"""Builds the table of points: the examples with a column for each attribute, leaf by leaf."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, nullable
from knndb.distances.measure import Measure
from knndb.examples.batch import Examples
from knndb.examples.training import Training
from knndb.index import tree as trees
from knndb.index.index import Index
from knndb.index.layout import Layout, bulk_of
from knndb.storage.session import Session

# More copies of one example than this would only make its leaf look crowded to the tree.
_COPIES_IN_TREE = 16


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Examples with all that the table of points is made from."""

    examples: Examples
    layout: Layout
    columns: Mapping[str, Floats]
    copies: Ints
    leaves: Ints

    def points(self, rows: Ints) -> pa.Table:
        examples = self.examples
        columns = {name: values.take(rows) for name, values in self.columns.items()}
        present = self.layout.bits({name: self.layout.positions(name, columns[name]) for name in self.layout.common})
        return pa.table(
            {"example": examples.keys[rows], "leaf": self.leaves[rows], "copy": self.copies[rows]}
            | {
                "label": examples.labels.take(rows),
                "target": nullable(examples.targets[rows]),
                "draw": examples.draws[rows],
            }
            | {name: nullable(values) for name, values in columns.items()}
            | {word: ~bits for word, bits in present.items()}
        )

    @property
    def order(self) -> Ints:
        return np.argsort(self.leaves)


def arrange(
    training: Training, measure: Measure, slots: Collection[int], with_tree: bool
) -> tuple[Arrangement, trees.Tree | None]:
    """`slots` are attributes whose plain numbers are wanted beside what the measure compares."""
    examples = training.examples
    bulk = set(bulk_of(measure, training))
    in_bulk = {measure.columns(local)[0] for local in bulk}
    columns = {name: values for name, values in coordinates_of(training, measure).items() if name not in in_bulk}
    layout = Layout.of(measure, [local for local in measure.active if local not in bulk], columns)
    columns |= {f"a{slot}": examples.cells[:, slot] for slot in slots}
    copies = copy_numbers(training, measure)
    if not with_tree:
        return Arrangement(examples, layout, columns, copies, np.zeros(len(examples), np.int32)), None
    space = layout.space(columns, len(examples))
    tree, leaves = trees.grow(space, layout.category_stretches, np.flatnonzero(copies <= _COPIES_IN_TREE))
    further_copies = np.flatnonzero(leaves < 0)
    leaves[further_copies] = tree.start[tree.descend(space[:, further_copies])]
    return Arrangement(examples, layout, columns, copies, leaves), tree


def coordinates_of(training: Training, measure: Measure) -> dict[str, Floats]:
    return training.remember(("coordinates", measure), lambda: measure.coordinates(training.examples.cells))


def copy_numbers(training: Training, measure: Measure) -> Ints:
    slots = tuple(local.slot for local in measure.active)
    return training.remember(("copies", slots), lambda: training.examples.copy_numbers(slots))


def in_memory(session: Session, training: Training, measure: Measure, slots: Collection[int], with_tree: bool) -> Index:
    arrangement, tree = arrange(training, measure, slots, with_tree)
    points = arrangement.points(arrangement.order)
    if tree is None:
        return Index(arrangement.layout, points)
    session.put("points", points)
    return Index(arrangement.layout, points, tree, boxes_around(session, "points", arrangement.layout, tree))


def boxes_around(session: Session, points: str, layout: Layout, tree: trees.Tree) -> pa.Table:
    session.put("ancestry", tree.ancestry())
    watched = [*layout.boxed, *layout.common]
    return session.fetch("search/boxes", points=points, boxed=layout.boxed, watched=watched, words=layout.words)

"""Builds the table of points: the examples with a column for each attribute, leaf by leaf."""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints, nullable
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure
from knndb.examples.batch import Examples
from knndb.examples.cases import Cases
from knndb.examples.training import Training
from knndb.index.index import Index
from knndb.index.layout import Layout, wide_locals
from knndb.index.tree import Tree, grow
from knndb.storage.session import Session

# More copies of one example than this would only make its leaf look crowded to the tree.
_COPIES_IN_TREE = 16


@dataclass(frozen=True, eq=False)
class Points:
    """Examples on their way into an index."""

    examples: Examples
    layout: Layout
    columns: Mapping[str, Floats]
    copies: Ints  # numbered among these examples alone; a number that is too low only costs time

    @classmethod
    def of(cls, schema: Schema, examples: Examples, measure: Measure, layout: Layout) -> "Points":
        """With every attribute's plain number too, which any --where may need."""
        columns = measure.coordinates(Cases(schema, examples.cells))
        columns.update(_plain_numbers(examples, range(examples.cells.shape[1])))
        return cls(examples, layout, columns, examples.copy_numbers(measure.slots))

    @property
    def space(self) -> Floats:
        return self.layout.space(self.columns, len(self.examples))

    def grown(self) -> tuple[Tree, Ints]:
        """A tree of their own, and each one's leaf in it."""
        space = self.space
        tree, leaves = grow(space, self.layout.category_stretches, np.flatnonzero(self.copies <= _COPIES_IN_TREE))
        further_copies = np.flatnonzero(leaves < 0)
        leaves[further_copies] = tree.leaves_of(space[:, further_copies])
        return tree, leaves

    def table(self, leaves: Ints) -> pa.Table:
        rows = np.argsort(leaves) if leaves.any() else np.arange(len(leaves))
        values = {name: column.take(rows) for name, column in self.columns.items()}
        present = self.layout.bits({name: self.layout.positions(name, values[name]) for name in self.layout.common})
        return pa.table(
            {
                "example": self.examples.keys[rows],
                "leaf": leaves[rows],
                "copy": self.copies[rows],
                "label": self.examples.labels.take(rows),
                "target": nullable(self.examples.targets[rows]),
                "draw": self.examples.draws[rows],
                **{name: nullable(column) for name, column in values.items()},
                **{name: ~bits for name, bits in present.items()},
            }
        )

    def with_rare_values(self) -> set[str]:
        """The columns in which one of these has a value without a bit."""
        found = set()
        for name in self.layout.common:
            values = self.columns[name]
            if np.any((self.layout.positions(name, values) < 0) & ~np.isnan(values)):
                found.add(name)
        return found


def knowing_of(layout: Layout, with_rare_values: Collection[str]) -> Layout:
    return dataclasses.replace(layout, with_rare_values=sorted({*layout.with_rare_values, *with_rare_values}))


def coordinates_of(training: Training, measure: Measure) -> dict[str, Floats]:
    return training.remember(("coordinates", measure), lambda: measure.coordinates(training.cases))


def placed_examples(training: Training, measure: Measure, local: LocalDistance) -> Floats:
    return measure.placed(local, coordinates_of(training, measure))


def copy_numbers(training: Training, measure: Measure) -> Ints:
    slots = tuple(measure.slots)
    return training.remember(("copies", slots), lambda: training.examples.copy_numbers(slots))


def in_memory(session: Session, training: Training, measure: Measure, slots: Collection[int], with_tree: bool) -> Index:
    """An index for one measure. `slots` are attributes whose plain numbers are wanted beside what it compares."""
    sent_by_pair = {*wide_locals(measure, training), *measure.with_lists}
    left_out = {name for local in sent_by_pair for name in measure.columns(local)}
    columns = {name: values for name, values in coordinates_of(training, measure).items() if name not in left_out}
    layout = Layout.of(measure, [local for local in measure.terms if local not in sent_by_pair], columns)
    columns.update(_plain_numbers(training.examples, slots))
    points = Points(training.examples, layout, columns, copy_numbers(training, measure))
    if not with_tree:
        return Index(layout, points.table(np.zeros(training.size, np.int32)), is_in_order_of_examples=True)
    tree, leaves = points.grown()
    table = points.table(leaves)
    session.put("points", table)
    session.put("ancestry", tree.ancestry(tree.leaves))
    return Index(layout, table, tree, session.fetch("index/boxes", points="points", layout=layout, widened=None))


def _plain_numbers(examples: Examples, slots: Collection[int]) -> dict[str, Floats]:
    return {f"a{slot}": examples.cells[:, slot] for slot in slots}

"""Arranges a dataset of any size into leaves: the top of the tree is cut on a sample, and the rest branch by branch."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Ints
from knndb.common.spool import Spool
from knndb.common.threads import mapped_ahead
from knndb.distances.measure import Measure
from knndb.examples.batch import Examples
from knndb.examples.cases import Cases
from knndb.examples.stored import StoredTraining
from knndb.index.layout import Layout
from knndb.index.points import Points
from knndb.index.tree import Tree, grow

_SAMPLE = 100_000
_BATCHES_IN_A_BRANCH = 1.5
# The sample only estimates a branch's size, so this many times that size is still taken at once.
_LARGEST_LOAD = 1.5


@dataclass(frozen=True)
class Branch:
    """The rows of some points, with leaves numbered as in the branch's own tree."""

    points: pa.Table
    with_rare_values: set[str]
    tree: Tree | None  # None for more points of the branch before


class Branches:
    def __init__(self, training: StoredTraining, measure: Measure) -> None:
        self._training, self._measure, self._resources = training, measure, training.store.resources
        self._batch_size = self._resources.batch_rows(len(training.schema.attributes))
        self._branch_size = int(_BATCHES_IN_A_BRANCH * self._batch_size)
        self._is_one_branch = training.size <= self._branch_size
        self._sample = self._whole() if self._is_one_branch else training.drawn(min(_SAMPLE, self._branch_size))
        columns = measure.coordinates(Cases(training.schema, self._sample.cells))
        # Any later measure must be able to place its queries, so the tree cuts nothing that was fitted.
        plain = [local for local in measure.active if local.has_fixed_coordinates or not measure.derives_columns(local)]
        self.layout = Layout.of(measure, plain, columns)
        self.top: Tree | None = None
        if not self._is_one_branch:
            space = self.layout.space(columns, len(self._sample))
            leaf_size = max(1, self._branch_size * len(self._sample) // training.size)
            self.top, _ = grow(space, self.layout.category_stretches, np.arange(len(self._sample)), leaf_size)

    def _whole(self) -> Examples:
        return Examples.joined(list(self._training.batches(self._branch_size)))

    def __iter__(self) -> Iterator[Branch]:
        """One for each leaf of `top`, in their order."""
        if self.top is None:
            yield self._grown(self._sample)
            return
        with Spool(self._resources.spool_bytes) as spool:
            members = self._taken(self.top) if self._training.is_in_memory else self._spooled(self.top, spool)
            firsts = (next(loads) for loads in members)
            for loads, branch in zip(members, mapped_ahead(self._grown, firsts, self._resources.threads), strict=True):
                assert branch.tree is not None
                yield branch
                yield from (self._placed(examples, branch.tree) for examples in loads)

    def _taken(self, top: Tree) -> list[Iterator[Examples]]:
        """For each branch, its examples, straight from memory."""
        examples, batches = self._training.examples, self._training.batches(self._batch_size)
        found = mapped_ahead(functools.partial(self._leaves_in, top), batches, self._resources.threads)
        leaves = np.concatenate(list(found))
        return [map(examples.take, [np.flatnonzero(leaves == leaf)]) for leaf in top.leaves]

    def _spooled(self, top: Tree, spool: Spool) -> list[Iterator[Examples]]:
        """For each branch, its examples, by way of the spool."""
        return [self._loads(spool, parts) for parts in self._dealt_out(spool, top)]

    def _leaves_in(self, top: Tree, batch: Examples) -> Ints:
        return top.leaves_of(
            self.layout.space(self._measure.coordinates(Cases(self._training.schema, batch.cells)), len(batch))
        )

    def _dealt_out(self, spool: Spool, top: Tree) -> list[list[int]]:
        """Spool each batch in parts, one for each branch. Returns each branch's numbers in the spool."""
        parts = defaultdict(list)
        batches = self._training.batches(self._batch_size)
        total = -(-self._training.size // self._batch_size)
        sorting = functools.partial(self._sorted_by_branch, top)
        for done, (table, leaves) in enumerate(mapped_ahead(sorting, batches, self._resources.threads)):
            self._resources.report("Sorting", min(done, total), total)
            for leaf, start, count in zip(*np.unique(leaves, return_index=True, return_counts=True), strict=True):
                parts[leaf].append(spool.add(table.slice(start, count)))
        return [parts[leaf] for leaf in top.leaves]

    def _sorted_by_branch(self, top: Tree, batch: Examples) -> tuple[pa.Table, Ints]:
        leaves = self._leaves_in(top, batch)
        rows = np.argsort(leaves, kind="stable")
        return batch.take(rows).to_arrow(), leaves[rows]

    def _loads(self, spool: Spool, parts: list[int]) -> Iterator[Examples]:
        """A branch's examples. Copies of one example cannot be cut apart, so a branch may take many loads."""
        while parts:
            yield self._next_load(spool, parts)

    def _next_load(self, spool: Spool, parts: list[int]) -> Examples:
        tables, size = [], 0
        while parts and size < _LARGEST_LOAD * self._branch_size:
            tables.append(spool[parts.pop(0)])
            size += len(tables[-1])
        return Examples.from_arrow(pa.concat_tables(tables))

    def _grown(self, examples: Examples) -> Branch:
        points = Points.of(self._training.schema, examples, self._measure, self.layout)
        tree, leaves = points.grown()
        return Branch(points.table(leaves), points.with_rare_values(), tree)

    def _placed(self, examples: Examples, tree: Tree) -> Branch:
        points = Points.of(self._training.schema, examples, self._measure, self.layout)
        return Branch(points.table(tree.leaves_of(points.space)), points.with_rare_values(), None)

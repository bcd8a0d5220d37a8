"""The shortlist for distances that are dear in SQL, as those of texts are: compiled code estimates them first."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.common.threads import blas_threads
from knndb.search.plan import Plan
from knndb.search.shortlists.base import Shortlist
from knndb.search.shortlists.floors import Floors, kth_of_each
from knndb.search.shortlists.matrix import WORTH_REFINING
from knndb.search.shortlists.totals import Block, Totals
from knndb.storage.session import Session

# A block of floors should stay in the processor's cache, unless a product in many dimensions needs more queries.
_FLOORS_AT_ONCE, _MOST_FLOORS = 1 << 20, 1 << 24


class PairwiseShortlist(Shortlist):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._totals = Totals(plan)
        self._count = len(self._totals.rows)
        dimensions = 0 if self._totals.embedded is None else self._totals.embedded.points.shape[1]
        fewest = int(np.clip(min(dimensions, _MOST_FLOORS // self._count), 8, 128))
        self._block = int(np.clip(_FLOORS_AT_ONCE // self._count, fewest, 256))

    def threads(self, count: int) -> AbstractContextManager[Any]:
        return blas_threads(count)

    @property
    def largest_batch(self) -> int:
        pairs = 200_000_000 if self.finds_own_bounds() else 40_000_000
        return max(16, pairs // self.plan.training.size)

    def finds_own_bounds(self) -> bool:
        return self._totals.can_estimate and not self.plan.request.is_filtered

    def seed_widths(self, k: int) -> Iterator[int]:
        return iter(()) if self.finds_own_bounds() else self.widths_from(2 * k + 4)

    def seeds(self, session: Session, rows: Ints, width: int) -> list[str]:
        nearest = np.concatenate([Floors(block.floors, self._count).low(width) for block in self._blocks(rows)])
        return self.pair(session, np.repeat(rows, nearest.shape[1]), self._totals.rows[nearest.ravel()])

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        limits, found = self._totals.of_distances(bounds), []
        for block in self._blocks(rows):
            own_limits, limits = np.split(limits, [len(block.rows)])
            queries, examples = self._near(block, own_limits)
            found.append((block.rows[queries], self._totals.rows[examples]))
        return self.pair(session, *map(np.concatenate, zip(*found, strict=True)))

    def mean_floor_levels(self) -> list[int]:
        return [] if self.plan.measure.skip else [0]

    def mean_floors(self, session: Session, rows: Ints, level: int) -> Floats:
        means = []
        for block in self._blocks(rows):
            rough = block.floors[:, : self._count].astype(float)
            means.append(self._totals.as_distances(rough - self._totals.error(rough)).mean(axis=1))
        return np.concatenate(means)

    def _blocks(self, rows: Ints) -> Iterator[Block]:
        return self._totals.blocks(rows, self._block)

    def _near(self, block: Block, limits: Floats) -> tuple[Ints, Ints]:
        totals, floors, k = self._totals, Floors(block.floors, self._count), self.plan.request.k
        if not totals.can_estimate:
            return floors.at_most(self._widened(limits))
        k = self.plan.with_self(k) if k is not None and self.finds_own_bounds() else None
        if k is not None:
            seeds = floors.low(k if totals.embedded is None else 2 * k + 4)
            owners = np.repeat(np.arange(len(seeds)), seeds.shape[1])
            limits = np.minimum(
                limits, kth_of_each(owners, totals.estimated(block, owners, seeds.ravel()), len(seeds), k)
            )
            self._drop_hopeless_ties(block.floors, np.flatnonzero(self._widened(limits) >= 1))
        queries, examples = floors.at_most(self._widened(limits))
        if len(queries) > (WORTH_REFINING * self._count + 8 * (k or 0)) * len(limits):
            totals.reduces = False
        estimated = totals.estimated(block, queries, examples)
        if k is not None:
            limits = np.minimum(limits, kth_of_each(queries, estimated, len(limits), k))
        is_near = estimated <= self._widened(limits)[queries]
        return queries[is_near], examples[is_near]

    def _widened(self, limits: Floats) -> Floats:
        """A limit may be an estimate, and so is what it is held against."""
        return limits + 2 * self._totals.error(limits)

    def _drop_hopeless_ties(self, totals: Floats, queries: Ints) -> None:
        """A query that shares nothing with most examples is at 1 from them all, and only the first drawn are kept."""
        measure, most = self.plan.measure, self.plan.request.most
        is_one_term = len(measure.terms) == 1 and measure.power == 1
        if most is None or not (is_one_term and any(local.has_exact_ones for local in measure.pairwise)):
            return
        for query in queries:
            tied = self._by_draw[totals[query, self._by_draw] == 1]
            totals[query, tied[self.plan.with_self(most) :]] = np.inf

    @cached_property
    def _by_draw(self) -> Ints:
        return np.argsort(self.plan.training.examples.draws[self._totals.rows], kind="stable")

"""The shortlist for distances that no box or embedding bounds: compiled code works every pair out roughly."""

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
from knndb.search.shortlists.totals import Totals
from knndb.storage.session import Session

# A block of floors should stay in the processor's cache.
_FLOORS_AT_ONCE = 1 << 20


class PairwiseShortlist(Shortlist):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._totals = Totals(plan)
        self._count = len(self._totals.rows)
        self._block = int(np.clip(_FLOORS_AT_ONCE // self._count, 8, 256))

    def threads(self, count: int) -> AbstractContextManager[Any]:
        return blas_threads(count)

    @property
    def largest_batch(self) -> int:
        pairs = 200_000_000 if self.finds_own_bounds() else 40_000_000
        return max(16, pairs // self.plan.training.size)

    def finds_own_bounds(self) -> bool:
        return self._totals.is_exact and not self.plan.request.is_filtered

    def seed_widths(self, k: int) -> Iterator[int]:
        return iter(()) if self.finds_own_bounds() else self.widths_from(2 * k + 4)

    def seeds(self, session: Session, rows: Ints, width: int) -> list[str]:
        nearest = np.concatenate([Floors(totals, self._count).low(width) for _, totals in self._blocks(rows)])
        return self.pair(session, np.repeat(rows, nearest.shape[1]), self._totals.rows[nearest.ravel()])

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        limits = self._totals.of_distances(bounds)
        found = []
        for block, totals in self._blocks(rows):
            queries, examples = self._near(totals, limits[block])
            found.append((rows[block][queries], self._totals.rows[examples]))
        return self.pair(session, *map(np.concatenate, zip(*found, strict=True)))

    def mean_floor_levels(self) -> list[int]:
        return [] if self.plan.measure.skip else [0]

    def mean_floors(self, session: Session, rows: Ints, level: int) -> Floats:
        means = []
        for _, totals in self._blocks(rows):
            rough = totals[:, : self._count].astype(float)
            means.append(self._totals.as_distances(rough - self._totals.error(rough)).mean(axis=1))
        return np.concatenate(means)

    def _blocks(self, rows: Ints) -> Iterator[tuple[slice, Floats]]:
        for number, totals in enumerate(self._totals.blocks(rows, self._block)):
            yield slice(number * self._block, (number + 1) * self._block), totals

    def _near(self, totals: Floats, limits: Floats) -> tuple[Ints, Ints]:
        floors, error, k = Floors(totals, self._count), self._totals.error, self.plan.request.k
        if k is None or not self.finds_own_bounds():
            return floors.at_most(limits + error(limits))
        k = self.plan.with_self(k)
        limits = np.minimum(limits, floors.reaching(k))
        self._drop_hopeless_ties(totals, np.flatnonzero(limits > 1 - 2 * error(limits)))
        queries, examples = floors.at_most(limits + 2 * error(limits))
        found = floors.of(queries, examples).astype(float)
        limits = np.minimum(limits, kth_of_each(queries, found, len(limits), k))
        is_near = found <= (limits + 2 * error(limits))[queries]
        return queries[is_near], examples[is_near]

    def _drop_hopeless_ties(self, totals: Floats, queries: Ints) -> None:
        """A query that shares nothing with most examples is at 1 from them all, and only the first drawn are kept."""
        (local, *others), most = self.plan.pairwise, self.plan.request.most
        if others or most is None or not local.has_exact_ones or self.plan.measure.power != 1:
            return
        for query in queries:
            tied = self._by_draw[totals[query, self._by_draw] == 1]
            totals[query, tied[self.plan.with_self(most) :]] = np.inf

    @cached_property
    def _by_draw(self) -> Ints:
        return np.argsort(self.plan.training.examples.draws[self._totals.rows], kind="stable")

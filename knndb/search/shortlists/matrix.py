"""The shortlist for many dimensions, where boxes stop pruning: floors for all pairs by a matrix product."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.common.threads import blas_threads
from knndb.index.points import coordinates_of
from knndb.search.plan import Plan
from knndb.search.shortlists.base import Shortlist
from knndb.search.shortlists.eligible import eligible_rows
from knndb.search.shortlists.embedded import EmbeddedExamples
from knndb.search.shortlists.embedding import Embedding
from knndb.search.shortlists.floors import Floors, in_whole_groups, kth_of_each
from knndb.storage.session import Session

_FLOORS_AT_ONCE = 1 << 21
# Principal components pay while they leave fewer than this share of the pairs to check in full.
WORTH_REFINING = 0.01


def embedding_for(plan: Plan) -> Embedding:
    training, measure = plan.training, plan.measure
    slots_with_gaps = {local.slot for local in measure.active if plan.has_gaps(local)}
    return training.remember(
        ("embedding", measure, *sorted(slots_with_gaps)),
        lambda: Embedding(measure, coordinates_of(training, measure), slots_with_gaps, is_wide=bool(plan.wide)),
    )


def embedded_examples(plan: Plan, embedding: Embedding, rows: Ints) -> EmbeddedExamples:
    """`rows` are the eligible ones."""
    return plan.training.remember(
        ("embedded examples", embedding, plan.labelled_only, len(rows)),
        lambda: EmbeddedExamples(embedding, coordinates_of(plan.training, plan.measure), rows),
    )


class MatrixShortlist(Shortlist):
    def __init__(self, plan: Plan, embedding: Embedding) -> None:
        super().__init__(plan)
        self._embedding = embedding
        self._examples = embedded_examples(plan, embedding, eligible_rows(plan))
        self._reduce = self._examples.components is not None
        self._examples.factor(self._reduce)  # once, before the threads start
        self._block = int(np.clip(_FLOORS_AT_ONCE // len(self._examples.rows), 64, 512))

    def threads(self, count: int) -> AbstractContextManager[Any]:
        return blas_threads(count)

    @property
    def largest_batch(self) -> int:
        pairs = 200_000_000 if self.finds_own_bounds() else 20_000_000
        return max(16, pairs // self.plan.training.size)

    def finds_own_bounds(self) -> bool:
        """Where floors are the distances but for rounding, SQL need not be asked for a bound."""
        return self._embedding.is_exact and not self.plan.request.is_filtered

    def seed_widths(self, k: int) -> Iterator[int]:
        return iter(()) if self.finds_own_bounds() else self.widths_from(2 * k + 4)

    def seeds(self, session: Session, rows: Ints, width: int) -> list[str]:
        found, room = [], self._room(rows)
        for block, points, lengths in self._blocks(rows):
            nearest = self._floors(points, lengths, self._reduce, room).low(width)
            found.append((np.repeat(rows[block], nearest.shape[1]), nearest.ravel()))
        return self._pair_all(session, found)

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        with np.errstate(over="ignore"):
            limits = self._embedding.squared(bounds * (1 + 1e-6)) / self._examples.unit**2
        found, room = [], self._room(rows)
        for block, points, lengths in self._blocks(rows):
            queries, examples = self._near(points, lengths, limits[block], room)
            found.append((rows[block][queries], examples))
        return self._pair_all(session, found)

    def mean_floor_levels(self) -> list[int]:
        return [0]

    def mean_floors(self, session: Session, rows: Ints, level: int) -> Floats:
        embedded, means = self._examples, []
        for _, points, lengths in self._blocks(rows):
            floors = self._examples.floors(points, lengths, reduce=False)[:, : len(embedded.rows)]
            means.append(self._embedding.distances(floors.clip(0).astype(float) * embedded.unit**2).mean(axis=1))
        return np.concatenate(means)

    def _pair_all(self, session: Session, found: list[tuple[Ints, Ints]]) -> list[str]:
        queries, examples = map(np.concatenate, zip(*found, strict=True))
        return self.pair(session, queries, self._examples.rows[examples])

    def _blocks(self, rows: Ints) -> Iterator[tuple[slice, Floats, Floats]]:
        points, lengths = self._examples.place(self.plan.coordinates, rows, False)
        for first in range(0, len(rows), self._block):
            block = slice(first, first + self._block)
            yield block, points[block], lengths[block]

    def _room(self, rows: Ints) -> Floats:
        """For one block's floors after another. Fresh memory for each would take as long as the product."""
        return np.empty((min(len(rows), self._block), in_whole_groups(len(self._examples.rows))), np.float32)

    def _floors(self, points: Floats, lengths: Floats, reduce: bool, room: Floats) -> Floors:
        return Floors(self._examples.floors(points, lengths, reduce, room[: len(points)]), len(self._examples.rows))

    def _near(self, points: Floats, lengths: Floats, limits: Floats, room: Floats) -> tuple[Ints, Ints]:
        embedded, reduce = self._examples, self._reduce
        floors = self._floors(points, lengths, reduce, room)
        k = self.plan.with_self(self.plan.request.k or 0)
        tighten = self.finds_own_bounds() and self.plan.request.k is not None and k <= len(embedded.rows)
        if tighten:
            seeds = floors.low(4 * k if reduce else k)
            owners = np.repeat(np.arange(len(points)), seeds.shape[1])
            ceilings = embedded.limits(points, lengths, owners, seeds.ravel())[1].reshape(seeds.shape)
            limits = np.minimum(limits, np.partition(ceilings, k - 1, axis=1)[:, k - 1])
        queries, examples = floors.at_most(limits + 1e-30)
        if not reduce:
            return queries, examples
        if len(queries) > WORTH_REFINING * len(points) * len(embedded.rows) + 8 * k * len(points):
            self._reduce = False
            return self._near(points, lengths, limits, room)
        lows, highs = embedded.limits(points, lengths, queries, examples)
        if tighten:
            limits = np.minimum(limits, kth_of_each(queries, highs, len(points), k))
        is_near = lows <= limits[queries]
        return queries[is_near], examples[is_near]

"""The shortlist for many dimensions, where boxes stop pruning: floors for all pairs by a matrix product."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from knndb.arrays import Floats, Ints, spread_sample
from knndb.search.embedding import Embedding
from knndb.search.index import coordinates_of, copy_numbers
from knndb.search.plan import Plan
from knndb.search.shortlist import Shortlist
from knndb.storage.session import Session

_GROUP = 32
_FLOORS_AT_ONCE = 1 << 21
_CELLS_AT_ONCE = 1 << 21
_COMPONENTS = 96
# Principal components pay while they leave fewer than this share of the pairs to check in full.
_WORTH_REFINING = 0.01
_FAR_AWAY = np.float32(1e37)
_LARGEST = 1e15


def embedding_for(plan: Plan) -> Embedding:
    training, measure = plan.training, plan.measure
    gappy = {local.slot for local in measure.active if plan.has_gaps(local)}
    return training.remember(
        ("embedding", measure, *sorted(gappy)),
        lambda: Embedding(measure, coordinates_of(training, measure), gappy, is_wide=bool(plan.bulk)),
    )


class _Cloud:
    """The embedded examples as 32-bit floats, centred and scaled, with the slack that rounding needs."""

    def __init__(self, embedding: Embedding, columns: Mapping[str, Floats], rows: Ints) -> None:
        self._embedding, self.rows = embedding, rows
        sample = embedding.place(columns, rows[spread_sample(len(rows), 2000)], True)
        self._centre = sample.mean(axis=1, keepdims=True)
        self.unit = float(np.abs(sample - self._centre).max()) or 1.0
        # A dot product of D terms is off by at most D roundings of the two squared lengths.
        self.slack = (embedding.dimensions + 8) * float(np.finfo(np.float32).eps)
        self.points, self.lengths = self.place(columns, rows, True)

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> tuple[Floats, Floats]:
        """A row for each point, and its squared length."""
        points = np.empty((len(rows), self._embedding.dimensions), np.float32)
        step = max(1024, _CELLS_AT_ONCE // self._embedding.dimensions)
        for first in range(0, len(rows), step):
            placed = self._embedding.place(columns, rows[first : first + step], are_examples)
            placed -= self._centre
            placed /= self.unit
            points[first : first + step] = placed.clip(-_LARGEST, _LARGEST, out=placed).astype(np.float32).T
        return points, np.einsum("ij,ij->i", points, points, dtype=np.float64)

    @cached_property
    def components(self) -> Floats | None:
        """The leading principal components, if there are few enough to save work."""
        if self._embedding.dimensions < 3 * _COMPONENTS or len(self.rows) < 20 * _COMPONENTS:
            return None
        sample = self.points[spread_sample(len(self.points), 4000)]
        basis = sample[spread_sample(len(sample), _COMPONENTS)].T.astype(float)
        for _ in range(3):
            basis = np.linalg.qr((sample.T @ (sample @ basis.astype(np.float32))).astype(float))[0]
        return basis

    def reduced(self, points: Floats, lengths: Floats) -> Floats:
        """The components, and the length of the rest, rounded up."""
        assert self.components is not None
        along = np.concatenate(
            [points[first : first + 2048] @ self.components for first in range(0, len(points), 2048)]
        )
        rest = np.sqrt(np.maximum(lengths - (along**2).sum(axis=1), 0) + 1e-12 * lengths)
        return np.column_stack([along, rest]).astype(np.float32)

    @cached_property
    def full_factor(self) -> Floats:
        return self._factor(self.points)

    @cached_property
    def reduced_factor(self) -> Floats:
        return self._factor(self.reduced(self.points, self.lengths))

    def _factor(self, points: Floats) -> Floats:
        """Times (-2q, 1), this gives |x|² - 2q·x. Rows that fill up the last group are far from everything."""
        factor = np.zeros((-(-len(points) // _GROUP) * _GROUP, points.shape[1] + 1), np.float32)
        factor[: len(points), :-1] = points
        factor[: len(points), -1] = self.lengths * (1 - self.slack)
        factor[len(points) :, -1] = _FAR_AWAY
        return factor


class MatrixShortlist(Shortlist):
    def __init__(self, plan: Plan, embedding: Embedding) -> None:
        super().__init__(plan)
        training, self._embedding = plan.training, embedding
        eligible = training.examples.is_labelled if plan.labelled_only else np.ones(training.size, bool)
        if plan.most_copies:
            eligible = eligible & (copy_numbers(training, plan.measure) <= plan.most_copies)
        self._cloud = training.remember(
            ("cloud", embedding, plan.labelled_only, int(eligible.sum())),
            lambda: _Cloud(embedding, coordinates_of(training, plan.measure), np.flatnonzero(eligible)),
        )
        self._reduce = self._cloud.components is not None
        self._factor(self._reduce)  # once, before the threads start
        self._block = int(np.clip(_FLOORS_AT_ONCE // len(self._cloud.rows), 64, 512))

    @property
    def largest_batch(self) -> int:
        return max(16, (200_000_000 if self.finds_own_bounds() else 20_000_000) // self.plan.training.size)

    def finds_own_bounds(self) -> bool:
        """Where floors are the distances but for rounding, SQL need not be asked for a bound."""
        return self._embedding.is_exact and not self.plan.request.is_filtered

    def seed_widths(self, k: int) -> Iterator[int]:
        return iter(()) if self.finds_own_bounds() else self.widths_from(2 * k + 4)

    def seeds(self, session: Session, rows: Ints, width: int) -> list[str]:
        found = []
        for block, points, lengths in self._blocks(rows):
            nearest = _Floors(self._floors(points, lengths, self._reduce), len(self._cloud.rows)).low(width)
            found.append((np.repeat(rows[block], nearest.shape[1]), nearest.ravel()))
        return self._pair_all(session, found)

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        with np.errstate(over="ignore"):
            limits = self._embedding.squared(bounds * (1 + 1e-6)) / self._cloud.unit**2
        found = []
        for block, points, lengths in self._blocks(rows):
            queries, examples = self._near(points, lengths, limits[block])
            found.append((rows[block][queries], examples))
        return self._pair_all(session, found)

    def mean_floor_levels(self) -> list[int]:
        return [0]

    def mean_floors(self, session: Session, rows: Ints, level: int) -> Floats:
        cloud, means = self._cloud, []
        for _, points, lengths in self._blocks(rows):
            floors = self._floors(points, lengths, False)[:, : len(cloud.rows)] + (lengths * (1 - cloud.slack))[:, None]
            means.append(self._embedding.distances(floors.clip(0) * cloud.unit**2).mean(axis=1))
        return np.concatenate(means)

    def _pair_all(self, session: Session, found: list[tuple[Ints, Ints]]) -> list[str]:
        queries, examples = map(np.concatenate, zip(*found, strict=True))
        return self.pair(session, queries, self._cloud.rows[examples])

    def _blocks(self, rows: Ints) -> Iterator[tuple[slice, Floats, Floats]]:
        points, lengths = self._cloud.place(self.plan.coordinates, rows, False)
        for first in range(0, len(rows), self._block):
            block = slice(first, first + self._block)
            yield block, points[block], lengths[block]

    def _factor(self, reduce: bool) -> Floats:
        return self._cloud.reduced_factor if reduce else self._cloud.full_factor

    def _floors(self, points: Floats, lengths: Floats, reduce: bool) -> Floats:
        """Each pair's squared distance, or less, but for the query's own squared length."""
        points = self._cloud.reduced(points, lengths) if reduce else points
        return np.column_stack([-2 * points, np.ones(len(points), np.float32)]) @ self._factor(reduce).T

    def _near(self, points: Floats, lengths: Floats, limits: Floats) -> tuple[Ints, Ints]:
        cloud, reduce = self._cloud, self._reduce
        floors = _Floors(self._floors(points, lengths, reduce), len(cloud.rows))
        k = (self.plan.request.k or 0) + self.plan.leaves_self_out
        tighten = self.finds_own_bounds() and self.plan.request.k is not None and k <= len(cloud.rows)
        if tighten:
            seeds = floors.low(4 * k if reduce else k)
            owners = np.repeat(np.arange(len(points)), seeds.shape[1])
            ceilings = self._exactly(points, lengths, owners, seeds.ravel())[1].reshape(seeds.shape)
            limits = np.minimum(limits, np.partition(ceilings, k - 1, axis=1)[:, k - 1])
        queries, examples = floors.at_most(limits - lengths * (1 - cloud.slack) + 1e-30)
        if not reduce:
            return queries, examples
        if len(queries) > _WORTH_REFINING * len(points) * len(cloud.rows) + 8 * k * len(points):
            self._reduce = False
            return self._near(points, lengths, limits)
        lows, highs = self._exactly(points, lengths, queries, examples)
        if tighten:
            limits = np.minimum(limits, _kth_of_each(queries, highs, len(points), k))
        return queries[lows <= limits[queries]], examples[lows <= limits[queries]]

    def _exactly(self, points: Floats, lengths: Floats, queries: Ints, examples: Ints) -> tuple[Floats, Floats]:
        """Limits on some pairs' squared distances in the full space."""
        cloud, products = self._cloud, np.empty(len(queries))
        step = max(1, (1 << 17) // points.shape[1])
        for first in range(0, len(queries), step):
            pairs = slice(first, first + step)
            products[pairs] = np.vecdot(points.take(queries[pairs], axis=0), cloud.points.take(examples[pairs], axis=0))
        both = lengths[queries] + cloud.lengths[examples]
        # A point that had to be moved in from beyond the range of a float is nearer than it should be.
        highs = np.where(both < _LARGEST**2 / 2, both * (1 + cloud.slack) - 2 * products + 1e-30, np.inf)
        return both * (1 - cloud.slack) - 2 * products - 1e-30, highs


class _Floors:
    """A row for each query. The least of each group of columns is taken first, so the rest is seldom read."""

    def __init__(self, floors: Floats, count: int) -> None:
        self._count = count
        self._grouped = floors.reshape(len(floors), _GROUP, -1)
        self._least = self._grouped.min(axis=1)

    def low(self, count: int) -> Ints:
        """For each query, `count` examples with low floors, though not always the lowest."""
        queries, groups = self._least.shape
        if 4 * count > groups:
            count = min(count, self._count)
            return np.argpartition(self._grouped.reshape(queries, -1)[:, : self._count], count - 1, axis=1)[:, :count]
        best = np.argpartition(self._least, count - 1, axis=1)[:, :count]
        columns: Ints = self._grouped[np.arange(queries)[:, None], :, best].argmin(axis=2) * groups + best
        return columns

    def at_most(self, limits: Floats) -> tuple[Ints, Ints]:
        rounded_up = np.nextafter(limits.clip(max=_FAR_AWAY / 2).astype(np.float32), np.float32(np.inf))
        queries, groups = np.nonzero(self._least <= rounded_up[:, None])
        pairs, members = np.nonzero(self._grouped[queries, :, groups] <= rounded_up[queries, None])
        return queries[pairs], members * self._least.shape[1] + groups[pairs]


def _kth_of_each(owners: Ints, values: Floats, count: int, k: int) -> Floats:
    """The k-th smallest value of each of `count` owners, or infinity where it has fewer."""
    ordered = np.append(values[np.lexsort((values, owners))], np.inf)
    sizes = np.bincount(owners, minlength=count)
    return ordered[np.where(sizes >= k, np.cumsum(sizes) - sizes + k - 1, -1)]

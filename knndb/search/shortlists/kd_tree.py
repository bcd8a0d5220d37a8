"""The shortlist for a few numbers without gaps, where the distance is a plain norm: SciPy's k-d tree."""

import time
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.spatial import KDTree

from knndb.common.arrays import Floats, Ints, side_by_side, spread_sample
from knndb.distances.measure import Measure
from knndb.index.points import coordinates_of
from knndb.search.plan import Plan
from knndb.search.shortlists.base import Shortlist
from knndb.search.shortlists.eligible import eligible_rows
from knndb.storage.session import Session

_LEAF_SIZE = 24
_SPARE_NEIGHBOURS = 2  # beyond k, to see whether the k-th has ties
_WIDENING = 4
_TIMED_QUERIES = 32
_PAIRS_AT_ONCE = 1 << 21
# Squares of larger coordinates could overflow, and those of smaller differences vanish.
_LARGEST, _SMALLEST = 1e100, 1e-100
_ROUNDING = 1e-13


class _Space:
    """The examples, with each column stretched so that a plain norm orders them as the measure does."""

    def __init__(self, measure: Measure, columns: Mapping[str, Floats], rows: Ints) -> None:
        self._stretches = {name: measure.stretch(local) for local in measure.terms for name in measure.columns(local)}
        sample = rows[spread_sample(len(rows), 1001)]
        self._centres = {name: np.median(columns[name][sample]) for name in self._stretches}
        self.norm = np.inf if measure.form == "largest" else measure.power
        # Near examples lie together in memory, which makes a search half as fast again.
        points = self.place(columns)[rows]
        self.is_usable = _is_moderate(points)
        if self.is_usable:
            order = _near_ones_together(points)
            self.rows, self.tree = rows[order], KDTree(points[order], _LEAF_SIZE, balanced_tree=False)

    def place(self, columns: Mapping[str, Floats]) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return side_by_side([(columns[name] - self._centres[name]) * by for name, by in self._stretches.items()])


class KdTreeShortlist(Shortlist):
    """For the k nearest, with no filter."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        training, measure = plan.training, plan.measure
        self._space = training.remember(
            ("k-d tree", measure, plan.labelled_only, plan.most_copies),
            lambda: _Space(measure, coordinates_of(training, measure), eligible_rows(plan)),
        )
        self._queries = self._space.place(plan.coordinates)
        self.is_usable = self._space.is_usable and _is_moderate(self._queries)

    @property
    def largest_batch(self) -> int:
        return 25_000

    def arranged(self, rows: Ints) -> Ints:
        return rows[_near_ones_together(self._queries[rows])]

    def takes_less_than(self, seconds: float) -> bool:
        """How much a k-d tree prunes depends on the data, and it keeps no count, so a few queries are timed."""
        count, request = len(self._queries), self.plan.request
        if count < 4 * _TIMED_QUERIES or request.k is None:
            return True
        started = time.thread_time()
        self._space.tree.query(self._queries[spread_sample(count, _TIMED_QUERIES)], request.k, p=self._space.norm)
        return (time.thread_time() - started) * count / _TIMED_QUERIES < seconds

    def finds_own_bounds(self) -> bool:
        return True

    def seed_widths(self, k: int) -> Iterator[int]:
        return iter(())

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        assert self.plan.request.k is not None
        k = self.plan.with_self(self.plan.request.k)
        queries, examples = map(np.concatenate, zip(*self._pairs(rows, k, k + _SPARE_NEIGHBOURS), strict=True))
        return self.pair(session, queries, self._space.rows[examples])

    def _pairs(self, rows: Ints, k: int, width: int) -> Iterator[tuple[Ints, Ints]]:
        """Each query's k nearest and their ties. One whose ties may go on past `width` is asked again for more."""
        space = self._space
        width = min(width, len(space.rows))
        for part in np.array_split(rows, len(rows) * width // _PAIRS_AT_ONCE + 1):
            points = self._queries[part]
            distances, examples = space.tree.query(points, range(1, width + 1), p=space.norm)
            rounding = _ROUNDING * np.abs(points).sum(axis=1) + _SMALLEST
            limits = distances[:, min(k, width) - 1] * (1 + 1e-6) + rounding
            is_near = distances <= limits[:, None]
            goes_on = is_near[:, -1] & (width < len(space.rows))
            is_near[goes_on] = False
            yield np.repeat(part, is_near.sum(axis=1)), examples[is_near]
            if goes_on.any():
                yield from self._pairs(part[goes_on], k, width * _WIDENING)


def _is_moderate(points: Floats) -> bool:
    return bool(np.abs(points).max() < _LARGEST)


def _near_ones_together(points: Floats) -> Ints:
    order: Ints = KDTree(points, 2 * _LEAF_SIZE, balanced_tree=False, compact_nodes=False).indices
    return order

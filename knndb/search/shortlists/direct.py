"""The shortlist for a few queries at a time: NumPy goes through all the examples, so that SQL sees only a handful."""

from collections.abc import Iterator

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.search.plan import Plan
from knndb.search.shortlists.base import Shortlist
from knndb.search.shortlists.eligible import eligible_rows
from knndb.search.shortlists.estimates import Estimates
from knndb.storage.session import Session

# A distance that NumPy works out another way than SQL, as round a cycle, may be off by this share of its weight.
_ROUNDING = 1e-11


class DirectShortlist(Shortlist):
    """For the k nearest, with no filter, under a measure that `Estimates` can work out."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._estimates, self._rows = Estimates(plan), eligible_rows(plan)

    def finds_own_bounds(self) -> bool:
        return True

    def seed_widths(self, k: int) -> Iterator[int]:
        return iter(())

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        nearest = [self._nearest(row) for row in rows]
        return self.pair(session, np.repeat(rows, list(map(len, nearest))), np.concatenate(nearest))

    def _nearest(self, query: int) -> Ints:
        plan = self.plan
        assert plan.request.k is not None
        totals = self._estimates.to_every_example(query)[self._rows]
        place = min(plan.with_self(plan.request.k), len(totals)) - 1
        kth = np.partition(totals, place)[place]
        limit = kth * (1 + 1e-6) ** plan.measure.power + _ROUNDING * plan.measure.all_weight
        return self._rows[np.flatnonzero(totals <= limit)]

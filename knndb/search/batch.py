"""The steps of a search for one batch of queries: a bound, a shortlist, then distances and ranks."""

import numpy as np
import pyarrow as pa

from knndb.common import limits
from knndb.common.arrays import Floats, Ints
from knndb.search.shortlists.base import Shortlist, by_query
from knndb.storage.session import Session

# Up to this many pairs are quicker to rank outright than to take a bound from first.
_FEW_PAIRS = 100_000


class QueryBatch:
    def __init__(self, session: Session, shortlist: Shortlist, rows: Ints) -> None:
        self._session, self._shortlist, self._rows = session, shortlist, rows
        self._plan = shortlist.plan
        for name, relation in self._plan.relations.items():
            session.put(name, relation)

    def ask(self, rows: Ints, bounds: Floats) -> None:
        self._session.put("queries", self._plan.queries(rows, bounds))

    def bounds(self) -> Floats:
        """For each query, a distance that no neighbour exceeds; infinity where the seeds gave none."""
        request, rows = self._plan.request, self._rows
        radii = np.inf if request.radius is None else request.radius
        bounds = np.broadcast_to(radii, len(self._plan.query_cells))[rows].astype(float)
        pending = np.arange(len(rows))
        for width in self._shortlist.seed_widths(request.k) if request.k else ():
            self.ask(rows[pending], bounds[pending])
            pairings = self._shortlist.seeds(self._session, rows[pending], width)
            kth = self._kth(rows[pending], pairings)
            bounds[pending] = np.minimum(bounds[pending], kth)
            pending = np.flatnonzero(np.isinf(bounds))
            if not len(pending):
                break
        return bounds

    def neighbours(self) -> list[pa.Table]:
        rows, bounds, shortlist = self._rows, self.bounds(), self._shortlist
        is_bounded = np.isfinite(bounds) | shortlist.finds_own_bounds()
        found = []
        if is_bounded.any():
            self.ask(rows[is_bounded], bounds[is_bounded])
            pairings = shortlist.within(self._session, rows[is_bounded], bounds[is_bounded])
            found.append(self._ranked(pairings, are_trimmed=shortlist.finds_own_bounds()))
        unbounded, step = rows[~is_bounded], shortlist.largest_scan
        for first in range(0, len(unbounded), step):
            found.append(self._scanned(unbounded[first : first + step]))
        return found

    def mean_distances(self) -> Floats:
        self.ask(self._rows, np.zeros(len(self._rows)))
        pairings = self._shortlist.everything(self._session, self._rows)
        found = self._session.fetch("search/mean_distance", plan=self._plan, pairings=pairings)
        return by_query(found, "mean", self._rows, np.inf)

    def mean_floors(self, level: int) -> Floats:
        self.ask(self._rows, np.zeros(len(self._rows)))
        return self._shortlist.mean_floors(self._session, self._rows, level)

    def _scanned(self, rows: Ints) -> pa.Table:
        self.ask(rows, np.full(len(rows), np.inf))
        pairings = self._shortlist.everything(self._session, rows)
        if len(rows) * self._plan.training.size > _FEW_PAIRS:
            self.ask(rows, self._kth(rows, pairings))
        return self._ranked(pairings)

    def _kth(self, rows: Ints, pairings: list[str]) -> Floats:
        found = self._session.fetch("search/bound", plan=self._plan, pairings=pairings, k=self._plan.request.k)
        return by_query(found, "bound", rows, np.inf)

    def _ranked(self, pairings: list[str], are_trimmed: bool = False) -> pa.Table:
        """Pairings that `are_trimmed` hold little but the neighbours."""
        request = self._plan.request
        holes = {"k": request.k, "most": request.most, "limit": limits.NEIGHBOURS_PER_RUN + 1}
        trims = request.k is not None and (self._plan.has_many_ties or not are_trimmed)
        return self._session.fetch("search/neighbours", plan=self._plan, pairings=pairings, trims=trims, **holes)

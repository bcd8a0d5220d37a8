"""Shortlists: ways to leave out pairs that cannot be neighbours. SQL works out the distances of the rest."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints
from knndb.index.tree import FAN_OUT, Tree
from knndb.search.bulk import Bulk
from knndb.search.plan import Plan
from knndb.storage.session import Session

_PAIRS_IN_MEMORY = 4_000_000
_SEED_WIDTH = 56
_WIDENING = 8
# Each level of boxes costs as much to plan as this many comparisons do to run.
_LEVEL_OVERHEAD = 100_000


class Shortlist:
    """Leaves nothing out. Each method that returns sources has put what sql/search/pairs.sql reads for them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._bulk = Bulk(plan) if plan.bulk else None

    @property
    def largest_batch(self) -> int:
        return self.largest_scan

    @property
    def largest_scan(self) -> int:
        return max(1, (_PAIRS_IN_MEMORY if self._bulk else 50 * _PAIRS_IN_MEMORY) // self.plan.training.size)

    def arranged(self, rows: Ints) -> Ints:
        """The queries in an order that makes batches cheap."""
        return rows

    def seed_widths(self, k: int) -> Iterator[int]:
        """How many examples near a query to try, in turn, until k of them pass the filters."""
        return iter(())

    def seeds(self, session: Session, rows: Ints, width: int) -> list[str]:
        raise NotImplementedError

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        return self.everything(session, rows)

    def finds_own_bounds(self) -> bool:
        return False

    def mean_floor_levels(self) -> list[int]:
        """The levels that `mean_floors` takes, from the cheapest and loosest on."""
        return []

    def mean_floors(self, session: Session, rows: Ints, level: int) -> Floats:
        """For each query, no more than its mean distance to all the examples."""
        raise NotImplementedError

    def everything(self, session: Session, rows: Ints) -> list[str]:
        if self._bulk is None:
            return ["all"]
        size = self.plan.training.size
        return self.pair(session, np.repeat(rows, size), np.tile(np.arange(size), len(rows)))

    def pair(self, session: Session, query_rows: Ints, example_rows: Ints) -> list[str]:
        pairs = {"query": query_rows.astype(np.int32), "example": self.plan.training.examples.keys[example_rows]}
        session.put(
            "paired", pa.table(pairs | (self._bulk.sums(session, query_rows, example_rows) if self._bulk else {}))
        )
        return ["pairs"]

    def widths_from(self, first: int) -> Iterator[int]:
        yield first
        while (first := first * _WIDENING) <= self.plan.training.size // _WIDENING:
            yield first


class TreeShortlist(Shortlist):
    """Takes a bound from the leaves around a query, then keeps the boxes that come within it. All in SQL."""

    def __init__(self, plan: Plan, tree: Tree) -> None:
        super().__init__(plan)
        self.tree = tree
        self.batch = 25_000
        layout, count = plan.index.layout, len(plan.query_cells)
        cells = {f"a{slot}": values for slot, values in enumerate(plan.query_cells.T)}
        self._homes = tree.descend(layout.space(cells | plan.coordinates, count))

    @property
    def largest_batch(self) -> int:
        return self.batch

    def arranged(self, rows: Ints) -> Ints:
        return rows[np.argsort(self.tree.start[self._homes[rows]], kind="stable")]

    def seed_widths(self, k: int) -> Iterator[int]:
        return self.widths_from(max(_SEED_WIDTH, 3 * k))

    def seeds(self, session: Session, rows: Ints, width: int) -> list[str]:
        positions, leaves = self.tree.around(self._homes[rows], width)
        session.put("reached", pa.table({"query": rows[positions].astype(np.int32), "leaf": leaves}))
        return self._with_shared_values(session)

    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        session.put("boxes", self.plan.index.boxes)
        session.keep("reached", "search/reach", plan=self.plan, top=self._top_level(len(rows)))
        return self._with_shared_values(session)

    def _top_level(self, queries: int) -> int:
        """A few queries are quicker to compare with all of a low level's boxes than to walk down to it."""
        sizes = [len(level) for level in self.tree.levels]
        cheap = (level for level, size in enumerate(sizes) if queries * (size - 2 * FAN_OUT) <= _LEVEL_OVERHEAD)
        return next(cheap, len(sizes) - 1)

    def _with_shared_values(self, session: Session) -> list[str]:
        if not self.plan.rare:
            return ["leaves"]
        session.keep("paired", "search/shared", plan=self.plan)
        return ["leaves", "pairs"]

    def mean_floor_levels(self) -> list[int]:
        if self.plan.rare:  # the floors would take every rare value for a mismatch
            return []
        return [level for level, nodes in enumerate(self.tree.levels) if len(nodes) > 4 * FAN_OUT or not level][::-1]

    def mean_floors(self, session: Session, rows: Ints, level: int) -> Floats:
        session.put("boxes", self.plan.index.boxes)
        found = session.fetch("search/mean_distance", plan=self.plan, level=level, examples=self.plan.training.size)
        return by_query(found, "mean", rows, 0)


def by_query(table: pa.Table, column: str, rows: Ints, default: float) -> Floats:
    """A column of per-query results, in the order of `rows`."""
    values, order = np.full(len(rows), float(default)), np.argsort(rows)
    values[order[np.searchsorted(rows[order], table["query"].to_numpy())]] = table[column].fill_null(default).to_numpy()
    return values

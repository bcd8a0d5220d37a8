"""The shortlist for few dimensions: a walk down the index's tree of boxes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints
from knndb.index.tree import FAN_OUT, Tree
from knndb.search.plan import Plan
from knndb.search.shortlists.base import Shortlist, by_query
from knndb.storage.session import Session

_SEED_WIDTH = 56
# Each level of boxes costs as much to plan as this many comparisons do to run.
_LEVEL_OVERHEAD = 100_000
_MOST_BOXES_IN_MEMORY = 250_000


class TreeShortlist(Shortlist):
    """Takes a bound from the leaves around a query, then keeps the boxes that come within it. All in SQL."""

    def __init__(self, plan: Plan, tree: Tree) -> None:
        super().__init__(plan)
        self.tree = tree
        self.batch = 25_000
        layout, count = plan.index.layout, len(plan.query_cells)
        cells = {f"a{slot}": values for slot, values in enumerate(plan.query_cells.T)}
        self._homes = tree.descend(layout.space({**cells, **plan.coordinates}, count))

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
        crowded = [level for level, nodes in enumerate(self.tree.levels) if len(nodes) > _MOST_BOXES_IN_MEMORY]
        session.keep("reached", "search/reach", plan=self.plan, top=self._top_level(len(rows)), crowded=crowded)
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
        levels = [level for level, nodes in enumerate(self.tree.levels) if level == 0 or len(nodes) > 4 * FAN_OUT]
        return levels[::-1]

    def mean_floors(self, session: Session, rows: Ints, level: int) -> Floats:
        session.put("boxes", self.plan.index.boxes)
        found = session.fetch("search/mean_floor", plan=self.plan, level=level, examples=self.plan.training.size)
        return by_query(found, "mean", rows, 0)

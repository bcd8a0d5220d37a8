"""What a search asks of a shortlist."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, nullable
from knndb.search.lists import ListTerm
from knndb.search.plan import Plan
from knndb.search.wide import WideTerms
from knndb.storage.session import Session

_PAIRS_IN_MEMORY = 4_000_000
_WIDENING = 8
_FEW_QUERIES = 64


class Shortlist(ABC):
    """Each method that returns pairings has put what sql/search/pairs.sql reads for them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._wide = WideTerms(plan) if plan.wide else None
        self._lists = [ListTerm(plan, local) for local in plan.measure.with_lists]
        self._needs_pairs = bool(self._wide or self._lists)

    @property
    def largest_batch(self) -> int:
        return self.largest_scan

    @property
    def largest_scan(self) -> int:
        pairs = _PAIRS_IN_MEMORY if self._needs_pairs else 50 * _PAIRS_IN_MEMORY
        return max(1, pairs // self.plan.training.size)

    def threads(self, count: int) -> AbstractContextManager[Any]:
        """For the length of a block, let its own work on each batch use so many threads."""
        return nullcontext()

    def arranged(self, rows: Ints) -> Ints:
        """The queries in an order that makes batches cheap."""
        return rows

    @abstractmethod
    def seed_widths(self, k: int) -> Iterator[int]:
        """How many examples near a query to try, in turn, until k of them pass the filters."""

    def seeds(self, session: Session, rows: Ints, width: int) -> list[str]:
        """The pairings of each query with at least `width` examples that are likely to be near it."""
        return self.everything(session, rows)

    @abstractmethod
    def within(self, session: Session, rows: Ints, bounds: Floats) -> list[str]:
        """The pairings that hold every example within each query's bound."""

    def finds_own_bounds(self) -> bool:
        return False

    def takes_less_than(self, seconds: float) -> bool:
        """For all the queries, as far as it can tell."""
        return True

    def hands_over_few(self, queries: int) -> bool:
        """Whether SQL will see so few rows that the order of its joins cannot matter."""
        return queries <= _FEW_QUERIES and self.finds_own_bounds() and self.plan.index.is_in_order_of_examples

    def mean_floor_levels(self) -> list[int]:
        """The levels that `mean_floors` takes, from the cheapest and loosest on."""
        return []

    def mean_floors(self, session: Session, rows: Ints, level: int) -> Floats:
        """For each query, no more than its mean distance to all the examples."""
        return np.zeros(len(rows))

    def everything(self, session: Session, rows: Ints) -> list[str]:
        if not self._needs_pairs:
            if self.plan.index.is_in_order_of_examples:  # `pair` may have put only some
                session.put("points", self.plan.index.points)
            return ["all"]
        size = self.plan.training.size
        return self.pair(session, np.repeat(rows, size), np.tile(np.arange(size), len(rows)))

    def pair(self, session: Session, query_rows: Ints, example_rows: Ints) -> list[str]:
        pairs: dict[str, Ints | Floats | pa.Array] = {
            "query": query_rows.astype(np.int32),
            "example": self.plan.training.examples.keys[example_rows],
        }
        if self._wide:
            pairs.update(self._wide.totals(session, query_rows, example_rows))
        for term in self._lists:
            pairs[term.column] = nullable(term.distances(session, query_rows, example_rows))
        session.put("paired", pa.table(pairs))
        if self.plan.index.is_in_order_of_examples:
            session.put("points", self._only(example_rows))
        return ["pairs"]

    def _only(self, example_rows: Ints) -> pa.Table:
        """The points that SQL needs to look at, or all of them if that is most."""
        points = self.plan.index.points
        is_needed = np.zeros(len(points), bool)
        is_needed[example_rows] = True
        rows = np.flatnonzero(is_needed)
        return points.take(rows) if 2 * len(rows) < len(points) else points

    def widths_from(self, first: int) -> Iterator[int]:
        yield first
        width = first * _WIDENING
        while width <= self.plan.training.size // _WIDENING:
            yield width
            width *= _WIDENING


def by_query(table: pa.Table, column: str, rows: Ints, default: float) -> Floats:
    """A column of per-query results, in the order of `rows`."""
    order = np.argsort(rows)
    positions = order[np.searchsorted(rows[order], table["query"].to_numpy())]
    values = np.full(len(rows), float(default))
    values[positions] = table[column].fill_null(default).to_numpy()
    return values

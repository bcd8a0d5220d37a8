"""Hands the many like attributes of wide data to SQL as attribute-value rows, a few pairs at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, nullable
from knndb.index.points import coordinates_of
from knndb.search.plan import Plan
from knndb.storage.session import Session

_CELLS_AT_ONCE = 1 << 20
_ROWS_TO_TRANSPOSE = 1024


class Bulk:
    def __init__(self, plan: Plan) -> None:
        self._measure, training, members = plan.measure, plan.training, plan.bulk
        names = [plan.measure.columns(local)[0] for local in members]
        self._queries = _side_by_side(plan.coordinates, names)
        self._examples = training.remember(
            ("bulk", plan.measure), lambda: _side_by_side(coordinates_of(training, plan.measure), names)
        )
        self._pairs_at_once = max(1, _CELLS_AT_ONCE // len(members))
        self._has_gaps = any(map(plan.has_gaps, members))
        self._context: dict[str, Any] = {
            "kind": members[0].kind,
            "has_gaps": self._has_gaps,
            "gap": None,
            "low": None,
            "high": None,
        }
        self._context["all_weight"] = float(sum(local.weight for local in members))
        self._repeated = {"pair": pa.array(np.repeat(np.arange(self._pairs_at_once, dtype=np.int32), len(members)))}
        for parameter in ("weight", "scale", "gap", "low", "high") if self._has_gaps else ("weight", "scale"):
            values = [getattr(local, parameter) for local in members]
            self._context[parameter] = values[0] if len(set(values)) == 1 else parameter
            if len(set(values)) > 1:
                self._repeated[parameter] = nullable(np.tile(np.array(values, float), self._pairs_at_once))

    def sums(self, session: Session, query_rows: Ints, example_rows: Ints) -> dict[str, Floats]:
        sums: dict[str, Floats] = {"bulk": np.zeros(len(query_rows)), "bulk_weight": np.zeros(len(query_rows))}
        as_arrow = nullable if self._has_gaps else pa.array
        for first in range(0, len(query_rows), self._pairs_at_once):
            chosen = slice(first, first + self._pairs_at_once)
            cells = {
                "query_number": as_arrow(self._queries.take(query_rows[chosen], axis=0).ravel()),
                "example_number": as_arrow(self._examples.take(example_rows[chosen], axis=0).ravel()),
            }
            count = len(cells["query_number"])
            session.put("cells", pa.table(cells | {name: it[:count] for name, it in self._repeated.items()}))
            found = session.fetch("search/bulk", bulk=self._context, measure=self._measure)
            for name, values in sums.items():
                values[first + found["pair"].to_numpy()] = found[name].to_numpy()
        return sums


def _side_by_side(columns: Mapping[str, Floats], names: list[str]) -> Floats:
    count = len(columns[names[0]])
    matrix = np.empty((count, len(names)))
    for first in range(0, count, _ROWS_TO_TRANSPOSE):
        rows = slice(first, first + _ROWS_TO_TRANSPOSE)
        matrix[rows] = np.array([columns[name][rows] for name in names]).T
    return matrix

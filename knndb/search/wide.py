"""Hands the many like attributes of wide data to SQL as attribute-value rows, a few pairs at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, nullable, side_by_side
from knndb.distances.expressions import Parameters, Value
from knndb.index.points import coordinates_of
from knndb.search.plan import Plan
from knndb.storage.session import Session

_CELLS_AT_ONCE = 1 << 20
_QUERY, _EXAMPLE = Value("query_number"), Value("example_number")


class WideTerms:
    def __init__(self, plan: Plan) -> None:
        measure, training = plan.measure, plan.training
        names = [measure.columns(local)[0] for local in plan.wide]
        self._queries = _side_by_side(plan.coordinates, names)
        self._examples = training.remember(
            ("wide", measure), lambda: _side_by_side(coordinates_of(training, measure), names)
        )
        self._pairs_at_once = max(1, _CELLS_AT_ONCE // len(names))
        self._has_gaps = any(map(plan.has_gaps, plan.wide))
        # The columns of `cells` that are the same for every batch of pairs.
        self._repeated = {"pair": pa.array(np.repeat(np.arange(self._pairs_at_once, dtype=np.int32), len(names)))}

        parameters = self._parameters(plan)
        skips = measure.skip and self._has_gaps
        self._holes = {
            "term": plan.sql.term(parameters, _QUERY, _EXAMPLE, has_gaps=self._has_gaps),
            "takes_largest": measure.form == "largest",
            "weight_used": plan.sql.weight_used(parameters, _QUERY, _EXAMPLE) if skips else None,
            "all_weight": float(sum(local.weight for local in plan.wide)),
        }

    def _parameters(self, plan: Plan) -> Parameters:
        """A number that all the attributes share goes into the SQL. Any other becomes a column of its name."""
        fields: dict[str, Any] = {"kind": plan.wide[0].wide_kind}
        for name in ("weight", "scale", "gap", "low", "high") if self._has_gaps else ("weight", "scale"):
            values = [getattr(local, name) for local in plan.wide]
            if len(set(values)) == 1:
                fields[name] = values[0]
            else:
                fields[name] = name
                self._repeated[name] = nullable(np.tile(np.array(values, float), self._pairs_at_once))
        return Parameters(**fields)

    def totals(self, session: Session, query_rows: Ints, example_rows: Ints) -> dict[str, Floats]:
        """The columns wide_total and wide_weight for these pairs."""
        totals: dict[str, Floats] = {name: np.zeros(len(query_rows)) for name in ("wide_total", "wide_weight")}
        for first in range(0, len(query_rows), self._pairs_at_once):
            chosen = slice(first, first + self._pairs_at_once)
            session.put("cells", self._cells(query_rows[chosen], example_rows[chosen]))
            found = session.fetch("search/wide", **self._holes)
            for name, values in totals.items():
                values[first + found["pair"].to_numpy()] = found[name].to_numpy()
        return totals

    def _cells(self, query_rows: Ints, example_rows: Ints) -> pa.Table:
        as_arrow = nullable if self._has_gaps else pa.array
        cells = {
            "query_number": as_arrow(self._queries.take(query_rows, axis=0).ravel()),
            "example_number": as_arrow(self._examples.take(example_rows, axis=0).ravel()),
        }
        for name, column in self._repeated.items():
            cells[name] = column[: len(cells["query_number"])]
        return pa.table(cells)


def _side_by_side(columns: Mapping[str, Floats], names: list[str]) -> Floats:
    return side_by_side([columns[name] for name in names])

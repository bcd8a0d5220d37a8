"""Works the terms of chosen pairs out in NumPy, so that few pairs need their lists sent to SQL."""

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.distances.local.base import LocalDistance
from knndb.index.points import placed_examples
from knndb.search.plan import Plan

_CELLS_AT_ONCE = 1 << 16


class Estimates:
    """Of the terms that need no comparer. None of them may be skipped."""

    def __init__(self, plan: Plan) -> None:
        training, measure = plan.training, plan.measure
        self._plan = plan
        self._locals = [local for local in measure.terms if local not in plan.pairwise]
        self._queries = [measure.placed(local, plan.coordinates) for local in self._locals]
        self._examples = training.remember(
            ("placed", measure), lambda: [placed_examples(training, measure, local) for local in self._locals]
        )

    def totals(self, query_rows: Ints, example_rows: Ints) -> Floats:
        measure, totals = self._plan.measure, np.zeros(len(query_rows))
        for local, queries, examples in zip(self._locals, self._queries, self._examples, strict=True):
            distances, step = np.empty(len(totals)), _CELLS_AT_ONCE // queries.shape[1] + 1
            for first in range(0, len(totals), step):
                pairs = slice(first, first + step)
                distances[pairs] = local.between(
                    queries.take(query_rows[pairs], 0), examples.take(example_rows[pairs], 0)
                )
            if self._plan.has_gaps(local):
                distances = np.where(np.isnan(distances), _gaps(local, queries[query_rows, 0]), distances)
            with np.errstate(over="ignore"):
                terms = local.weight * distances.clip(0) ** measure.power
            totals = np.maximum(totals, terms) if measure.form == "largest" else totals + terms
        return totals


def _gaps(local: LocalDistance, query_numbers: Floats) -> Floats | float:
    """As the macro `missing` of sql/distance.sql gives them."""
    if local.low is None or local.high is None:
        return local.gap or 0.0
    far_end = np.maximum(query_numbers - local.low, local.high - query_numbers)
    gaps: Floats = np.fmax(local.gap or 0.0, far_end / local.scale)
    return gaps

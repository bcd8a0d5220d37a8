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
        totals = np.zeros(len(query_rows))
        for local, queries, examples in zip(self._locals, self._queries, self._examples, strict=True):
            step = _CELLS_AT_ONCE // queries.shape[1] + 1
            for first in range(0, len(totals), step):
                pairs = slice(first, first + step)
                self._add(
                    totals[pairs], local, queries.take(query_rows[pairs], 0), examples.take(example_rows[pairs], 0)
                )
        return totals

    def to_every_example(self, query: int) -> Floats:
        totals = np.zeros(self._plan.training.size)
        for local, queries, examples in zip(self._locals, self._queries, self._examples, strict=True):
            self._add(totals, local, queries[query : query + 1], examples)
        return totals

    def _add(self, totals: Floats, local: LocalDistance, queries: Floats, examples: Floats) -> None:
        measure = self._plan.measure
        with np.errstate(over="ignore", invalid="ignore"):
            terms = local.between(queries, examples)
            if self._plan.has_gaps(local):
                np.copyto(terms, _gaps(local, queries[:, 0]), where=np.isnan(terms))
            if measure.power != 1:
                terms = np.abs(terms) ** measure.power
            if local.weight != 1:
                terms *= local.weight
            combine = np.maximum if measure.form == "largest" else np.add
            combine(totals, terms, out=totals)


def _gaps(local: LocalDistance, query_numbers: Floats) -> Floats | float:
    """As the macro `missing` of sql/distance.sql gives them."""
    if local.low is None or local.high is None:
        return local.gap or 0.0
    far_end = np.maximum(query_numbers - local.low, local.high - query_numbers)
    gaps: Floats = np.fmax(local.gap or 0.0, far_end / local.scale)
    return gaps

"""The two shortlists that hold all the examples in memory: which searches they suit, and when they pay."""

from typing import Literal

from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.index.layout import wide_locals
from knndb.search.costs import Costs
from knndb.search.engine import Engine
from knndb.search.plan import Plan, has_gaps
from knndb.search.planning import plan_in_memory
from knndb.search.queries import Queries, Request
from knndb.search.shortlists.base import Shortlist

Way = Literal["k-d tree", "direct"]

_MOST_COLUMNS_IN_A_KD_TREE = 32
# A time on the clock is held against a rough cost, which leaves out that SQL then has more to do.
_LEEWAY = 4


def worth_preparing(
    engine: Engine, costs: Costs, queries: Queries, request: Request, otherwise: float, without_pruning: float
) -> Shortlist | None:
    """What is prepared is reused, so it pays once the searches so far would together have saved what it costs."""
    training, measure = costs.training, costs.measure
    ways: list[tuple[Way, float, float]] = []
    if costs.columns <= _MOST_COLUMNS_IN_A_KD_TREE and suits_kd_tree(training, measure, queries, request):
        ways.append(("k-d tree", costs.kd_tree_at_best, costs.preparing_kd_tree))
    if suits_direct(training, measure, queries, request):
        ways.append(("direct", costs.direct, costs.preparing_direct))
    for way, searching, preparing in ways:
        if searching >= otherwise:
            continue
        training.forgone_seconds[way, hash(measure)] += otherwise - searching
        if training.forgone_seconds[way, hash(measure)] > preparing:
            shortlist = prepared(way, plan_in_memory(engine, training, measure, queries, request))
            return shortlist if shortlist and shortlist.takes_less_than(_LEEWAY * without_pruning) else None
    return None


def prepared(way: Way, plan: Plan) -> Shortlist | None:
    """None for numbers too large for the k-d tree."""
    if way == "direct":
        from knndb.search.shortlists.direct import DirectShortlist

        return DirectShortlist(plan)
    from knndb.search.shortlists.kd_tree import KdTreeShortlist  # SciPy is slow to import

    shortlist = KdTreeShortlist(plan)
    return shortlist if shortlist.is_usable else None


def suits_direct(training: Training, measure: Measure, queries: Queries, request: Request) -> bool:
    is_plain_request = request.k is not None and not (request.is_filtered or request.scan)
    is_plain_measure = not (measure.pairwise or measure.with_lists or measure.form == "cosine")
    skips = measure.skip and _has_gaps(training, measure, queries)
    return is_plain_request and is_plain_measure and not skips and not wide_locals(measure, training)


def suits_kd_tree(training: Training, measure: Measure, queries: Queries, request: Request) -> bool:
    if not measure.is_a_norm or _has_gaps(training, measure, queries):
        return False
    return suits_direct(training, measure, queries, request)


def _has_gaps(training: Training, measure: Measure, queries: Queries) -> bool:
    return any(has_gaps(training, queries.cells, local) for local in measure.active)

"""Chooses the index and the shortlist that should answer a search soonest. Every choice gives one result."""

import dataclasses
import functools
import math
from collections.abc import Hashable

import numpy as np

from knndb.common.arrays import spread_sample
from knndb.common.errors import KnnError
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.index import points
from knndb.index.index import Index
from knndb.index.layout import WIDE, wide_locals
from knndb.index.stored import stored_index
from knndb.search.batch import QueryBatch
from knndb.search.condition import Condition
from knndb.search.costs import PLANNING, Costs
from knndb.search.engine import Engine
from knndb.search.plan import Plan, has_gaps
from knndb.search.queries import Queries, Request
from knndb.search.shortlists.base import Shortlist
from knndb.search.shortlists.scan import ScanShortlist
from knndb.search.shortlists.tree import TreeShortlist
from knndb.storage.prepared import FEW_ROWS
from knndb.storage.session import Relation

_DISTORTION_WORTH_A_TREE = 4
_SAMPLED_QUERIES = 48
_LEAVES_IN_MEMORY = 1_000_000
_MOST_COLUMNS_IN_A_KD_TREE = 32
# A time on the clock is held against a rough cost, which leaves out that SQL then has more to do.
_LEEWAY = 4


def choose(
    engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request, may_sample: bool = True
) -> Shortlist:
    """With `may_sample`, a few of the queries are tried in the tree first, to see how well it prunes."""
    if engine.cluster:
        _check_suits_a_cluster(training, measure)
    plan = functools.partial(plan_for, engine, training, measure, queries, request)
    if request.scan:
        return ScanShortlist(plan(with_tree=False))
    if engine.cluster:
        return _tree_shortlist(plan(with_tree=True))

    costs, is_wide = Costs(training, measure, len(queries)), bool(wide_locals(measure, training))
    fits_in_memory = training.size <= training.room
    by_matrix = costs.matrix(engine.store.resources.memory, is_wide) if fits_in_memory else math.inf
    growing = 0 if _stored_index(training, measure) else costs.growing_a_tree
    least_by_tree = growing + costs.tree_at_best + PLANNING
    if fits_in_memory and training.size + len(queries) > FEW_ROWS:
        otherwise = min(costs.scan + PLANNING, least_by_tree)
        prepared = _worth_preparing(engine, costs, queries, request, otherwise, min(costs.scan, by_matrix) + PLANNING)
        if prepared is not None:
            return prepared
    if costs.scan < 2 * PLANNING and not (measure.pairwise or measure.with_lists):
        return ScanShortlist(plan(with_tree=False))
    needs_matrix = is_wide or not measure.suits_a_tree
    may_join = fits_in_memory and not needs_matrix
    if may_join and request.condition is not None and costs.favours_joining(request.condition.matched_slots):
        return ScanShortlist(plan(with_tree=False))
    if needs_matrix or min(by_matrix, costs.scan) < least_by_tree:
        return without_tree(plan(with_tree=False), use_matrix=needs_matrix or by_matrix < costs.scan)

    shortlist = _tree_shortlist(plan(with_tree=True))
    if may_sample and len(queries) > 10 * _SAMPLED_QUERIES:
        kind_of_search = ("reach", measure, request.k, request.where, request.with_value, str(request.radius))
        leaves, examples = training.remember(kind_of_search, lambda: _sampled_reach(engine, shortlist))
        shortlist.batch = int(np.clip(_LEAVES_IN_MEMORY / max(leaves, 1), 16, shortlist.batch))
        if by_matrix < costs.tree(leaves, examples):
            return without_tree(shortlist.plan, use_matrix=True)
    return shortlist


def _check_suits_a_cluster(training: Training, measure: Measure) -> None:
    if wide_locals(measure, training):
        raise KnnError(
            f"Spark cannot search wide data: the shortlist for over {WIDE} numeric attributes needs NumPy. "
            "Leave out --engine spark."
        )
    if measure.with_lists:
        attribute = training.schema.attributes[measure.with_lists[0].slot]
        raise KnnError(
            f"Spark cannot compare {attribute.name!r}, because its type is {attribute.type}. "
            "Give it weight 0, or leave out --engine spark."
        )


def _tree_shortlist(plan: Plan) -> TreeShortlist:
    assert plan.index.tree is not None
    return TreeShortlist(plan, plan.index.tree)


def plan_for(
    engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request, with_tree: bool
) -> Plan:
    condition = request.condition or Condition()
    if request.with_value is not None:
        condition = dataclasses.replace(condition, slots={*condition.slots, request.with_value})
    index = _index(engine, training, measure, condition, with_tree, len(queries))
    return Plan(training, measure, index, queries, request, condition, "spark" if engine.cluster else "duckdb")


def without_tree(plan: Plan, use_matrix: bool) -> Shortlist:
    """`use_matrix` asks for floors under all pairs, from an embedding or from the terms' own comparers."""
    if use_matrix and (plan.pairwise or plan.measure.with_lists):
        from knndb.search.shortlists.pairwise import PairwiseShortlist

        return PairwiseShortlist(plan)
    if use_matrix:
        from knndb.search.shortlists.matrix import MatrixShortlist, embedding_for  # a few queries never need it

        embedding = embedding_for(plan)
        if embedding.dimensions:
            return MatrixShortlist(plan, embedding)
    return ScanShortlist(plan)


def prepared_in_memory(
    engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request, with_kd_tree: bool
) -> Shortlist | None:
    """The k-d tree or the direct shortlist. None for numbers too large for the k-d tree."""
    index = _index_in_memory(engine, training, measure, Condition(), with_tree=False)
    plan = Plan(training, measure, index, queries, request, Condition(), "duckdb")
    if not with_kd_tree:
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


def _worth_preparing(
    engine: Engine, costs: Costs, queries: Queries, request: Request, otherwise: float, without_pruning: float
) -> Shortlist | None:
    """What is prepared is reused, so it pays once the searches so far would together have saved what it costs."""
    training, measure = costs.training, costs.measure
    with_kd_tree = costs.columns <= _MOST_COLUMNS_IN_A_KD_TREE and suits_kd_tree(training, measure, queries, request)
    ways = [(True, costs.kd_tree_at_best, costs.preparing_kd_tree)] if with_kd_tree else []
    if suits_direct(training, measure, queries, request):
        ways.append((False, costs.direct, costs.preparing_direct))
    for is_kd_tree, searching, preparing in ways:
        if searching < otherwise:
            way = (is_kd_tree, hash(measure))
            training.forgone_seconds[way] += otherwise - searching
            if training.forgone_seconds[way] > preparing:
                shortlist = prepared_in_memory(engine, training, measure, queries, request, is_kd_tree)
                return shortlist if shortlist and shortlist.takes_less_than(_LEEWAY * without_pruning) else None
    return None


def _sampled_reach(engine: Engine, shortlist: TreeShortlist) -> tuple[float, float]:
    """How many leaves and examples a query reaches, going by a few of them."""
    rows = spread_sample(len(shortlist.plan.query_cells), _SAMPLED_QUERIES)
    with engine.store.joining_as_written(), engine.session() as session:
        batch = QueryBatch(session, shortlist, rows)
        bounds = batch.bounds()
        batch.ask(rows, bounds)
        shortlist.within(session, rows, bounds)
        reached = session.fetch("search/reached").to_pylist()[0]
    return reached["leaves"] / len(rows), reached["examples"] / len(rows)


def can_use_stored_index(training: Training, measure: Measure) -> bool:
    return measure.suits_a_tree and _stored_index(training, measure) is not None


def _stored_index(training: Training, measure: Measure) -> Index | None:
    stored = stored_index(training)
    return stored if stored is not None and stored.covers(measure) else None


def _index(
    engine: Engine, training: Training, measure: Measure, condition: Condition, with_tree: bool, count: int
) -> Index:
    """The stored index, unless it lacks columns or is cut so unlike this measure that a new one pays."""
    index = _stored_index(training, measure)
    identity: object = "stored"
    is_large_search = with_tree and training.size < min(50 * count, training.room)
    if index is None or (is_large_search and index.distortion(measure) > _DISTORTION_WORTH_A_TREE):
        identity = _identity(measure, condition, with_tree)
        index = _index_in_memory(engine, training, measure, condition, with_tree)
    if engine.cluster is None:
        return index
    cluster, store = engine.cluster, engine.store

    def staged(name: str) -> Relation:
        relation = getattr(index, name)
        if relation is None:
            return None
        rows = functools.partial(store.table, relation) if isinstance(relation, str) else lambda: relation
        return cluster.staged(rows, (training.token, identity, name) if training.token else None)

    return dataclasses.replace(index, points=staged("points"), boxes=staged("boxes"), is_in_order_of_examples=False)


def _index_in_memory(
    engine: Engine, training: Training, measure: Measure, condition: Condition, with_tree: bool
) -> Index:
    def build() -> Index:
        with engine.store.session() as session:
            return points.in_memory(session, training, measure, condition.slots, with_tree)

    return training.remember(_identity(measure, condition, with_tree), build)


def _identity(measure: Measure, condition: Condition, with_tree: bool) -> Hashable:
    return "index", measure, with_tree, *sorted(condition.slots)

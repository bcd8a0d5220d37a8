"""Chooses the shortlist that should answer a search soonest. Every choice gives one result."""

import functools
import math

import numpy as np

from knndb.common.arrays import spread_sample
from knndb.common.errors import KnnError
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.index.layout import WIDE, wide_locals
from knndb.search.batch import QueryBatch
from knndb.search.costs import PLANNING, Costs
from knndb.search.engine import Engine
from knndb.search.in_memory import worth_preparing
from knndb.search.plan import Plan
from knndb.search.planning import plan_for, stored_index_for
from knndb.search.queries import Queries, Request
from knndb.search.shortlists.base import Shortlist
from knndb.search.shortlists.scan import ScanShortlist
from knndb.search.shortlists.tree import TreeShortlist
from knndb.storage.prepared import FEW_ROWS

_SAMPLED_QUERIES = 48
_LEAVES_IN_MEMORY = 1_000_000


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
    growing = 0 if stored_index_for(training, measure) else costs.growing_a_tree
    least_by_tree = growing + costs.tree_at_best + PLANNING
    if fits_in_memory and training.size + len(queries) > FEW_ROWS:
        otherwise = min(costs.scan + PLANNING, least_by_tree)
        without_pruning = min(costs.scan, by_matrix) + PLANNING
        prepared = worth_preparing(engine, costs, queries, request, otherwise, without_pruning)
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

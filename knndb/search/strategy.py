"""Chooses the index and the shortlist that should answer a search soonest. Every choice gives one result."""

import dataclasses
import functools
import math

import numpy as np

from knndb.common.arrays import spread_sample
from knndb.common.errors import KnnError
from knndb.distances.frequent import COMMON_VALUES
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.index import points
from knndb.index.index import Index
from knndb.index.layout import WIDE, wide_locals
from knndb.index.stored import stored_index
from knndb.search.batch import QueryBatch
from knndb.search.condition import Condition, translate
from knndb.search.engine import Engine
from knndb.search.plan import Plan
from knndb.search.queries import Queries, Request
from knndb.search.shortlists.base import Shortlist
from knndb.search.shortlists.scan import ScanShortlist
from knndb.search.shortlists.tree import TreeShortlist
from knndb.storage.session import Relation

# Rough costs in seconds on one core. Only their ratios matter.
_PLANNING = 0.01
_SQL_PAIR, _SQL_COLUMN = 1e-8, 2.2e-9
_MATRIX_PAIR, _MATRIX_DIMENSION, _EMBEDDING_CELL = 5e-10, 2e-11, 1e-8
_PAIRWISE_TERM, _COLUMNS_IN_A_PAIRWISE_TERM = 5e-9, 60
_TREE_EXAMPLE = 1e-6
_LEAST_PAIRS_IN_TREE = 600

_DISTORTION_WORTH_A_TREE = 4
_SAMPLED_QUERIES = 48
_LEAVES_IN_MEMORY = 1_000_000
_LARGEST_EMBEDDING = 250_000_000
_BYTES_PER_EMBEDDED_CELL = 24  # two single-precision copies, in a third of the memory


def choose(
    engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request, may_sample: bool = True
) -> Shortlist:
    """With `may_sample`, a few of the queries are tried in the tree first, to see how well it prunes."""
    is_wide, count, size = bool(wide_locals(measure, training)), len(queries), training.size
    if is_wide and engine.cluster:
        raise KnnError(
            f"Spark cannot search wide data: the shortlist for over {WIDE} numeric attributes needs NumPy. "
            "Leave out --engine spark."
        )
    if measure.with_lists and engine.cluster:
        attribute = training.schema.attributes[measure.with_lists[0].slot]
        raise KnnError(
            f"Spark cannot compare {attribute.name!r}, because its type is {attribute.type}. "
            "Give it weight 0, or leave out --engine spark."
        )

    plan = functools.partial(plan_for, engine, training, measure, queries, request)
    columns = sum(0.2 if local.counts_mismatches else len(measure.columns(local)) for local in measure.terms)
    columns += _COLUMNS_IN_A_PAIRWISE_TERM * len(measure.pairwise)
    per_pair = _SQL_PAIR + columns * _SQL_COLUMN
    scanning = 2 * count * size * per_pair
    if request.scan or (scanning < 2 * _PLANNING and not (engine.cluster or measure.pairwise or measure.with_lists)):
        return ScanShortlist(plan(with_tree=False))
    is_matrix_possible = not engine.cluster and size <= training.room
    by_matrix = _matrix_seconds(engine, training, measure, count, is_wide) if is_matrix_possible else math.inf
    growing = 0 if _stored_index(training, measure) else size * _TREE_EXAMPLE
    least_by_tree = growing + count * min(size, _LEAST_PAIRS_IN_TREE) * per_pair
    needs_matrix = is_wide or not (measure.suits_a_tree or engine.cluster)
    if needs_matrix or (min(by_matrix, scanning) < least_by_tree + _PLANNING and not engine.cluster):
        return without_tree(plan(with_tree=False), use_matrix=needs_matrix or by_matrix < scanning)

    chosen = plan(with_tree=True)
    assert chosen.index.tree is not None
    shortlist = TreeShortlist(chosen, chosen.index.tree)
    if may_sample and count > 10 * _SAMPLED_QUERIES and not engine.cluster:
        kind_of_search = ("reach", measure, request.k, request.where, request.with_value, str(request.radius))
        leaves, pairs = training.remember(kind_of_search, lambda: _sampled_reach(engine, shortlist))
        shortlist.batch = int(np.clip(_LEAVES_IN_MEMORY / max(leaves, 1), 16, shortlist.batch))
        if by_matrix < count * (pairs + 8 * leaves) * per_pair:
            return without_tree(chosen, use_matrix=True)
    return shortlist


def plan_for(
    engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request, with_tree: bool
) -> Plan:
    condition = Condition()
    if request.where is not None:
        condition = translate(request.where, training, queries, bool(engine.cluster))
    if request.with_value is not None:
        condition.slots.add(request.with_value)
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


def _matrix_seconds(engine: Engine, training: Training, measure: Measure, count: int, is_wide: bool) -> float:
    needs_steps = measure.power == 1 and not all(local.counts_mismatches for local in measure.terms)

    def dimensions_of(local: LocalDistance) -> int:
        if local in measure.pairwise:
            return 0
        if local.counts_mismatches:
            values = len(training.schema.attributes[local.slot].words) or COMMON_VALUES
            return min(values, COMMON_VALUES) + 1
        return max(1, local.width) * (8 if needs_steps and not local.reads_lists else 1)

    dimensions = sum(map(dimensions_of, measure.terms))
    largest = min(_LARGEST_EMBEDDING, engine.store.resources.memory // _BYTES_PER_EMBEDDED_CELL)
    # Under other powers the embedding's floors are too far below the distances to be of much use.
    has_useful_floors = measure.pairwise or (measure.form != "largest" and measure.power in (1, 2))
    if not has_useful_floors or dimensions * training.size > largest:
        return 0 if is_wide else math.inf
    per_pass = _MATRIX_PAIR + dimensions * _MATRIX_DIMENSION + len(measure.pairwise) * _PAIRWISE_TERM
    per_pair = per_pass * (2 if needs_steps else 1)
    return training.size * (count * per_pair + dimensions * _EMBEDDING_CELL)


def _sampled_reach(engine: Engine, shortlist: TreeShortlist) -> tuple[float, float]:
    """How many leaves and examples a query reaches, going by a few of them."""
    rows = spread_sample(len(shortlist.plan.query_cells), _SAMPLED_QUERIES)
    with engine.session() as session:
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
        identity = ("index", measure, with_tree, *sorted(condition.slots))
        with engine.store.session() as session:
            index = training.remember(
                identity, lambda: points.in_memory(session, training, measure, condition.slots, with_tree)
            )
    if engine.cluster is None:
        return index
    cluster, store = engine.cluster, engine.store

    def staged(name: str) -> Relation:
        relation = getattr(index, name)
        if relation is None:
            return None
        rows = functools.partial(store.table, relation) if isinstance(relation, str) else lambda: relation
        return cluster.staged(rows, (training.token, identity, name) if training.token else None)

    return dataclasses.replace(index, points=staged("points"), boxes=staged("boxes"))

"""Finds or builds the index that a search runs on, and makes its plan."""

import dataclasses
import functools
from collections.abc import Hashable

from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.index import points
from knndb.index.index import Index
from knndb.index.stored import stored_index
from knndb.search.condition import Condition
from knndb.search.engine import Engine
from knndb.search.plan import Plan
from knndb.search.queries import Queries, Request
from knndb.storage.session import Relation

_DISTORTION_WORTH_A_TREE = 4


def plan_for(
    engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request, with_tree: bool
) -> Plan:
    condition = request.condition or Condition()
    if request.with_value is not None:
        condition = dataclasses.replace(condition, slots={*condition.slots, request.with_value})
    index = _index(engine, training, measure, condition, with_tree, len(queries))
    return Plan(training, measure, index, queries, request, condition, "spark" if engine.cluster else "duckdb")


def plan_in_memory(engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request) -> Plan:
    """With no tree and no condition."""
    index = _index_in_memory(engine, training, measure, Condition(), with_tree=False)
    return Plan(training, measure, index, queries, request, Condition(), "duckdb")


def can_use_stored_index(training: Training, measure: Measure) -> bool:
    return measure.suits_a_tree and stored_index_for(training, measure) is not None


def stored_index_for(training: Training, measure: Measure) -> Index | None:
    stored = stored_index(training)
    return stored if stored is not None and stored.covers(measure) else None


def _index(
    engine: Engine, training: Training, measure: Measure, condition: Condition, with_tree: bool, count: int
) -> Index:
    """The stored index, unless it lacks columns or is cut so unlike this measure that a new one pays."""
    index = stored_index_for(training, measure)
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

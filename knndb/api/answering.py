"""Reads the queries of a source, and answers them a batch at a time."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from knndb.api.searching import Search
from knndb.decisions.policy import Policy
from knndb.examples.stored import StoredTraining
from knndb.options.settings import DEFAULT_K, EXTRA_TIES
from knndb.prediction.model import Answer, Model
from knndb.readers.frames import is_spark_frame
from knndb.runs import outliers
from knndb.search import finder, planning
from knndb.search.queries import Queries
from knndb.staging import incoming
from knndb.storage import configuration

# From finding a neighbour to storing it. Among many copies, every query has as many ties as are kept.
_BYTES_PER_NEIGHBOUR = 170


def one_query(search: Search, query: Mapping[str, Any]) -> Queries:
    with reading(search, dict(query)) as asked:
        (rows,) = asked.batches()
    return Queries.from_rows(rows)


def reading(search: Search, source: Any) -> AbstractContextManager[incoming.Incoming]:
    training = search.training
    if is_spark_frame(source):
        from knndb.spark import collected

        source = collected(source)
    return incoming.queries(
        source, search.reading, training.schema, lambda: training.class_words, training.store.resources
    )


def batches(search: Search, asked: incoming.Incoming) -> Iterator[Queries]:
    for rows in asked.batches():
        yield from in_parts(search, Queries.from_rows(rows))


def in_parts(search: Search, queries: Queries) -> Iterator[Queries]:
    """No more queries at once than their neighbours have room for."""
    most_neighbours = (search.settings.k or DEFAULT_K) + EXTRA_TIES
    size = max(1, search.training.store.resources.memory // (_BYTES_PER_NEIGHBOUR * most_neighbours))
    if len(queries) <= size:
        yield queries
    else:
        yield from map(queries.take, np.array_split(np.arange(len(queries)), -(-len(queries) // size)))


def answers(
    search: Search, model: Model, policy: Policy | None, parts: Iterable[Queries], total: int
) -> Iterator[Answer]:
    """`total` counts the queries of all the parts."""
    training, done, neighbours = search.training, 0, 0
    finder.check_count(total * min(search.settings.k or 0, training.size))
    for queries in parts:
        engine = search.engine.for_part(done, len(queries), total)
        with _limiting_cache(search, model):
            found = model.predict(engine, queries)
        done += len(queries)
        neighbours += len(found.outcome.neighbours)
        finder.check_count(neighbours)
        yield judged(found, training, search.fence, policy)


def judged(found: Answer, training: StoredTraining, fence: float | None, policy: Policy | None) -> Answer:
    """With its outliers marked, and with all that the policy decides."""
    if found.task.predicts:
        found = outliers.marked(found, training, fence)
    if policy is None:
        return found
    with training.store.session() as session:
        return dataclasses.replace(found, outcome=policy.decide(session, found.outcome))


def _limiting_cache(search: Search, model: Model) -> AbstractContextManager[None]:
    """Each batch reads through a large stored index again, so the blocks that DuckDB keeps of it save little."""
    training, store = search.training, search.training.store
    if training.size > training.room and planning.can_use_stored_index(training, model.measure):
        return configuration.limited_to_search_memory(store.connection, store.resources)
    return nullcontext()

"""Finds the neighbours of many queries, in batches of bounded memory."""

import contextlib
import dataclasses
from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common import limits
from knndb.common.arrays import Ints, Mask, spread_sample
from knndb.common.errors import KnnError
from knndb.distances.measure import Measure
from knndb.examples.on_cluster import ClusterTraining
from knndb.examples.training import Training
from knndb.search import planning, strategy
from knndb.search.batch import QueryBatch
from knndb.search.condition import blaming, translate
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request
from knndb.search.shortlists.base import Shortlist
from knndb.storage.store import Store

_T = TypeVar("_T")
_SMALLEST_BATCH = 128
_NEIGHBOURS_IN_A_BATCH = 1_000_000
_CLUSTER_BATCH = 500_000

NEIGHBOURS = pa.schema(
    {
        "query": pa.int32(),
        "rank": pa.int32(),
        "place": pa.int32(),
        "example": pa.int32(),
        "label": pa.string(),
        "target": pa.float64(),
        "distance": pa.float64(),
    }
)
_WITH_DRAWS = NEIGHBOURS.append(pa.field("draw", pa.int64()))


def blank(queries: Queries, measure: Measure) -> Mask:
    """The queries that have no known value to compare."""
    is_blank = np.ones(len(queries), bool)
    for slot in measure.own_slots:
        if is_blank.any():
            is_blank &= np.isnan(queries.cells[:, slot])
    return is_blank


def find(engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request) -> pa.Table:
    """The columns of NEIGHBOURS, in no order. `query` is a row of `queries`; `example` is a key."""
    rows = np.flatnonzero(~blank(queries, measure))
    if not len(rows):
        return NEIGHBOURS.empty_table()
    request = with_condition(request, training, queries, for_spark=engine.cluster is not None)
    if isinstance(training, ClusterTraining):
        assert engine.on_cluster is not None
        return engine.on_cluster(measure, queries, request)
    if training.size > training.room and not planning.can_use_stored_index(training, measure):
        return _find_part_by_part(engine, training, measure, queries, request)
    tables, total = [], 0
    with blaming(request.where), contextlib.ExitStack() as stack:
        shortlist = strategy.choose(engine, training, measure, queries, request)
        if not shortlist.hands_over_few(len(rows)):
            stack.enter_context(engine.store.joining_as_written())
        most = max(1, int(_NEIGHBOURS_IN_A_BATCH / max(_neighbours_each(engine, shortlist, rows), 1)))
        with contextlib.closing(in_batches(engine, shortlist, rows, QueryBatch.neighbours, most)) as results:
            for _, found in results:
                tables += [table.cast(NEIGHBOURS) for table in found]
                total += sum(map(len, found))
                check_count(total)
    neighbours = pa.concat_tables(tables)
    if request.k and request.radius is None and not (request.is_filtered or measure.skip):
        available = training.labelled if request.labelled_only else training.size
        _check_none_lost(neighbours, rows, min(request.k, available if queries.own is None else available - 1))
    if pc.any(pc.is_inf(neighbours["distance"])).as_py():
        raise KnnError("Distances are too large for a floating-point number. Use --scale range, or a smaller -p.")
    return neighbours


def with_condition(request: Request, training: Training, queries: Queries, for_spark: bool) -> Request:
    if request.where is None or request.condition is not None:
        return request
    with blaming(request.where):
        return dataclasses.replace(request, condition=translate(request.where, training, queries, for_spark))


def merged(store: Store, found: pa.Table, request: Request) -> pa.Table:
    """The neighbours among all the examples, from those in each part of them. Both have each example's `draw` too."""
    with store.session() as session:
        session.put("found", found.select(["query", "example", "label", "target", "draw", "distance"]))
        return session.fetch("search/merged", k=request.k, most=request.most).cast(_WITH_DRAWS)


def _find_part_by_part(
    engine: Engine, training: Training, measure: Measure, queries: Queries, request: Request
) -> pa.Table:
    """For examples that need an index in memory and do not fit there. A neighbour is one in its own part too."""
    nearest = _WITH_DRAWS.empty_table()
    done = 0
    for examples in training.batches(training.room):
        part = training.with_examples(examples)
        if part.labelled or not request.labelled_only:
            found = find(engine.for_part(done, part.size, training.size), part, measure, queries, request)
            draws = examples.draws[examples.rows_of(found["example"].to_numpy())]
            both = pa.concat_tables([nearest, found.append_column("draw", [draws])])
            nearest = merged(engine.store, both, request)
            check_count(len(nearest))
        done += part.size
    return nearest.drop_columns("draw")


def _check_none_lost(neighbours: pa.Table, rows: Ints, expected: int) -> None:
    """An empty answer would pass for an outlier, so a fault in a shortlist must not go unseen."""
    found = np.bincount(neighbours["query"].to_numpy(), minlength=rows[-1] + 1)
    if found[rows].min() < expected:
        raise KnnError("The index lost some neighbours, which is a fault in knndb. --search scan avoids it.")


def in_batches(
    engine: Engine, shortlist: Shortlist, rows: Ints, step: Callable[[QueryBatch], _T], most: int
) -> Generator[tuple[Ints, _T], None, None]:
    def work(batch: Ints) -> tuple[Ints, _T]:
        with engine.session() as session:
            return batch, step(QueryBatch(session, shortlist, batch))

    size = _CLUSTER_BATCH if engine.cluster else min(most, shortlist.largest_batch)
    count = -(-len(rows) // size)
    if len(rows) >= _SMALLEST_BATCH * engine.workers:
        count = -(-count // engine.workers) * engine.workers
    with shortlist.threads(1 if count > 1 else engine.workers):
        yield from engine.map(work, np.array_split(shortlist.arranged(rows), count), "Searching")


def _neighbours_each(engine: Engine, shortlist: Shortlist, rows: Ints) -> float:
    """How many neighbours to expect for a query. A run that would keep far too many is refused now."""
    k, size = shortlist.plan.request.k, shortlist.plan.training.size
    if k is not None:
        check_count(len(rows) * min(k, size))
        return k
    if len(rows) * size <= limits.NEIGHBOURS_PER_RUN // 10:
        return 1
    sample = rows[spread_sample(len(rows), max(1, min(64, _NEIGHBOURS_IN_A_BATCH // size)))]
    with engine.session() as session:
        each = sum(map(len, QueryBatch(session, shortlist, sample).neighbours())) / len(sample)
    check_count(each * len(rows) / (1.2 if len(sample) > 16 else 3))
    return each


def check_count(neighbours: float) -> None:
    if neighbours > limits.NEIGHBOURS_PER_RUN:
        raise KnnError(
            f"This search finds more than the limit of {limits.NEIGHBOURS_PER_RUN:,} neighbours in all. "
            "Use a smaller --radius or -k, or fewer queries at a time."
        )

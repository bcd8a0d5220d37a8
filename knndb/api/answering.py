"""Answers the queries of a source: for a run, or to be scored."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pyarrow as pa

from knndb import plain_sql
from knndb.api.workspace import Search, refuse_replacing
from knndb.common.errors import UsageError
from knndb.common.spool import Spool
from knndb.options.commands import RunCall
from knndb.options.settings import DEFAULT_K
from knndb.prediction.model import Answer, Model
from knndb.prediction.tasks import Prediction
from knndb.reports import answers
from knndb.results.tables import Run
from knndb.runs import outliers, saving
from knndb.search import finder
from knndb.search.queries import Queries
from knndb.staging import incoming
from knndb.storage import runs
from knndb.validation import trials

# From finding a neighbour to storing it, with room to spare for the ties that may double their number.
_BYTES_PER_NEIGHBOUR = 1500


def run(search: Search, model: Model, call: RunCall, shares: bool) -> Run:
    training, store = search.training, search.training.store
    if call.run is not None and not call.replace and runs.get(store, call.run):
        raise refuse_replacing("run", call.run)
    with _reading(search, _source(call)) as asked, store.transaction():
        writer = saving.RunWriter(store, training.dataset, call.run, asked.size) if call.is_stored else None
        remarks = answers.Remarks(training, typed_in=call.source is None)
        with Spool(store.resources.result_bytes) as results:
            for found in _answers(search, model, _batches(search, asked), asked.size):
                results.add(answers.rows(store, found, training.classes if shares else None, asked.has_labels))
                remarks.add(found)
                if writer is not None:
                    writer.add(found)
            table = results.joined()
    notes = asked.notes + remarks.on_slips() + remarks.on_outliers()
    return Run(table, None if writer is None else writer.name, dataclasses.asdict(found.settings), notes)


def as_sql(search: Search, model: Model, call: RunCall) -> Run:
    with _reading(search, _source(call)) as asked:
        plain_sql.check_query_count(asked.size)
        queries = Queries.joined([Queries.from_rows(rows) for rows in asked.batches()])
    plan = model.plan(search.engine, queries)
    select = plain_sql.written(search.training, plan, queries)
    return Run(pa.table({}), None, dataclasses.asdict(plan.settings), asked.notes, select)


def trial_on_file(search: Search, task: Prediction, source: Any) -> trials.Trial:
    training = search.training
    remarks = answers.Remarks(training, typed_in=False)
    scored = trials.OnFile(training, task)
    with _reading(search, source) as asked:
        labelled = filter(len, map(scored.labelled, _batches(search, asked)))
        for found in _answers(search, search.fit(task), labelled, asked.size):
            scored.add(found)
            remarks.add(found)
    return scored.trial(asked.notes + remarks.on_outliers())


def one_query(search: Search, query: Mapping[str, Any]) -> Queries:
    with _reading(search, dict(query)) as asked:
        (rows,) = asked.batches()
    return Queries.from_rows(rows)


def _source(call: RunCall) -> Any:
    if (call.source is None) == (call.query is None):
        raise UsageError("Give either a file of queries or one query's values (-q attribute=value).")
    return call.source if call.query is None else dict(call.query)


def _reading(search: Search, source: Any) -> AbstractContextManager[incoming.Incoming]:
    training = search.training
    return incoming.queries(
        source, search.reading, training.schema, lambda: training.class_words, training.store.resources
    )


def _batches(search: Search, asked: incoming.Incoming) -> Iterator[Queries]:
    """No more queries at once than their neighbours have room for."""
    size = max(1, search.training.store.resources.memory // (_BYTES_PER_NEIGHBOUR * (search.settings.k or DEFAULT_K)))
    for rows in asked.batches():
        queries = Queries.from_rows(rows)
        if len(queries) <= size:
            yield queries
        else:
            yield from map(queries.take, np.array_split(np.arange(len(queries)), -(-len(queries) // size)))


def _answers(search: Search, model: Model, batches: Iterable[Queries], total: int) -> Iterator[Answer]:
    """`total` counts the queries of all the batches."""
    training, done, neighbours = search.training, 0, 0
    finder.check_count(total * min(search.settings.k or 0, training.size))
    for queries in batches:
        engine = search.engine.for_part(done, len(queries), total)
        found = model.predict(engine, queries)
        done += len(queries)
        neighbours += len(found.outcome.ballots)
        finder.check_count(neighbours)
        yield outliers.marked(found, training, search.fence) if model.task.predicts else found

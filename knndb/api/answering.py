"""Answers the queries of a source: for a run, or to be scored."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from knndb.api.workspace import Search, refuse_replacing
from knndb.common.errors import UsageError
from knndb.common.spool import Spool
from knndb.options.settings import DEFAULT_K
from knndb.prediction.answer import Answer, answer
from knndb.reports import answers
from knndb.results.tables import Run
from knndb.runs import outliers, saving
from knndb.search import finder
from knndb.search.queries import Queries
from knndb.staging import incoming
from knndb.storage import runs as stored_runs
from knndb.validation import trials

# From finding a neighbour to storing it, with room to spare for the ties that may double their number.
_BYTES_PER_NEIGHBOUR = 1500


def run(
    search: Search,
    task: str,
    source: Any,
    query: Mapping[str, Any] | None,
    *,
    shares: bool,
    save: bool,
    name: str | None,
    replace: bool,
) -> Run:
    training, store, task = search.training, search.training.store, search.task(task)
    if name is not None and not replace and stored_runs.get(store, name):
        raise refuse_replacing("run", name)
    if (source is None) == (query is None):
        raise UsageError("Give either a file of queries or one query's values (-q attribute=value).")
    with _reading(search, source if query is None else dict(query)) as asked, store.transaction():
        writer = saving.RunWriter(store, training.dataset, name, asked.size) if save else None
        remarks = answers.Remarks(training, typed_in=source is None)
        with Spool(store.resources.result_bytes) as results:
            for found in _answers(search, task, _batches(search, asked), asked.size):
                results.add(answers.rows(store, found, training.classes if shares else None, asked.has_labels))
                remarks.add(found)
                if writer is not None:
                    writer.add(found)
            table = results.joined()
    notes = asked.notes + remarks.on_slips() + remarks.on_outliers()
    return Run(table, None if writer is None else writer.name, dataclasses.asdict(found.settings), notes)


def trial_on_file(search: Search, task: str, source: Any) -> trials.Trial:
    training = search.training
    remarks = answers.Remarks(training, typed_in=False)
    scored = trials.OnFile(training, task)
    with _reading(search, source) as asked:
        labelled = filter(len, map(scored.labelled, _batches(search, asked)))
        for found in _answers(search, task, labelled, asked.size):
            scored.add(found)
            remarks.add(found)
    return scored.trial(asked.notes + remarks.on_outliers())


def one_query(search: Search, query: Mapping[str, Any]) -> Queries:
    with _reading(search, dict(query)) as asked:
        (rows,) = asked.batches()
    return Queries.from_rows(rows)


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


def _answers(search: Search, task: str, batches: Iterable[Queries], total: int) -> Iterator[Answer]:
    """`total` counts the queries of all the batches."""
    training, done, neighbours = search.training, 0, 0
    finder.check_count(total * min(search.settings.k or 0, training.size))
    for queries in batches:
        engine = search.engine.for_part(done, len(queries), total)
        found = answer(engine, training, task, search.settings, search.weights.values, queries)
        done += len(queries)
        neighbours += len(found.outcome.ballots)
        finder.check_count(neighbours)
        yield found if task == "neighbours" else outliers.marked(found, training, search.fence)

"""Answers the queries of a source: for a run, or to be scored."""

import dataclasses
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from knndb.api.workspace import Search, refuse_replacing
from knndb.common.errors import UsageError
from knndb.prediction.answer import Answer, answer
from knndb.reports import answers
from knndb.results.tables import Run
from knndb.runs import outliers, saving
from knndb.search.queries import Queries
from knndb.staging import incoming
from knndb.validation import trials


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
    if name is not None and not replace and store.select("runs", name=name):
        raise refuse_replacing("run", name)
    if (source is None) == (query is None):
        raise UsageError("Give either a file of queries or one query's values (-q attribute=value).")
    with _reading(search, source if query is None else dict(query)) as asked:
        (rows,) = asked.batches()
    found = _answer(search, task, Queries.from_rows(rows))
    if task == "neighbours":
        table = answers.neighbours(store, found)
    else:
        table = answers.predictions(found, training.classes if shares else None, has_actual=asked.has_labels)
    stored_as = saving.save(store, training.dataset, found, rows.texts, name) if save else None
    notes = asked.notes + answers.notes(found, training, typed_in=source is None)
    return Run(table, stored_as, dataclasses.asdict(found.settings), notes)


def trial_on_file(search: Search, task: str, source: Any) -> trials.Trial:
    with _reading(search, source) as asked:
        (rows,) = asked.batches()
    queries = trials.labelled(search.training, task, Queries.from_rows(rows))
    found = _answer(search, task, queries)
    notes = asked.notes + answers.outlier_notes(found, search.training)
    if len(queries) < len(rows):
        notes.append(f"{len(rows) - len(queries):,} rows without a label were left out.")
    copies = trials.copies_of_examples(search.training, queries)
    if copies:
        notes.append(f"{copies:,} of the {len(queries):,} queries are examples too, with the same values and label.")
    return trials.of_file(found, notes)


def one_query(search: Search, query: Mapping[str, Any]) -> Queries:
    with _reading(search, dict(query)) as asked:
        (rows,) = asked.batches()
    return Queries.from_rows(rows)


def _reading(search: Search, source: Any) -> AbstractContextManager[incoming.Incoming]:
    training = search.training
    return incoming.queries(
        source, search.reading, training.schema, lambda: training.class_words, training.store.resources
    )


def _answer(search: Search, task: str, queries: Queries) -> Answer:
    found = answer(search.engine, search.training, task, search.settings, search.weights.values, queries)
    return found if task == "neighbours" else outliers.marked(found, search.training, search.fence)

"""`classify`, `regress` and `neighbours`: the commands that make runs."""

import dataclasses
from typing import Any

import pyarrow as pa

from knndb.api import answering
from knndb.api.deciding import Deciding, deciding
from knndb.api.searching import Search, searching
from knndb.api.workspace import Workspace, check_name, refuse_replacing
from knndb.common.errors import UsageError
from knndb.common.spool import Spool
from knndb.options.commands import Classify, Neighbours, Regress, RunCall, Storing
from knndb.options.sources import as_list
from knndb.prediction.model import Model
from knndb.prediction.tasks import CLASSIFY, NEIGHBOURS, REGRESS, Task
from knndb.reports import answers, shown_columns
from knndb.results.tables import Run
from knndb.runs import saving
from knndb.search.queries import Queries
from knndb.staging.incoming import TypedQueries
from knndb.storage import datasets, runs


def classify(workspace: Workspace, call: Classify) -> Run:
    return _run(workspace, CLASSIFY, call, shares=call.shares)


def regress(workspace: Workspace, call: Regress) -> Run:
    return _run(workspace, REGRESS, call)


def neighbours(workspace: Workspace, call: Neighbours) -> Run:
    return _run(workspace, NEIGHBOURS, call)


def _run(workspace: Workspace, task: Task, call: RunCall, shares: bool = False) -> Run:
    writes = call.is_stored or call.into is not None  # --into records its scratch folder
    needs_all = "--show-sql" if call.show_sql else None
    with searching(workspace, call, writes, needs_all) as search:
        check_run_name(search, call)
        if call.into is not None:
            from knndb.api import bulk

            return bulk.answered(search, task, call, shares)
        model = search.fit(task)
        decided = deciding(search, model, wants_probabilities=search.saved is not None and not call.show_sql)
        if call.show_sql:
            return _as_sql(search, model, decided, call)
        return _answered(search, model, decided, call, shares)


def check_run_name(search: Search, call: Storing) -> None:
    if call.run is None:
        return
    if not call.is_stored:
        raise UsageError("--run names a stored run, so it does not go with --no-save, --show-sql or --into.")
    check_new_run(search, call.run, call.replace)


def check_new_run(search: Search, name: str, replace: bool) -> None:
    check_name("run", name)
    if not replace and runs.get(search.training.store, name):
        raise refuse_replacing("run", name)


def _answered(search: Search, model: Model, decided: Deciding, call: RunCall, shares: bool) -> Run:
    training, store = search.training, search.training.store
    with answering.reading(search, _source(call)) as asked, store.transaction():
        writer = saving.RunWriter(store, training.dataset, call.run, decided.origin) if call.is_stored else None
        remarks = answers.Remarks(training, typed_in=call.source is None)
        shown = [str(name) for name in as_list(call.show)]
        of_queries = shown_columns.of_queries(asked, shown) if shown and model.task.predicts else None
        with Spool(store.resources.result_bytes) as results:
            for found in answering.answers(search, model, decided.policy, answering.batches(search, asked), asked.size):
                results.add(answers.rows(training, found, shares, asked.has_labels, shown))
                remarks.add(found)
                if writer is not None:
                    writer.add(found)
            table = (
                results.joined() if of_queries is None else shown_columns.beside(results.joined(), of_queries, "query")
            )
    notes = search.notes + decided.notes + asked.notes + remarks.on_slips() + remarks.on_outliers()
    return Run(table, None if writer is None else writer.name, dataclasses.asdict(found.settings), notes)


def _as_sql(search: Search, model: Model, decided: Deciding, call: RunCall) -> Run:
    from knndb import plain_sql

    if call.show or datasets.token_of(search.training.store, call.name) != search.training.token:
        raise UsageError(
            "--show-sql gives the answers alone, from the dataset as it is. Leave out --show and --version."
        )
    with answering.reading(search, _source(call)) as asked:
        plain_sql.check_query_count(asked.size)
        queries = Queries.joined([Queries.from_rows(rows) for rows in asked.batches()])
    unanswered = model.empty_answer(search.engine, queries)
    select = plain_sql.written(search.training, unanswered, queries, decided.policy)
    return Run(pa.table({}), None, dataclasses.asdict(unanswered.settings), asked.notes, select)


def _source(call: RunCall) -> Any:
    if sum(each is not None for each in (call.source, call.query, call.queries)) != 1:
        raise UsageError("Give either a file of queries or one query's values (-q attribute=value).")
    if call.queries is not None:
        return TypedQueries.of(call.queries)
    return call.source if call.query is None else dict(call.query)

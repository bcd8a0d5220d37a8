"""Answers the requests that are waiting together: one search and one commit for all that ask alike."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from knndb.api.database import Database
from knndb.common.errors import UnavailableError
from knndb.server import limits

Row = dict[str, Any]

_TYPES_OF_WORDS = ("nominal", "ordinal", "text", "tags")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")


@dataclass(eq=False)
class Request:
    task: str
    dataset: str
    queries: list[Row]
    options: dict[str, Any]
    answer: Row | Exception | None = None

    @property
    def kind(self) -> Hashable:
        """Requests of one kind get the same search, and rows with the same columns."""
        names = frozenset(name for query in self.queries for name in query)
        return self.task, self.dataset, json.dumps(self.options, sort_keys=True), names


class Batcher:
    """Waits for nobody: a batch is whatever has arrived while the last was being answered."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._thread = ThreadPoolExecutor(1)  # each further thread would keep freed memory of its own
        self._waiting: dict[Hashable, list[tuple[Request, asyncio.Event]]] = defaultdict(list)
        self._worker: asyncio.Task[None] | None = None

    async def answer(self, request: Request) -> Row:
        is_answered = asyncio.Event()
        self._waiting[request.kind].append((request, is_answered))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        await is_answered.wait()
        assert request.answer is not None
        if isinstance(request.answer, Exception):
            raise request.answer
        return request.answer

    async def _work(self) -> None:
        while self._waiting:
            batch = self._waiting.pop(next(iter(self._waiting)))
            requests = [request for request, _ in batch]
            await asyncio.get_running_loop().run_in_executor(self._thread, answer_together, self._db, requests)
            for _, is_answered in batch:
                is_answered.set()


def answer_together(db: Database, requests: list[Request]) -> None:
    """Gives each of these, which are of one kind, its answer or its failure."""
    try:
        for batch in _batches(db, requests):
            _answer(db, batch)
    except Exception as error:
        for request in requests:
            if request.answer is None:
                request.answer = error


def _batches(db: Database, requests: list[Request]) -> list[list[Request]]:
    if len(requests) == 1:
        return [requests]
    columns = {row["column"]: row for row in db.datasets.show(requests[0].dataset).attributes}
    alone, together, size = [], [], limits.QUERIES
    for request in requests:
        if not _can_share(request, columns):
            alone.append([request])
            continue
        size += len(request.queries)
        if size > limits.QUERIES or size * request.options.get("k", 1) > limits.NEIGHBOURS:
            together.append(list[Request]())
            size = len(request.queries)
        together[-1].append(request)
    return together + alone


def _can_share(request: Request, columns: dict[str, Row]) -> bool:
    """How `1,234`, `3/4/21` or `NA` is read depends on the values beside it, which must not be another client's."""
    for query in request.queries:
        for name, value in query.items():
            column = columns.get(name)
            if column is None or (column["role"] == "id" and request.task == "neighbours"):
                return False
            holds_words = column["role"] == "id" or column["type"].startswith(_TYPES_OF_WORDS)
            is_plain_date = column["type"].startswith("date") and _ISO_DATE.fullmatch(str(value))
            if isinstance(value, str) and not (holds_words or is_plain_date):
                return False
    return True


def _answer(db: Database, batch: list[Request]) -> None:
    """A search that fails stores nothing, so its halves are tried until the request at fault is alone."""
    first, queries = batch[0], [query for request in batch for query in request.queries]
    try:
        run = getattr(db, first.task)(first.dataset, queries=queries, **first.options)
    except UnavailableError:
        raise
    except Exception as error:
        if len(batch) == 1:
            first.answer = error
        else:
            _answer(db, batch[: len(batch) // 2])
            _answer(db, batch[len(batch) // 2 :])
        return
    for request, rows in zip(batch, _dealt_out(list(run), batch), strict=True):
        request.answer = {"run": run.name, "results": rows}


def _dealt_out(rows: list[Row], batch: list[Request]) -> list[list[Row]]:
    """A prediction is a row for each query. Neighbours name their query by its number."""
    if len(batch) == 1:
        return [rows]
    owners = [position for position, request in enumerate(batch) for _ in request.queries]
    dealt: list[list[Row]] = [[] for _ in batch]
    for position, row in enumerate(rows):
        query = int(row["query"]) - 1 if batch[0].task == "neighbours" else position
        dealt[owners[query]].append(row)
    return dealt

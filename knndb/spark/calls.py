"""Calls Spark on a thread of its own, so that the caller can give up without breaking into pyspark.

Ctrl-C inside pyspark prints py4j's tracebacks and, while Java is starting, leaves that process running for ever.
"""

import secrets
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self, TypeVar

from knndb.common.errors import KnnError
from knndb.spark.launch import is_connect

_T = TypeVar("_T")
WORKER_PATIENCE = 60  # seconds


class Calls:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._tag = f"knndb-{secrets.token_hex(4)}"
        self._context: Any = None
        self._connect_sessions: list[Any] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown(wait=False)

    def watch(self, session: Any) -> None:
        """Tag the jobs of later calls, so that they can be cancelled and the user's own are not."""
        if is_connect(session):
            self.make(lambda: session.addTag(self._tag))
            self._connect_sessions.append(session)
        else:
            self.make(lambda: session.sparkContext.addJobTag(self._tag))
            self._context = session.sparkContext

    def make(self, call: Callable[[], _T]) -> _T:
        result = self._thread.submit(call)
        try:
            self._wait_while_there_are_workers(result)
            return result.result()
        finally:
            self._cancel_until_done(result)

    def _wait_while_there_are_workers(self, result: Future[Any]) -> None:
        """Spark itself would wait for a worker for ever."""
        alone_for = 0
        while not wait([result], timeout=1).done:
            alone_for = alone_for + 1 if self._lacks_workers() else 0
            if alone_for >= WORKER_PATIENCE:
                raise KnnError(
                    f"{self._context.master} has had no worker for {WORKER_PATIENCE} s, so nothing was stored."
                )

    def _cancel_until_done(self, result: Future[Any]) -> None:
        """Once is not enough: a call may go on to start another job."""
        while not wait([result], timeout=0.1).done:
            if self._context:
                self._context.cancelJobsWithTag(self._tag)
            for session in self._connect_sessions:
                session.interruptTag(self._tag)

    def _lacks_workers(self) -> bool:
        if self._context is None or not self._context.master.startswith("spark://"):
            return False
        return len(self._context._jsc.sc().statusTracker().getExecutorInfos()) <= 1

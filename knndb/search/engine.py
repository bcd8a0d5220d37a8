"""Where a search's SQL runs, and how its batches of queries share the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from knndb.common.resources import Progress
from knndb.storage.session import Relation, Session
from knndb.storage.store import Store

_T = TypeVar("_T")
_R = TypeVar("_R")


class Cluster(Protocol):
    """An engine other than DuckDB. It runs SQL only, and shares out one large batch by itself."""

    def session(self) -> AbstractContextManager[Session]: ...

    def staged(self, rows: Callable[[], pa.Table], identity: object) -> Relation:
        """Send a large table once. Later searches that give the same identity reuse it; None is no identity."""


@dataclass(frozen=True)
class Engine:
    store: Store
    progress: Progress | None = None
    cluster: Cluster | None = None
    threads: int | None = None
    on_cluster: Callable[..., pa.Table] | None = None  # does the work of `finder.find` for a dataset on a cluster

    @property
    def workers(self) -> int:
        return 1 if self.cluster else self.threads or self.store.resources.threads

    def for_part(self, before: int, size: int, total: int) -> "Engine":
        """For work on `size` of `total` things, after `before` others. Its progress counts towards the whole."""
        progress = self.progress
        if progress is None or size == total:
            return self
        return replace(self, progress=lambda task, done, steps: progress(task, before + size * done // steps, total))

    def session(self) -> AbstractContextManager[Session]:
        return self.cluster.session() if self.cluster else self.store.session("search")

    def map(self, work: Callable[[_T], _R], jobs: Sequence[_T], task: str) -> Iterator[_R]:
        """Each job gets a thread: DuckDB would run tables as small as a batch on one core."""
        self._report(task, 0, len(jobs))
        with self._mapper(len(jobs)) as mapper:
            for done, result in enumerate(mapper(work, jobs), start=1):
                self._report(task, done, len(jobs))
                yield result

    def _report(self, task: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(task, done, total)

    @contextmanager
    def _mapper(self, jobs: int) -> Iterator[Callable[..., Iterator[Any]]]:
        if min(jobs, self.workers) <= 1:
            yield map
            return
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                yield pool.map
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                with self.store.interrupting():
                    pool.shutdown()
                raise

"""Shares work among the cores."""

import collections
import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")


def mapped_ahead(work: Callable[[_T], _R], jobs: Iterable[_T], ahead: int) -> Iterator[_R]:
    """Like `map`. Unlike a thread pool's, it takes up only `ahead` jobs beyond the one that it yields."""
    waiting: collections.deque[Future[_R]] = collections.deque()
    pool = ThreadPoolExecutor(ahead)
    try:
        for job in jobs:
            waiting.append(pool.submit(work, job))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def prefetched(items: Iterable[_T]) -> Iterator[_T]:
    """Each item is made on another thread, while the one before it is in use."""
    source = iter(items)
    for item in mapped_ahead(lambda _: next(source, None), itertools.count(), ahead=1):
        if item is None:
            return
        yield item


class _BlasLimits:
    """The limit is the whole process's, so blocks that overlap on several threads must agree on it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._wanted: list[int] = []
        self._first: Any = None  # knows what there was before any limit

    @contextmanager
    def __call__(self, count: int) -> Iterator[None]:
        """Limit the threads of each matrix product, for the length of a block."""
        with self._lock:
            self._wanted.append(count)
            limit = _thread_controller().limit(limits=min(self._wanted), user_api="blas")
            self._first = self._first or limit
        try:
            yield
        finally:
            with self._lock:
                self._wanted.remove(count)
                if not self._wanted:
                    self._first.restore_original_limits()
                    self._first = None


blas_threads = _BlasLimits()


@functools.cache
def _thread_controller() -> Any:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()

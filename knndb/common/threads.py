"""Shares work among the cores."""

import collections
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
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


def blas_threads(count: int) -> AbstractContextManager[Any]:
    """Limit the threads of each matrix product, for the length of a block."""
    limit: AbstractContextManager[Any] = _thread_controller().limit(limits=count, user_api="blas")
    return limit


@functools.cache
def _thread_controller() -> Any:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController()

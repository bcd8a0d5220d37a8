"""Keeps other cores busy with the next batches while this thread stores one."""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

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

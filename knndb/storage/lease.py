"""Holds a database's file while it is used and a moment longer, so that other programs get their turn."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import duckdb

from knndb.storage import waiting
from knndb.storage.opening import Access
from knndb.storage.store import Store

# To open and close the file takes longer than a query does.
IDLE_SECONDS = 1.0
_SHORTEST_TURN_SECONDS = 0.2
# DuckDB keeps in memory what it has written until the file is closed, so a server under steady load would grow.
_LONGEST_TURN_SECONDS = 15
_LOOK_EVERY_SECONDS = 0.05


class Lease:
    """`on_reopening` is called when other programs may have changed the file. Threads take turns by `lock`."""

    def __init__(self, access: Access, on_reopening: Callable[[], None]) -> None:
        self.lock = threading.RLock()
        self._access, self._on_reopening = access, on_reopening
        self._store: Store | None = None
        self._let_go = threading.Event()
        self._let_go.set()
        self._depth = 0
        self._taken_at = self._used_at = 0.0

    @contextmanager
    def held(self, create: bool) -> Iterator[Store]:
        with self.lock:
            if not self._depth:
                self._give_way()
            store = self._take(create)
            self._depth += 1
            try:
                yield store
            finally:
                self._depth -= 1
                self._used_at = time.monotonic()

    def end(self) -> None:
        with self.lock:
            try:
                self._release()
            finally:
                self._store = None

    def _take(self, create: bool) -> Store:
        if self._store is None:
            self._store = Store(self._access, create)
        elif self._let_go.is_set():
            self._store.open(create)
            self._on_reopening()
        else:
            return self._store
        self._taken_at, self._let_go = time.monotonic(), threading.Event()
        if self._access.path is not None:
            threading.Thread(target=self._watch, args=[self._let_go], daemon=False).start()
        return self._store

    def _release(self) -> None:
        if self._store is not None and not self._let_go.is_set():
            self._let_go.set()
            self._store.close()

    def _give_way(self) -> None:
        has_had_it_long = time.monotonic() - self._taken_at > _LONGEST_TURN_SECONDS
        if self._access.path is not None and (has_had_it_long or self._is_wanted()):
            self._release()
            waiting.let_them_in(self._access.path)

    def _is_wanted(self) -> bool:
        has_had_a_turn = time.monotonic() - self._taken_at > _SHORTEST_TURN_SECONDS
        return has_had_a_turn and self._access.path is not None and waiting.is_anyone_waiting(self._access.path)

    def _watch(self, let_go: threading.Event) -> None:
        """It is no daemon, which Python could stop halfway through closing. So it ends when the main thread has."""
        while not let_go.wait(_LOOK_EVERY_SECONDS) and threading.main_thread().is_alive():
            with self.lock, contextlib.suppress(duckdb.Error):  # the next call meets the failure, and tells of it
                is_idle = time.monotonic() - self._used_at > IDLE_SECONDS
                if not let_go.is_set() and (is_idle or self._is_wanted()):
                    self._release()

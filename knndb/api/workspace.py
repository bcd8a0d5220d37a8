"""What every part of the API shares: the open database, its datasets in memory, and the handling of errors."""

import contextlib
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from knndb.common.errors import KnnError, UsageError
from knndb.examples.on_cluster import ClusterTraining
from knndb.examples.stored import STORED_INDEX, StoredTraining
from knndb.results.tables import Run
from knndb.storage import datasets, failures, interrupts
from knndb.storage.lease import Lease
from knndb.storage.opening import Access, creating, refuse_writing
from knndb.storage.store import Store

_DATASETS_IN_MEMORY = 4


class Workspace:
    def __init__(self, access: Access) -> None:
        self.access = access
        self.progress = access.resources.progress
        self._lease = Lease(access, self._forget_indexes)
        self._trainings: dict[str, StoredTraining] = {}

    def close(self) -> None:
        with self._lease.lock:
            self.forget_datasets()
            self._lease.end()

    @contextmanager
    def using(self, writes: bool = False, create: bool = False) -> Iterator[Store]:
        """Open the database if need be. With `create`, knndb may move into a user's own DuckDB file."""
        with self._guarded(writes), self._lease.held(create) as store:
            yield store

    @contextmanager
    def creating(self) -> Iterator[None]:
        """If there is no database yet, there is one after the block, unless the block fails."""
        with self._guarded(writes=True), creating(self.access.path):
            yield

    @contextmanager
    def _guarded(self, writes: bool) -> Iterator[None]:
        if writes and self.access.is_read_only:
            raise refuse_writing(self.access)
        try:
            with self._lease.lock, interrupts.on_ctrl_c():
                yield
        except duckdb.InterruptException as error:
            raise KeyboardInterrupt from error
        except failures.KINDS as error:
            cause = failures.cause_of(error)
            if failures.needs_reopening(cause, self.access):
                with contextlib.suppress(duckdb.Error):
                    self.close()
            raise failures.explained(cause, self.access) from error

    def training(self, store: Store, name: str, version: int | None = None) -> StoredTraining:
        """A dataset as it is now, or at an earlier version."""
        training = self._trainings.get(datasets.token_of(store, name, version))
        if training is None:
            with store.transaction():
                dataset = datasets.read(store, name, version)
            training = StoredTraining(store, dataset) if dataset.cluster is None else ClusterTraining(store, dataset)
            self.remember(training)
        return training

    def forget_datasets(self) -> None:
        self._trainings.clear()

    def _forget_indexes(self) -> None:
        """All else that is in memory goes by a dataset's version, but `compact` rebuilds an index without a new one."""
        for training in self._trainings.values():
            training.forget(STORED_INDEX)

    def remember(self, training: StoredTraining) -> None:
        others = [each for each in self._trainings.values() if each.dataset.key != training.dataset.key]
        latest = [*others, training][-_DATASETS_IN_MEMORY:]
        self._trainings = {each.token: each for each in latest}


def check_name(kind: str, name: str) -> None:
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > 200:
        raise UsageError(f"A {kind}'s name must be from 1 to 200 printable characters, not {name!r:.60}.")


def refuse_replacing(kind: str, name: str, remedy: str = "") -> KnnError:
    return KnnError(f"There is already a {kind} {name!r}. Choose another name, or pass {remedy}--replace.")


def stored_name(run: str | Run) -> str:
    if not isinstance(run, Run):
        return str(run)
    if run.name is None:
        raise KnnError("That run was not stored, so there is nothing to look up.")
    return run.name

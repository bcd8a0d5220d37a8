"""What every part of the API shares: the open database, its datasets in memory, and the handling of errors."""

import contextlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from knndb.common.errors import KnnError, UsageError
from knndb.examples.stored import StoredTraining
from knndb.options.commands import SearchCall
from knndb.options.declaration import declared
from knndb.options.settings import Settings
from knndb.options.sources import ReadOptions
from knndb.prediction.model import Model, fit
from knndb.prediction.tasks import CLASSIFY, PREDICTIONS, REGRESS, Prediction, Task
from knndb.search.engine import Engine
from knndb.storage import datasets, failures, interrupts, models, weights
from knndb.storage.opening import Access, creating, refuse_writing
from knndb.storage.store import Store

_DATASETS_IN_MEMORY = 4


@dataclass(frozen=True)
class Search:
    """A dataset with the options of one call worked out."""

    training: StoredTraining
    settings: Settings
    given: frozenset[str]
    weights: weights.WeightSet
    reading: ReadOptions
    engine: Engine
    saved: models.SavedModel | None  # the one that --model names

    def fit(self, task: Task) -> Model:
        self.check_task(task)
        return fit(task, self.training, self.settings, self.weights)

    def prediction(self, regress: bool) -> Prediction:
        """The task of a command that has --regress. Without the flag it is a saved model's, or else to classify."""
        usual = CLASSIFY if self.saved is None else PREDICTIONS[self.saved.task]
        task = REGRESS if regress else usual
        self.check_task(task)
        return task

    def check_task(self, task: Task) -> None:
        if self.saved is not None and task.predicts and task.name != self.saved.task:
            raise KnnError(
                f"The model {self.saved.name!r} was tuned to {self.saved.task}, so it cannot {task.name}. "
                "Leave out --model, or tune one for this task."
            )

    @property
    def fence(self) -> float | None:
        """The saved model's, unless other options have changed what a nearest distance means."""
        if self.saved is None:
            return None
        tuned = Settings(**self.saved.settings)
        return self.saved.fence if self.settings.distance_options == tuned.distance_options else None


class Workspace:
    def __init__(self, access: Access) -> None:
        self.access = access
        self.progress = access.resources.progress
        self._store: Store | None = None
        self._lock = threading.RLock()
        self._trainings: dict[str, StoredTraining] = {}

    def close(self) -> None:
        store, self._store = self._store, None
        self._trainings.clear()
        if store is not None:
            store.close()

    @contextmanager
    def using(self, writes: bool = False, create: bool = False) -> Iterator[Store]:
        """Open the database if need be. With `create`, knndb may move into a user's own DuckDB file."""
        with self._guarded(writes):
            self._store = self._store or Store(self.access, create)
            yield self._store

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
            with self._lock, interrupts.on_ctrl_c():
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
        with store.transaction():
            token = datasets.token_of(store, name, version)
            if token not in self._trainings:
                self.remember(StoredTraining(store, datasets.read(store, name, version)))
        return self._trainings[token]

    def remember(self, training: StoredTraining) -> None:
        others = [each for each in self._trainings.values() if each.dataset.key != training.dataset.key]
        latest = [*others, training][-_DATASETS_IN_MEMORY:]
        self._trainings = {each.token: each for each in latest}

    @contextmanager
    def searching(self, call: SearchCall, writes: bool = False) -> Iterator[Search]:
        with self.using(writes) as store:
            training = self.training(store, call.name)
            model = None if call.model is None else _fitting_model(store, training.dataset, call.model)
            chosen = _chosen_options(call, model)
            settings = Settings(**chosen)
            weight_set = _fitting_weights(training, settings.weights)
            reading = ReadOptions(**call.given(ReadOptions))
            with _cluster(settings, call.spark) as cluster:
                engine = Engine(store, self.progress, cluster)
                yield Search(training, settings, frozenset(chosen), weight_set, reading, engine, model)


def _chosen_options(call: SearchCall, model: models.SavedModel | None) -> dict[str, Any]:
    """Those of a model that the command uses, and over them those given outright."""
    chosen: dict[str, Any] = {}
    given = call.given(Settings)
    if model is not None:
        chosen = {name: value for name, value in model.settings.items() if name in declared(call.__class__)}
        if given.get("vdm") is False:
            chosen["smoothing"] = 0
    if call.spark is not None:
        chosen["engine"] = "spark"
    chosen.update(given)
    return chosen


def _fitting_weights(training: StoredTraining, name: str | None) -> weights.WeightSet:
    weight_set = weights.read(training.store, training.dataset, name)
    still_there = [each for each in weight_set.values if training.schema.slots.get(each) is not None]
    if weight_set.values and not still_there:
        raise KnnError(f"The weights {name!r} are for attributes that {training.dataset.name!r} no longer has.")
    return weight_set


def _cluster(settings: Settings, session: Any) -> contextlib.AbstractContextManager[Any]:
    if settings.engine == "duckdb":
        return contextlib.nullcontext()
    from knndb.spark import connected

    return connected(settings.master, settings.staging, session)


def _fitting_model(store: Store, dataset: datasets.Dataset, name: str) -> models.SavedModel:
    model = models.find(store, dataset, name)
    misfit = model.misfit(dataset)
    if misfit:
        raise KnnError(
            f"The model {name!r} does not fit {dataset.name!r} as it is now: {misfit}. "
            f"Make it again with `tune --save {name} --replace`."
        )
    return model


def check_name(kind: str, name: str) -> None:
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > 200:
        raise UsageError(f"A {kind}'s name must be from 1 to 200 printable characters, not {name!r:.60}.")


def refuse_replacing(kind: str, name: str, remedy: str = "") -> KnnError:
    return KnnError(f"There is already a {kind} {name!r}. Choose another name, or pass {remedy}--replace.")

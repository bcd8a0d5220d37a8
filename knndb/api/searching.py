"""Works out what a command's options ask to be searched: the dataset, settings, weights and engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from knndb.api import engines
from knndb.api.cost_files import read_costs
from knndb.api.workspace import Workspace
from knndb.common.errors import KnnError
from knndb.distances import learned
from knndb.distances.learned import Learned
from knndb.examples.stored import StoredTraining
from knndb.options.commands import Replay, SearchCall
from knndb.options.declaration import declared
from knndb.options.metrics import METRICS
from knndb.options.settings import Settings
from knndb.options.sources import ReadOptions
from knndb.prediction.model import Model, fit
from knndb.prediction.tasks import CLASSIFY, PREDICTIONS, REGRESS, Prediction, Task
from knndb.search.engine import Engine
from knndb.storage import datasets, models, weights
from knndb.storage.store import Store

if TYPE_CHECKING:
    from knndb.cluster.search import ClusterSearch

# A model's value for one of these means nothing once the option that it goes with is overridden.
_DEPENDANTS = {
    "metric": ("p",),
    "vote": ("fuzzifier", "memberships", "bandwidth"),
    "vdm": ("smoothing",),
    "prototypes": ("k",),
    "cost": ("costs",),
    "costs": ("cost",),
}
_FITTED_BY_LEARNING = ("scale", "vdm", "smoothing", "average", "missing")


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
    on_cluster: "ClusterSearch | None"

    def fit(self, task: Task) -> Model:
        self.check_task(task)
        return fit(task, self.training, self.settings, self.weights, self._kept())

    def _kept(self) -> Learned:
        """What the saved model learned, unless other options ask for another distance."""
        if self.saved is None or self._stored is None:
            return Learned()
        tuned = Settings(**self.saved.settings)
        is_same = (tuned.metric, tuned.weights) == (self.settings.metric, self.settings.weights)
        return self._stored if is_same else Learned()

    @cached_property
    def _stored(self) -> Learned | None:
        """None without a saved model that learned anything."""
        if self.saved is None:
            return None
        tuned, training = Settings(**self.saved.settings), self.training
        if not (tuned.learns_distance or tuned.adjust):
            return None
        return learned.read(training.store, training.dataset.key, training.schema, model=self.saved.name)

    @property
    def notes(self) -> list[str]:
        if self.saved is None or self._stored != Learned():
            return []
        return [
            f"The dataset was replaced or redefined since {self.saved.name!r} was tuned, so the model was learned "
            f"again and its score is out of date. `tune --save {self.saved.name} --replace` renews both."
        ]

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


@contextmanager
def searching(
    workspace: Workspace, call: SearchCall, writes: bool = False, needs_all: str | None = None, only_fits: bool = False
) -> Iterator[Search]:
    """`needs_all` names a command that works on all the examples at once. One that `only_fits` needs no cluster."""
    with workspace.using(writes) as store:
        training = workspace.training(store, call.name, call.given(Replay).get("version"))
        if needs_all is not None:
            training.check_in_file(needs_all)
        saved = None if call.model is None else _fitting_model(store, training.dataset, call.model)
        chosen = _chosen_options(call, saved)
        has_engine = "engine" in declared(call.__class__) and not only_fits
        settings = Settings(**(engines.with_engine(training, chosen) if has_engine else chosen))
        weight_set = _fitting_weights(training, settings.weights)
        reading = ReadOptions(**call.given(ReadOptions))
        local = Engine(store, workspace.progress)
        with engines.started(local, training, settings, call, writes) as (engine, on_cluster):
            yield Search(training, settings, frozenset(chosen), weight_set, reading, engine, saved, on_cluster)


def _chosen_options(call: SearchCall, model: models.SavedModel | None) -> dict[str, Any]:
    """Those of a model that the command uses, and over them those given outright."""
    given = call.given(Settings)
    if "costs" in given:
        given["costs"] = read_costs(given["costs"], call.given(ReadOptions).get("decimal"))
    if call.spark is not None:
        given.setdefault("engine", "spark")
    if model is None:
        return {**call.usual_settings, **given}
    chosen = {name: value for name, value in model.settings.items() if name in declared(call.__class__)}
    for option, dependants in _DEPENDANTS.items():
        is_overridden = option in given and given[option] != chosen.get(option, getattr(Settings, option))
        for dependant in dependants if is_overridden else ():
            chosen.pop(dependant, None)
    if METRICS[given.get("metric", Settings.metric)].is_learned:
        chosen = {name: value for name, value in chosen.items() if name not in _FITTED_BY_LEARNING}
    chosen.update(given)
    return chosen


def _fitting_weights(training: StoredTraining, name: str | None) -> weights.WeightSet:
    weight_set = weights.read(training.store, training.dataset, name)
    still_there = [each for each in weight_set.values if training.schema.slots.get(each) is not None]
    if weight_set.values and not still_there:
        raise KnnError(f"The weights {name!r} are for attributes that {training.dataset.name!r} no longer has.")
    return weight_set


def _fitting_model(store: Store, dataset: datasets.Dataset, name: str) -> models.SavedModel:
    model = models.find(store, dataset, name)
    misfit = model.misfit(dataset)
    if misfit:
        raise KnnError(
            f"The model {name!r} does not fit {dataset.name!r} as it is now: {misfit}. "
            f"Make it again with `tune --save {name} --replace`."
        )
    return model

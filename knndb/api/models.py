"""The group `models`."""

from typing import Any

from knndb.api.workspace import Workspace
from knndb.options.call import takes
from knndb.options.commands import ShowModel
from knndb.reports import as_options
from knndb.results.named import ModelReport
from knndb.results.tables import Table, table_of
from knndb.storage import datasets, models
from knndb.storage.datasets import Dataset

_COLUMNS = ("dataset", "model", "task", "scored_by", "score", "options", "label", "baseline")


class ModelCommands:
    """`db.models`: list, show and drop the models that `tune` saved."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self, name: str | None = None) -> Table:
        """The models of one dataset, or of all. One that no longer fits its dataset has no score."""
        rows, notes = [], []
        with self._workspace.using() as store:
            names = datasets.names(store) if name is None else [name]
            for each in names:
                dataset = self._workspace.training(store, each).dataset
                for model in models.read_all(store, dataset):
                    rows.append(_row(dataset, model))
                    if model.misfit(dataset):
                        notes.append(f"{model.name!r} no longer fits {dataset.name!r}: {model.misfit(dataset)}.")
        return Table(table_of(rows, _COLUMNS), notes)

    @takes(ShowModel)
    def show(self, call: ShowModel) -> ModelReport:
        """A model's settings, its score beside the baseline, and each attribute's importance."""
        from knndb.api import show_model

        return show_model.show(self._workspace, call)

    def drop(self, name: str, model: str) -> None:
        """Remove a model. A weight set that was saved with it stays."""
        with self._workspace.using(writes=True) as store, store.transaction():
            dataset = self._workspace.training(store, name).dataset
            models.drop(store, dataset, models.find(store, dataset, model).name)


def _row(dataset: Dataset, model: models.SavedModel) -> dict[str, Any]:
    fits = model.misfit(dataset) is None
    return {
        "dataset": dataset.name,
        "model": model.name,
        "task": model.task,
        "scored_by": model.scored_by,
        "score": model.score if fits else None,
        "options": as_options(model.settings),
        "label": model.label,
        "baseline": model.baseline if fits else None,
    }

"""Stored models: the settings that `tune` chose, and what they were tuned for."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any

from knndb.common.errors import KnnError, listing, unknown
from knndb.common.text import fold
from knndb.storage import measures, tables
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


@dataclass(frozen=True)
class SavedModel:
    name: str
    task: str
    settings: dict[str, Any]  # the options that are not defaults
    label: str | None  # None if it was saved in format 1, and the dataset has had several
    attributes: list[str]
    scored_by: str
    score: float
    baseline: float | None
    fence: float | None  # a query whose nearest example is farther than this is an outlier
    calibration: dict[str, Any] | None = None

    def misfit(self, dataset: Dataset) -> str | None:
        """Why it does not fit the dataset as that is now, if it does not."""
        label = dataset.schema.conventions.label
        if self.label is None:
            return "it may have been tuned for an earlier label"
        if label is None or fold(label) != fold(self.label):
            return f"it was tuned for the label {self.label!r}"
        then = {fold(name): name for name in self.attributes}
        now = {fold(attribute.name): attribute.name for attribute in dataset.schema.attributes}
        lost = [name for key, name in then.items() if key not in now]
        gained = [name for key, name in now.items() if key not in then]
        if lost:
            return f"it was tuned with {listing(lost, 3)}"
        return f"it was tuned without {listing(gained, 3)}" if gained else None


def read_all(store: Store, dataset: Dataset) -> list[SavedModel]:
    models = []
    for row in store.catalogue.select(tables.models, dataset=dataset.key):
        fields = {field.name: getattr(row, field.name) for field in dataclasses.fields(SavedModel)}
        fields["settings"], fields["calibration"] = json.loads(row.settings), json.loads(row.calibration or "null")
        models.append(SavedModel(**fields))
    return sorted(models, key=lambda model: model.name)


def find(store: Store, dataset: Dataset, name: str) -> SavedModel:
    models = {model.name: model for model in read_all(store, dataset)}
    if name not in models:
        raise unknown("model", name, models, f"dataset {dataset.name!r}")
    return models[name]


def write(store: Store, dataset: Dataset, model: SavedModel) -> None:
    fields = dict(vars(model), settings=json.dumps(model.settings), calibration=json.dumps(model.calibration))
    store.catalogue.insert(tables.models, dataset=dataset.key, **fields)


def drop(store: Store, dataset: Dataset, name: str) -> None:
    store.catalogue.delete(tables.models, dataset=dataset.key, name=name)
    measures.drop(store, dataset.key, model=name)


def drop_fitted_parts(store: Store, dataset: Dataset) -> None:
    """For when distances no longer mean what they did at tuning. The settings stay."""
    store.catalogue.update(tables.models, {"fence": None, "calibration": None}, dataset=dataset.key)
    for model in read_all(store, dataset):
        measures.drop(store, dataset.key, model=model.name)


def protect_weights(store: Store, dataset: Dataset, weight_set: str, but_of: str | None = None) -> None:
    """A model's weights are part of it, and nothing but `tune` changes a model."""
    users = [model.name for model in read_all(store, dataset) if model.settings.get("weights") == weight_set]
    others = [name for name in users if name != but_of]
    if others:
        raise KnnError(
            f"The model {listing(others)} uses the weights {weight_set!r}, so they stay as they are. "
            "Use a weight set of another name, or drop the model first, with `models drop`."
        )

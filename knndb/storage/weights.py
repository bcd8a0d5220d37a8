"""Stored weight sets."""

import json
from dataclasses import asdict, dataclass, field

import pyarrow as pa

from knndb.common.errors import unknown
from knndb.common.text import fold
from knndb.storage import models, tables
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


@dataclass(frozen=True)
class Recipe:
    """How weights are learned."""

    method: str
    regress: bool
    power: float = 1.0


@dataclass(frozen=True)
class WeightSet:
    """Both dictionaries go by attribute name. A weight that the user set overrides a learned one."""

    given: dict[str, float] = field(default_factory=dict)
    learned: dict[str, float] = field(default_factory=dict)
    recipe: Recipe | None = None

    @property
    def values(self) -> dict[str, float]:
        return {fold(name): weight for name, weight in {**self.learned, **self.given}.items()}


def exists(store: Store, dataset: Dataset, name: str) -> bool:
    return bool(store.catalogue.select(tables.weight_sets, dataset=dataset.key, name=name))


def read_all(store: Store, dataset: Dataset) -> dict[str, WeightSet]:
    """By name, in the order of the names."""
    names = sorted(row.name for row in store.catalogue.select(tables.weight_sets, dataset=dataset.key))
    return {name: read(store, dataset, name) for name in names}


def read(store: Store, dataset: Dataset, name: str | None) -> WeightSet:
    if name is None:
        return WeightSet()
    sets = {row.name: row for row in store.catalogue.select(tables.weight_sets, dataset=dataset.key)}
    if name not in sets:
        raise unknown("weight set", name, sets, f"dataset {dataset.name!r}")
    rows = store.catalogue.select(tables.weights, dataset=dataset.key, weight_set=name)
    return WeightSet(
        {row.attribute: row.weight for row in rows if not row.learned},
        {row.attribute: row.weight for row in rows if row.learned},
        Recipe(**json.loads(sets[name].recipe)) if sets[name].recipe else None,
    )


def write(store: Store, dataset: Dataset, name: str, weights: WeightSet) -> None:
    drop(store, dataset, name)
    recipe = weights.recipe and json.dumps(asdict(weights.recipe))
    store.catalogue.insert(tables.weight_sets, dataset=dataset.key, name=name, recipe=recipe)
    spellings = {fold(attribute): attribute for attribute in [*weights.learned, *weights.given]}
    rows = [
        {
            "weight_set": name,
            "attribute": spellings[key],
            "weight": weight,
            "learned": spellings[key] not in weights.given,
        }
        for key, weight in weights.values.items()
    ]
    store.append("weights", pa.Table.from_pylist(rows), dataset=dataset.key)


def drop(store: Store, dataset: Dataset, name: str) -> None:
    models.protect_weights(store, dataset, name)
    store.catalogue.delete(tables.weights, dataset=dataset.key, weight_set=name)
    store.catalogue.delete(tables.weight_sets, dataset=dataset.key, name=name)

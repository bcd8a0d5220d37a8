"""Stored runs, and the measures that record how their distances were worked out."""

import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from knndb.common.errors import unknown
from knndb.storage.store import Store

_RUN_TABLES = ("queries", "neighbours", "votes", "predictions")
_MEASURE_TABLES = ("measure_attributes", "measure_coordinates", "measures")


def find(store: Store, name: str) -> Any:
    if not (found := store.select("runs", name=name)):
        raise unknown("run", name, [row.name for row in store.select("runs")])
    return found[0]


def settings_of(run: Any) -> dict[str, Any]:
    """The options that repeat a run's search today."""
    settings: dict[str, Any] = json.loads(run.settings)
    settings["scale"] = settings["scale"] or run.implied_scale
    return settings


def fresh_name(store: Store, key: int) -> str:
    while store.select("runs", name=f"run-{key}"):
        key += 1
    return f"run-{key}"


def write(store: Store, tables: Mapping[str, pa.Table]) -> None:
    for table, rows in tables.items():
        store.append(table, rows)


def drop(store: Store, run: Any) -> None:
    for table in *_RUN_TABLES, "runs":
        store.delete(table, run=run.run)
    drop_measures(store, run.dataset, run.run)
    if centroids := [row.example for row in store.select("examples", dataset=run.dataset, run=run.run)]:
        attributes = [row.attribute for row in store.select("attributes", dataset=run.dataset, version=run.version)]
        store.delete("example_values", attribute=attributes, example=centroids)
        store.delete("examples", dataset=run.dataset, run=run.run)


def drop_measures(store: Store, dataset: int, run: int | None) -> None:
    """Those of a run, or with None the dataset's own."""
    if keys := [row.measure for row in store.select("measures", dataset=dataset, run=run)]:
        for table in _MEASURE_TABLES:
            store.delete(table, measure=keys)

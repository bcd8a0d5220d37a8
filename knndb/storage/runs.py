"""Stored runs."""

import datetime
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from knndb.common.arrays import Ints
from knndb.common.errors import unknown
from knndb.storage import measures, tables
from knndb.storage.catalogue import Row
from knndb.storage.store import Store

_RUNS = (
    sa.select(tables.runs, tables.datasets.c.name.label("dataset_name"))
    .join(tables.datasets, tables.datasets.c.dataset == tables.runs.c.dataset)
    .order_by(tables.runs.c.run)
)


@dataclass(frozen=True)
class StoredRun:
    key: int
    name: str
    dataset: str
    dataset_key: int
    version: int
    task: str
    settings: dict[str, Any]  # the options that repeat its search today
    queries: int
    created_at: datetime.datetime
    model: str | None
    knndb_version: str | None
    calibration: dict[str, Any] | None  # of its probabilities
    held_out: str | None  # how, if its queries are examples


@dataclass(frozen=True)
class StoredQuery:
    """`texts` and `numbers` follow the attributes' positions."""

    name: str
    actual: str | None
    texts: list[str | None]
    numbers: list[float | None]
    neighbours: list[int]  # their keys
    votes: list[dict[str, Any]]  # its rows of `votes`
    prediction: dict[str, Any]  # its row of `predictions`; empty in a run that did not vote


def read_all(store: Store, dataset: int | None = None) -> list[StoredRun]:
    """Oldest first."""
    chosen = _RUNS if dataset is None else _RUNS.where(tables.runs.c.dataset == dataset)
    return [_run(row) for row in store.catalogue.rows(chosen)]


def get(store: Store, name: str) -> StoredRun | None:
    rows = store.catalogue.rows(_RUNS.where(tables.runs.c.name == name))
    return _run(rows[0]) if rows else None


def find(store: Store, name: str) -> StoredRun:
    run = get(store, name)
    if run is None:
        raise unknown("run", name, [each.name for each in read_all(store)])
    return run


def _run(row: Row) -> StoredRun:
    settings = json.loads(row.settings)
    settings["scale"] = settings["scale"] or row.implied_scale
    return StoredRun(
        key=row.run,
        name=row.name,
        dataset=row.dataset_name,
        dataset_key=row.dataset,
        version=row.version,
        task=row.task,
        settings=settings,
        queries=row.queries,
        created_at=row.created_at,
        model=row.model,
        held_out=row.held_out,
        knndb_version=row.knndb_version,
        calibration=json.loads(row.calibration or "null"),
    )


def find_query(store: Store, run: StoredRun, name: str) -> StoredQuery:
    rows = store.catalogue.select(tables.queries, run=run.key, name=name)
    if not rows:
        raise unknown("query", name, store.report("query_names", run=run.key)["name"].to_pylist(), f"run {run.name!r}")
    asked = rows[0]
    neighbours, votes, predictions = (
        store.catalogue.select(table, run=run.key, query=asked.query)
        for table in (tables.neighbours, tables.votes, tables.predictions)
    )
    outcomes = store.catalogue.select(tables.outcomes, run=run.key, query=asked.query)
    return StoredQuery(
        name=name,
        actual=outcomes[0].label if outcomes else asked.actual,
        texts=asked.texts or [None] * len(asked.numbers),
        numbers=asked.numbers,
        neighbours=[row.example for row in neighbours],
        votes=[row._asdict() for row in votes],
        prediction=predictions[0]._asdict() if predictions else {},
    )


def weights_of(store: Store, run: StoredRun) -> dict[str, float]:
    """The weights that it used, by attribute name."""
    return {row["attribute"]: row["weight"] for row in store.report("run_weights", key=run.key).to_pylist()}


def centroids_of(store: Store, run: StoredRun) -> Ints:
    """The keys of the centroids that it made for itself, rising."""
    rows = store.catalogue.select(tables.examples, dataset=run.dataset_key, run=run.key)
    return np.sort(np.array([row.example for row in rows], np.int32))


def new_key(store: Store) -> int:
    return store.catalogue.largest(tables.runs.c.run) + 1


def fresh_name(store: Store, key: int) -> str:
    while store.catalogue.select(tables.runs, name=f"run-{key}"):
        key += 1
    return f"run-{key}"


def count_queries(store: Store, key: int, queries: int) -> None:
    store.catalogue.update(tables.runs, {"queries": queries}, run=key)


def drop(store: Store, run: StoredRun) -> None:
    catalogue = store.catalogue
    for table in tables.queries, tables.neighbours, tables.votes, tables.predictions, tables.outcomes, tables.runs:
        catalogue.delete(table, run=run.key)
    measures.drop(store, run.dataset_key, run=run.key)
    centroids = centroids_of(store, run).tolist()
    if centroids:
        attributes = catalogue.select(tables.attributes, dataset=run.dataset_key, version=run.version)
        catalogue.delete(tables.example_values, attribute=[row.attribute for row in attributes], example=centroids)
        catalogue.delete(tables.examples, dataset=run.dataset_key, run=run.key)

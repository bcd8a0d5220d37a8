"""Stores answers as a run."""

import dataclasses

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.columns.spelling import texts_to_store
from knndb.common.arrays import Ints
from knndb.examples import reading, writing
from knndb.examples.on_cluster import ClusterTraining
from knndb.options.local_distances import WITH_LISTS
from knndb.options.settings import Settings
from knndb.prediction.model import Answer
from knndb.prediction.voting import Outcome
from knndb.runs.records import Origin, RunRecords
from knndb.storage import measures, runs
from knndb.storage.datasets import Dataset
from knndb.storage.measures import Tables
from knndb.storage.store import Store


class RunWriter:
    """Takes the place of any run of that name. Use it inside one transaction."""

    def __init__(self, store: Store, dataset: Dataset, name: str | None, origin: Origin) -> None:
        self._store, self._dataset, self._origin = store, dataset, origin
        self._key = runs.new_key(store)
        self.name = name or runs.fresh_name(store, self._key)
        replaced = None if name is None else runs.get(store, name)
        if replaced is not None:
            runs.drop(store, replaced)
        self._records = RunRecords(dataset, self.name, self._key)
        self._is_started = False
        self._centroids: Ints | None = None

    def add(self, answer: Answer) -> None:
        """One batch of queries after another."""
        self._add_search(answer, starts_fold=not self._is_started)
        self.add_votes(answer.outcome)

    def add_fold(self, answer: Answer, keys: Ints) -> None:
        """The search for the examples with these keys. The votes of all the folds come at the end."""
        rising = np.sort(keys)
        texts = reading.texts(self._store, self._dataset.schema.attributes, rising)
        queries = dataclasses.replace(
            answer.queries, texts=[each.take(np.searchsorted(rising, keys)) for each in texts]
        )
        self._add_search(dataclasses.replace(answer, queries=queries), starts_fold=True)

    def add_votes(self, outcome: Outcome) -> None:
        measures.write(self._store, self._records.of_votes(outcome))

    def _add_search(self, answer: Answer, starts_fold: bool) -> None:
        if starts_fold:
            self._records.start_fold(measures.new_key(self._store))
            self._centroids = self._save_centroids(answer) if answer.settings.prototypes == "centroid" else None
        if isinstance(answer.searched, ClusterTraining):
            answer.searched.keep_for_run(answer.neighbour_keys)
        measures.write(self._store, _with_stored_centroids(self._records.of_search(answer), self._centroids))
        if self._is_started:
            runs.count_queries(self._store, self._key, self._records.queries)
        else:
            measures.write(self._store, self._records.heading(answer, self._origin))
        self._is_started = True

    def _save_centroids(self, answer: Answer) -> Ints:
        """Keep them as examples that only this run sees. Returns their keys."""
        centroids, dataset = answer.searched.examples, self._dataset
        texts = texts_to_store(dataset.schema, centroids.cells)
        marks = {"until": dataset.version + 1, "run": self._key}
        return writing.add_with_values(self._store, dataset, centroids, centroids.labels, texts, **marks).keys


def as_if_stored(view: str, store: Store, dataset: Dataset, answer: Answer, centroids: Ints | None = None) -> pa.Table:
    """What the view `contributions` or `score_parts` would show of an answer. `centroids` are the keys of any."""
    records = RunRecords(dataset, "draft", run=0)
    records.start_fold(measure=0)
    tables = records.heading(answer, Origin())
    tables.update(_with_stored_centroids(records.of_search(answer), centroids))
    with store.session() as session:
        for table, draft in tables.items():
            session.put(f"draft_{table}", draft)
        return session.fetch(f"store/draft_{view}", **holes_for(answer.settings, dataset.schema))


def holes_for(settings: Settings, schema: Schema) -> dict[str, bool]:
    """What the macros of sql/stored_runs.sql need to plan for."""
    has_lists = any(schema.attributes[slot].type in WITH_LISTS for slot in schema.compared)
    return {"is_learned": settings.learns_distance, "has_lists": has_lists}


def _with_stored_centroids(tables: Tables, centroids: Ints | None) -> Tables:
    """In memory, a centroid's key is its position counted from the end: -1 for the last."""
    if centroids is None:
        return tables
    neighbours = tables["neighbours"]
    keys = centroids[neighbours["example"].to_numpy()]
    return dict(tables, neighbours=neighbours.drop_columns("example").append_column("example", [keys]))

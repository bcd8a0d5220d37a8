"""Stores answers as a run."""

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.spelling import texts_to_store
from knndb.examples import writing
from knndb.prediction.model import Answer
from knndb.runs.records import RunRecords
from knndb.storage import runs
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


class RunWriter:
    """Takes the place of any run of that name. Use it inside one transaction."""

    def __init__(self, store: Store, dataset: Dataset, name: str | None, queries: int) -> None:
        self._store, self._dataset, self._queries = store, dataset, queries
        self._key = runs.new_key(store)
        self.name = name or runs.fresh_name(store, self._key)
        replaced = None if name is None else runs.get(store, name)
        if replaced is not None:
            runs.drop(store, replaced)
        self._records = RunRecords(dataset, self.name, self._key, runs.new_measure_key(store))
        self._is_started = False
        self._last_centroid: int | None = None

    def add(self, answer: Answer) -> None:
        if not self._is_started:
            self._start(answer)
        tables = self._records.of(answer)
        if self._last_centroid is not None:
            tables["neighbours"] = _with_centroid_keys(tables["neighbours"], self._last_centroid)
        runs.write(self._store, tables)

    def _start(self, answer: Answer) -> None:
        self._is_started = True
        for table, rows in self._records.heading(answer, self._queries).items():
            self._store.append(table, rows)
        if answer.settings.prototypes == "centroid":
            self._last_centroid = self._save_centroids(answer)

    def _save_centroids(self, answer: Answer) -> int:
        """Keep them as examples that only this run sees. Returns the last one's key."""
        centroids, dataset = answer.searched.examples, self._dataset
        texts = texts_to_store(dataset.schema.attributes, centroids.cells)
        marks = {"until": dataset.version + 1, "run": self._key}
        return int(writing.add_with_values(self._store, dataset, centroids, centroids.labels, texts, **marks).keys[-1])


def contributions_of(store: Store, dataset: Dataset, answer: Answer, last_centroid: int | None = None) -> pa.Table:
    """What the view `contributions` would show if an answer were stored."""
    records = RunRecords(dataset, "draft", run=0, measure=0)
    tables = {**records.heading(answer, len(answer.queries)), **records.of(answer)}
    if last_centroid is not None:
        tables["neighbours"] = _with_centroid_keys(tables["neighbours"], last_centroid)
    with store.session() as session:
        for table, draft in tables.items():
            session.put(f"draft_{table}", draft)
        return session.fetch("store/draft_contributions")


def centroid_key(key: int, last_centroid: int) -> int:
    """In memory, centroids count up to the key -1."""
    return key + last_centroid + 1


def _with_centroid_keys(neighbours: pa.Table, last_centroid: int) -> pa.Table:
    keys = pc.add(neighbours["example"], centroid_key(0, last_centroid))
    return neighbours.drop_columns("example").append_column("example", keys)

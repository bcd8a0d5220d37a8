"""Stores an answer as a run."""

import dataclasses

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.spelling import texts_to_store
from knndb.examples import values as stored_examples
from knndb.prediction.answer import Answer
from knndb.runs import records
from knndb.storage import runs
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


def save(store: Store, dataset: Dataset, answer: Answer, texts: list[pa.Array | None], name: str | None) -> str:
    """Takes the place of any run of that name, and returns the name."""
    with store.transaction():
        key = store.next_key("runs", "run")
        name = name or runs.fresh_name(store, key)
        for replaced in store.select("runs", name=name):
            runs.drop(store, replaced)
        tables = records.run_tables(answer, dataset, texts, name, key, store.next_key("measures", "measure"))
        if answer.settings.prototypes == "centroid":
            tables["neighbours"] = with_centroid_keys(
                tables["neighbours"], _save_centroids(store, dataset, answer, key)
            )
        runs.write(store, tables)
    return name


def draft_contributions(store: Store, tables: dict[str, pa.Table]) -> pa.Table:
    """What the view `contributions` would show for a run that is not stored."""
    with store.session() as session:
        for table, draft in tables.items():
            session.put(f"draft_{table}", draft)
        return session.fetch("store/draft_contributions")


def _save_centroids(store: Store, dataset: Dataset, answer: Answer, run: int) -> int:
    """Keep them as examples that only this run sees. Returns the last one's key."""
    centroids = answer.searched.examples
    stored = dataclasses.replace(centroids, keys=stored_examples.new_keys(store, dataset.key, len(centroids)))
    texts = texts_to_store(dataset.schema.attributes, stored.cells)
    stored_examples.add_values(store, dataset.schema.attributes, stored.keys, stored.cells, texts)
    stored_examples.add(store, dataset, stored, stored.labels, until=dataset.version + 1, run=run)
    return int(stored.keys[-1])


def with_centroid_keys(neighbours: pa.Table, last_key: int) -> pa.Table:
    """In memory, centroids count up to the key -1."""
    keys = pc.add(neighbours["example"], last_key + 1)
    return neighbours.set_column(neighbours.column_names.index("example"), "example", keys)

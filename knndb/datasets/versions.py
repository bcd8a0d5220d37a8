"""Finishes a new version of a dataset: its statistics, its catalogue rows, its index and its measures."""

import dataclasses

import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import Ints
from knndb.common.errors import KnnError
from knndb.distances import records
from knndb.examples import values as stored_examples
from knndb.examples.batch import Examples
from knndb.examples.stored import StoredTraining
from knndb.examples.training import summarised
from knndb.index import stored
from knndb.storage import datasets, runs, sources
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


def start(store: Store, name: str, schema: Schema, replaced: Dataset | None, parent: str | None = None) -> Dataset:
    """A version with no examples yet, of a new dataset or in place of all that one holds."""
    blank = replaced or Dataset(store.next_key("datasets", "dataset"), name, 0, schema)
    dataset = blank.next_version(schema=datasets.with_attribute_keys(store, schema), parent=parent, rows_loaded=0)
    if replaced is not None:
        stored_examples.end(store, dataset, None)
        sources.forget_rows(store, dataset)
    return dataset


def finish(
    store: Store,
    dataset: Dataset,
    examples: Examples,
    previous: StoredTraining | None = None,
    gone_and_added: tuple[Ints, Ints] | None = None,
) -> StoredTraining:
    """`examples` are all of the version's. Given the keys that changed, the index is patched, not rebuilt."""
    if not len(examples):
        raise KnnError("That would leave no examples. To remove a whole dataset, use `datasets drop`.")
    pa.default_memory_pool().release_unused()
    index_before = stored.stored_index(previous) if previous else None
    schema = summarised(dataset.schema, examples.cells, keep_scales=dataset.parent is not None)
    training = StoredTraining(store, dataclasses.replace(dataset, schema=schema, size=len(examples)))
    training.examples = examples
    datasets.write(store, training.dataset, previous.dataset if previous else None)
    if gone_and_added is None:
        stored.build_index(training)
    else:
        stored.update_index(training, index_before, *gone_and_added)
    runs.drop_measures(store, dataset.key, None)
    runs.write(store, records.dataset_measures(training, dataset.key, store.next_key("measures", "measure")))
    return training

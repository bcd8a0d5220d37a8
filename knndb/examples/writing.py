"""Writes examples as attribute-value rows, and ends them."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, Ints, nullable
from knndb.examples.batch import Examples
from knndb.storage.datasets import Dataset, new_example_key
from knndb.storage.store import Store


def new_keys(first: int, count: int) -> Ints:
    return np.arange(first, first + count, dtype=np.int32)


def add(store: Store, dataset: Dataset, examples: Examples, ids: pa.Array, **marks: int) -> None:
    """Make examples part of a dataset from this version on."""
    rows = {
        "example": examples.keys,
        "name": ids,
        "label": examples.labels,
        "target": nullable(examples.targets),
        "draw": examples.draws,
    }
    store.append("examples", pa.table(rows), dataset=dataset.key, since=dataset.version, **marks)


def value_rows(
    attributes: Sequence[Attribute], keys: Ints, cells: Floats, texts: Sequence[pa.Array | None]
) -> pa.Table:
    """Attribute by attribute, which compresses best and lets one be read without the others."""
    no_text = pa.nulls(len(keys), pa.large_string())
    tables = []
    for attribute, numbers, text in zip(attributes, cells.T, texts, strict=True):
        owner = np.full(len(keys), attribute.key, np.int32)
        value = no_text if text is None else text
        tables.append(pa.table({"attribute": owner, "example": keys, "value": value, "number": nullable(numbers)}))
    return pa.concat_tables(tables)


def add_values(store: Store, rows: pa.Table) -> None:
    store.append("example_values", rows)


def add_with_values(
    store: Store, dataset: Dataset, examples: Examples, ids: pa.Array, texts: Sequence[pa.Array | None], **marks: int
) -> Examples:
    """Store examples that have their draws already. Returns them with their new keys."""
    keyed = dataclasses.replace(examples, keys=new_keys(new_example_key(store, dataset), len(examples)))
    add_values(store, value_rows(dataset.schema.attributes, keyed.keys, keyed.cells, texts))
    add(store, dataset, keyed, ids, **marks)
    return keyed


def end(store: Store, dataset: Dataset, keys: Ints) -> None:
    """Leave examples out of a dataset from this version on."""
    with store.holding("wanted", pa.table({"example": keys})):
        store.run("examples/end_examples", dataset=dataset.key, version=dataset.version, only_wanted=True)


def end_all(store: Store, dataset: Dataset) -> None:
    store.run("examples/end_examples", dataset=dataset.key, version=dataset.version, only_wanted=False)

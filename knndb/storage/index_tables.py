"""The tables that hold each dataset's search index. Their columns depend on the dataset."""

import json
from typing import Any

import pyarrow as pa

from knndb.common.arrays import Ints
from knndb.storage import tables
from knndb.storage.store import Store


def names(dataset: int) -> tuple[str, str, str]:
    """The tables of points, of boxes, and of the tree's nodes."""
    return f"_knndb_index.points_{dataset}", f"_knndb_index.boxes_{dataset}", f"_knndb_index.nodes_{dataset}"


def description(store: Store, dataset: int) -> Any:
    return next((json.loads(row.description) for row in store.catalogue.select(tables.indexes, dataset=dataset)), None)


def describe(store: Store, dataset: int, text: str) -> None:
    store.catalogue.delete(tables.indexes, dataset=dataset)
    store.catalogue.insert(tables.indexes, dataset=dataset, description=text)


def add(store: Store, name: str, rows: pa.Table) -> None:
    """The first rows create the table."""
    with store.holding("incoming", rows):
        store.connection.execute(f"CREATE TABLE IF NOT EXISTS {name} AS FROM incoming LIMIT 0")
        store.connection.execute(f"INSERT INTO {name} FROM incoming")


def replace_boxes(store: Store, name: str, boxes: pa.Table) -> None:
    with store.holding("widened", boxes):
        store.connection.execute(f"DELETE FROM {name} WHERE (level, node) IN (SELECT level, node FROM widened)")
    store.append(name, boxes)


def remove_points(store: Store, points: str, keys: Ints) -> None:
    if len(keys):
        with store.holding("gone", pa.table({"example": keys})):
            store.connection.execute(f"DELETE FROM {points} WHERE example IN (FROM gone)")


def drop(store: Store, dataset: int) -> None:
    store.catalogue.delete(tables.indexes, dataset=dataset)
    for name in names(dataset):
        store.connection.execute(f"DROP TABLE IF EXISTS {name}")

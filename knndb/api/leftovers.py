"""Clears the folders on a cluster that no dataset holds. Spark starts only if there are any."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from knndb.storage import folders
from knndb.storage.store import Store

if TYPE_CHECKING:
    from knndb.spark.link import Spark


def clear(store: Store, spark: "Spark | None" = None) -> list[str]:
    """Returns notes on any that stay."""
    if not folders.held_by(store, None):
        return []
    from knndb.cluster import folders as on_cluster

    return on_cluster.clear(store, spark)


@contextmanager
def cleared_after(store: Store, spark: "Spark") -> Iterator[list[str]]:
    """However the block ends. The notes are there once it has."""
    notes: list[str] = []
    try:
        yield notes
    finally:
        notes += clear(store, spark)

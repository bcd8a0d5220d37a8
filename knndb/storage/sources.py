"""What each dataset was loaded from, so that no output replaces a source and no rows go in twice by accident."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa

from knndb.storage import tables
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


def record_files(store: Store, dataset: Dataset, paths: Iterable[Path]) -> None:
    digests = [digest for path in paths for digest in _digests(store, path.resolve())]
    store.append("source_files", pa.table({"path_digest": digests}), dataset=dataset.key)


def loaded_from(store: Store, path: Path) -> str | None:
    """The name of a dataset that was loaded from this file, or from a folder that holds it."""
    path = path.resolve()
    digests = [digest for place in (path, *path.parents) for digest in _digests(store, place)]
    for row in store.catalogue.select(tables.source_files, path_digest=digests):
        return str(store.catalogue.select(tables.datasets, dataset=row.dataset)[0].name)
    return None


def _digests(store: Store, path: Path) -> list[str]:
    """Also of the way from the database, which holds when the two are moved together."""
    spellings = [str(path)]
    database = store.access.path
    if database is not None and database.anchor == path.anchor:
        spellings.append(os.path.relpath(path, database.parent))
    return [hashlib.sha256(os.fsencode(os.path.normcase(spelling))).hexdigest() for spelling in spellings]


def record_rows(store: Store, dataset: Dataset, digest: str) -> None:
    store.catalogue.insert(tables.loads, dataset=dataset.key, version=dataset.version, rows_digest=digest)


def version_that_added(store: Store, dataset: Dataset, digest: str) -> int | None:
    return min(
        (row.version for row in store.catalogue.select(tables.loads, dataset=dataset.key, rows_digest=digest)),
        default=None,
    )


def forget_rows(store: Store, dataset: Dataset) -> None:
    store.catalogue.delete(tables.loads, dataset=dataset.key)

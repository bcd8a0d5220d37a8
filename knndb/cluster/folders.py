"""Checks the folders that a dataset holds, and removes those that none does."""

import contextlib
import hashlib
from collections.abc import Sequence

from knndb.common.errors import KnnError, UsageError
from knndb.spark import connected, failures
from knndb.spark.link import Spark
from knndb.spark.urls import url_of, without_wildcards
from knndb.storage import folders
from knndb.storage.datasets import Dataset
from knndb.storage.folders import Folder
from knndb.storage.store import Store

_REMEDY = "Put it back as it was, or load the dataset again with --replace."


def name_of(url: str) -> str:
    return url.rpartition("/")[2]


def check_same_staging(dataset: Dataset, staging: str | None) -> None:
    assert dataset.cluster is not None
    if staging is not None and url_of(staging) != dataset.cluster.staging:
        raise UsageError(f"{dataset.name!r} is under {dataset.cluster.staging}, so leave out --staging.")


def listings(spark: Spark, urls: Sequence[str]) -> list[str] | None:
    """For each folder, a digest of its files' names and lengths. None if one of them is not there."""
    found = spark.listing([without_wildcards(url) for url in urls])
    if found is None:
        return None
    digests = {name_of(url): hashlib.sha256() for url in urls}
    for file in found.to_pylist():
        folder, *below = file["path"].split("/")[-3:]
        digests.get(folder, hashlib.sha256()).update(repr((below, file["length"])).encode())
    return [digest.hexdigest() for digest in digests.values()]


def checked(spark: Spark, store: Store, dataset: Dataset) -> list[Folder]:
    """The dataset's folders, once they have been seen to hold the files that they were given."""
    assert dataset.cluster is not None
    held = folders.held_by(store, dataset.key)
    found = listings(spark, [folder.url for folder in held])
    if found is None:
        raise KnnError(f"A folder of {dataset.name!r} is missing from {dataset.cluster.staging}. {_REMEDY}")
    for folder, listing in zip(held, found, strict=True):
        if listing != folder.listing:
            raise altered(folder.url)
    return held


def altered(url: str) -> KnnError:
    return KnnError(f"{url} has been altered since knndb wrote it. {_REMEDY}")


def clear(store: Store, spark: Spark | None) -> list[str]:
    """Remove what failed jobs, earlier versions and dropped datasets have left. Returns notes on what stays.

    Without `spark`, each folder is reached through the program's session, or else through the master that wrote it.
    """
    notes = []
    for folder in folders.held_by(store, None):
        try:
            if folder.is_own:
                _remove(folder, spark)
            else:
                notes.append(
                    f"{folder.url} stays, since the database was elsewhere when it was made, and may still be."
                )
            folders.forget(store, folder.url)
        except KnnError as error:
            return [*notes, f"{folder.url} stays until a later `load`, `datasets drop` or `compact`. {error}"]
    return notes


def _remove(folder: Folder, spark: Spark | None) -> None:
    connection = contextlib.nullcontext(spark) if spark else connected(None, None, folder.master)
    with connection as reached, failures.explained():
        reached.remove(folder.url)

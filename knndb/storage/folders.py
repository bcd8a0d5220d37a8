"""The folders that knndb has had Spark write. They change hands in the transaction that makes a version."""

import hashlib
import os
import secrets
from dataclasses import dataclass

import pyarrow as pa

from knndb.common.arrays import from_bytes, to_bytes
from knndb.storage import tables
from knndb.storage.store import Store

ROWS, INDEX, SCRATCH = "rows", "index", "scratch"


@dataclass(frozen=True)
class Folder:
    url: str
    role: str
    master: str
    is_own: bool  # whether this database made it, and not one that this is a copy of
    listing: str | None
    top: str | None


def reserve(store: Store, staging: str, master: str, role: str) -> str:
    """A new folder's URL. It is committed at once, so that a later command knows of it if this one is killed."""
    url = f"{staging}/knndb-{secrets.token_hex(8)}-{role}"
    with store.transaction():
        store.catalogue.insert(tables.folders, url=url, role=role, master=master, owner=_owner(store))
    return url


def hold(store: Store, url: str, dataset: int, version: int, listing: str, top: str | None = None) -> None:
    changes = {"held_by": dataset, "version": version, "listing": listing, "top": top}
    store.catalogue.update(tables.folders, changes, url=url)


def release(store: Store, **which: int | str) -> None:
    """`which` is a `url`, or the dataset that they are `held_by`."""
    store.catalogue.update(tables.folders, {"held_by": None}, **which)


def held_by(store: Store, dataset: int | None) -> list[Folder]:
    """Oldest first. Those that None holds are left over."""
    rows = sorted(store.catalogue.select(tables.folders, held_by=dataset), key=lambda row: (row.version or 0, row.url))
    owner = _owner(store)
    return [Folder(row.url, row.role, row.master, row.owner == owner, row.listing, row.top) for row in rows]


def forget(store: Store, url: str) -> None:
    with store.transaction():
        store.catalogue.delete(tables.folders, url=url)
        store.catalogue.delete(tables.folder_boxes, url=url)


def read_boxes(store: Store, url: str, measure: str) -> pa.Table | None:
    rows = store.catalogue.select(tables.folder_boxes, url=url, measure=measure)
    return from_bytes(rows[0].boxes) if rows else None


def write_boxes(store: Store, url: str, measure: str, boxes: pa.Table) -> None:
    store.catalogue.delete(tables.folder_boxes, url=url, measure=measure)
    store.append("folder_boxes", pa.table({"url": [url], "measure": [measure], "boxes": [to_bytes(boxes)]}))


def _owner(store: Store) -> str:
    return hashlib.sha256(os.fsencode(store.access.path or "")).hexdigest()

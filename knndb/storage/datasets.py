"""The catalogue of datasets: their versions, attributes and vocabularies."""

import dataclasses
import json
import math
import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from knndb.columns.schema import Attribute, Conventions, Schema
from knndb.columns.summary import Summary
from knndb.columns.words import Words
from knndb.common.arrays import whole
from knndb.common.errors import KnnError, unknown
from knndb.storage import folders, formats, index_tables, measures, runs, tables
from knndb.storage.catalogue import Row
from knndb.storage.store import Store

_VERSIONS = sa.select(tables.versions).join(tables.datasets, tables.datasets.c.dataset == tables.versions.c.dataset)


@dataclass(frozen=True)
class OnCluster:
    """Where a dataset's examples are if they are not in the file, and what only a job could count."""

    staging: str  # a URL
    master: str
    labelled: int = 0
    class_count: int = 0


@dataclass(frozen=True, eq=False)
class Dataset:
    """One version of a dataset."""

    key: int
    name: str
    version: int
    schema: Schema
    size: int = 0
    rows_loaded: int = 0
    parent: str | None = None
    token: str = ""  # names this version in caches, across databases
    cluster: OnCluster | None = None

    def next_version(self, **changes: Any) -> "Dataset":
        return dataclasses.replace(self, version=self.version + 1, token=secrets.token_hex(8), **changes)


def names(store: Store) -> list[str]:
    return sorted(row.name for row in store.catalogue.select(tables.datasets))


def token_of(store: Store, name: str, version: int | None = None) -> str:
    current = {row["name"]: row["token"] for row in store.fetch_again("store/tokens").to_pylist()}
    return str(current[name] if version is None and name in current else _version(store, name, version).token)


def is_on_cluster(store: Store, name: str) -> bool:
    return _version(store, name, None).staging is not None


def read(store: Store, name: str, version: int | None = None) -> Dataset:
    """As it is now, or at an earlier version."""
    row = _version(store, name, version)
    conventions = json.loads(row.conventions)
    conventions.update({key: tuple(value) for key, value in conventions.items() if isinstance(value, list)})
    schema = Schema(_attributes(store, row.dataset, row.version), Conventions(**conventions))
    cluster = None if row.staging is None else OnCluster(row.staging, row.master, row.labelled, row.class_count)
    sizes = row.examples, row.rows_loaded
    return Dataset(row.dataset, name, row.version, schema, *sizes, row.parent, row.token, cluster)


def _version(store: Store, name: str, version: int | None) -> Row:
    wanted = tables.datasets.c.version if version is None else version
    rows = store.catalogue.rows(_VERSIONS.where(tables.datasets.c.name == name, tables.versions.c.version == wanted))
    if rows:
        return rows[0]
    kept = sorted(row.version for row in store.catalogue.rows(_VERSIONS.where(tables.datasets.c.name == name)))
    if kept:
        raise KnnError(
            f"Dataset {name!r} has no version {version}; its latest is {kept[-1]}. "
            "`compact` keeps only the earlier versions that runs were made on."
        )
    if not names(store):
        raise KnnError(f"No dataset {name!r}: this database has none yet. Add one with `knndb load`.")
    raise unknown("dataset", name, names(store))


def _attributes(store: Store, dataset: int, version: int) -> tuple[Attribute, ...]:
    rows = sorted(
        store.catalogue.select(tables.attributes, dataset=dataset, version=version), key=lambda row: row.position
    )
    words = store.fetch("store/words", dataset=dataset, version=version)
    owners = words["attribute"].to_numpy()
    spellings, keys = (whole(words[column]).cast(pa.large_string()) for column in ("spelling", "folded"))
    attributes = []
    for row in rows:
        own = slice(*np.searchsorted(owners, [row.attribute, row.attribute + 1]))
        attributes.append(_attribute(row, Words(spellings[own], keys[own])))
    return tuple(attributes)


def _attribute(row: Row, words: Words) -> Attribute:
    statistics = {field.name: getattr(row, field.name) for field in dataclasses.fields(Summary)}
    return Attribute(
        name=row.name,
        type=row.type,
        compared=row.compared,
        words=words,
        range=None if row.declared_low is None else (row.declared_low, row.declared_high),
        distance=row.distance,
        parameter=row.parameter,
        parts=row.parts,
        part_of=row.part_of,
        summary=Summary(**{name: value for name, value in statistics.items() if value is not None}),
        missing=row.missing,
        key=row.attribute,
    )


def new_key(store: Store) -> int:
    return store.catalogue.largest(tables.datasets.c.dataset) + 1


def new_example_key(store: Store, dataset: Dataset) -> int:
    return store.catalogue.largest(tables.examples.c.example, dataset=dataset.key) + 1


def with_attribute_keys(store: Store, schema: Schema) -> Schema:
    """Give a key to each attribute that has no stored values yet."""
    first = store.catalogue.largest(tables.attributes.c.attribute) + 1
    keyed = [
        attribute if attribute.key >= 0 else dataclasses.replace(attribute, key=first + slot)
        for slot, attribute in enumerate(schema.attributes)
    ]
    return Schema(tuple(keyed), schema.conventions)


def write(store: Store, dataset: Dataset, previous: Dataset | None) -> None:
    """Record a version and make it the current one. Counts that can be made again from the file go."""
    catalogue = store.catalogue
    catalogue.delete(tables.datasets, dataset=dataset.key)
    in_file = [row.version for row in catalogue.select(tables.versions, dataset=dataset.key, staging=None)]
    if in_file:
        catalogue.delete(tables.class_counts, dataset=dataset.key, version=in_file)
        catalogue.delete(tables.value_counts, dataset=dataset.key, version=in_file)
    catalogue.insert(tables.datasets, dataset=dataset.key, name=dataset.name, version=dataset.version)
    catalogue.insert(
        tables.versions,
        dataset=dataset.key,
        version=dataset.version,
        token=dataset.token,
        label=dataset.schema.conventions.label,
        conventions=json.dumps(dataclasses.asdict(dataset.schema.conventions)),
        examples=dataset.size,
        rows_loaded=dataset.rows_loaded,
        parent=dataset.parent,
        created_at=formats.now(),
        **({} if dataset.cluster is None else vars(dataset.cluster)),
    )
    attributes = dataset.schema.attributes
    rows = pa.Table.from_pylist([_attribute_row(slot, attribute) for slot, attribute in enumerate(attributes)])
    store.append("attributes", rows, dataset=dataset.key, version=dataset.version)
    stored = {attribute.key: len(attribute.words) for attribute in previous.schema.attributes} if previous else {}
    added = [_new_words(each, stored.get(each.key, 0)) for each in attributes if each.has_words]
    if added:
        store.append("words", pa.concat_tables(added))


def _attribute_row(slot: int, attribute: Attribute) -> dict[str, Any]:
    declared_low, declared_high = attribute.range or (None, None)
    return {
        "position": slot,
        "attribute": attribute.key,
        "name": attribute.name,
        "type": attribute.type,
        "compared": attribute.compared,
        "distance": attribute.distance,
        "parameter": attribute.parameter,
        "parts": attribute.parts,
        "part_of": attribute.part_of,
        "declared_low": declared_low,
        "declared_high": declared_high,
        "missing": attribute.missing,
        **{name: None if math.isnan(it) else it for name, it in vars(attribute.summary).items()},
    }


def _new_words(attribute: Attribute, stored: int) -> pa.Table:
    codes = np.arange(stored, len(attribute.words))
    return pa.table(
        {
            "attribute": np.full(len(codes), attribute.key),
            "code": codes,
            "spelling": attribute.words.spellings[stored:],
            "folded": attribute.words.keys[stored:],
        }
    )


def drop(store: Store, dataset: Dataset) -> None:
    """Remove a dataset with its runs, its index and all else that belongs to it."""
    for run in runs.read_all(store, dataset.key):
        runs.drop(store, run)
    measures.drop(store, dataset.key)
    index_tables.drop(store, dataset.key)
    folders.release(store, held_by=dataset.key)
    attributes = sorted({row.attribute for row in store.catalogue.select(tables.attributes, dataset=dataset.key)})
    for table in tables.example_values, tables.words, tables.word_distances, tables.inherited_counts:
        store.catalogue.delete(table, attribute=attributes)
    for table in tables.metadata.tables.values():
        if "dataset" in table.c:
            store.catalogue.delete(table, dataset=dataset.key)

"""The catalogue of datasets: their versions, attributes and vocabularies."""

import dataclasses
import json
import math
import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Attribute, Conventions, Schema
from knndb.columns.summary import Summary
from knndb.columns.words import Words
from knndb.common.arrays import whole
from knndb.common.errors import KnnError, unknown
from knndb.storage import formats
from knndb.storage.store import Store

_TABLES_BY_DATASET = (
    "examples",
    "attributes",
    "versions",
    "weights",
    "weight_sets",
    "models",
    "source_files",
    "loads",
    "value_counts",
    "datasets",
)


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
    token: str = ""

    def next_version(self, **changes: Any) -> "Dataset":
        return dataclasses.replace(self, version=self.version + 1, token=secrets.token_hex(8), **changes)


def current_version(store: Store, name: str) -> Any:
    """The row of `versions` for a dataset as it is now."""
    if not (found := store.select("datasets", name=name)):
        if not (names := [row.name for row in store.select("datasets")]):
            raise KnnError(f"No dataset {name!r}: this database has none yet. Add one with `knndb load`.")
        raise unknown("dataset", name, names)
    return store.select("versions", dataset=found[0].dataset, version=found[0].version)[0]


def read(store: Store, name: str, version: Any) -> Dataset:
    rows = sorted(
        store.select("attributes", dataset=version.dataset, version=version.version), key=lambda row: row.position
    )
    words = store.fetch("store/words", dataset=version.dataset, version=version.version)
    owners = words["attribute"].to_numpy()
    spellings, keys = (whole(words[column]).cast(pa.large_string()) for column in ("spelling", "folded"))

    def attribute(row: Any) -> Attribute:
        span = slice(*np.searchsorted(owners, [row.attribute, row.attribute + 1]))
        statistics = {field.name: getattr(row, field.name) for field in dataclasses.fields(Summary)}
        summary = Summary(**{name: value for name, value in statistics.items() if value is not None})
        declared = None if row.declared_low is None else (row.declared_low, row.declared_high)
        vocabulary = Words(spellings[span], keys[span])
        return Attribute(
            name=row.name,
            type=row.type,
            compared=row.compared,
            words=vocabulary,
            range=declared,
            distance=row.distance,
            parameter=row.parameter,
            summary=summary,
            missing=row.missing,
            key=row.attribute,
        )

    stored = json.loads(version.conventions)
    stored |= {name: tuple(it) for name, it in stored.items() if isinstance(it, list)}
    conventions = Conventions(**stored)
    schema = Schema(tuple(map(attribute, rows)), conventions)
    return Dataset(
        version.dataset,
        name,
        version.version,
        schema,
        version.examples,
        version.rows_loaded,
        version.parent,
        version.token,
    )


def with_attribute_keys(store: Store, schema: Schema) -> Schema:
    """Give a key to each attribute that has no stored values yet."""
    first = store.next_key("attributes", "attribute")
    keyed = [
        attribute if attribute.key >= 0 else dataclasses.replace(attribute, key=first + slot)
        for slot, attribute in enumerate(schema.attributes)
    ]
    return Schema(tuple(keyed), schema.conventions)


def write(store: Store, dataset: Dataset, previous: Dataset | None) -> None:
    """Record a version and make it the current one."""
    store.delete("datasets", dataset=dataset.key)
    store.insert("datasets", dataset=dataset.key, name=dataset.name, version=dataset.version)
    store.insert(
        "versions",
        dataset=dataset.key,
        version=dataset.version,
        token=dataset.token,
        label=dataset.schema.conventions.label,
        conventions=json.dumps(dataclasses.asdict(dataset.schema.conventions)),
        examples=dataset.size,
        rows_loaded=dataset.rows_loaded,
        parent=dataset.parent,
        created_at=formats.now(),
    )
    attributes = dataset.schema.attributes
    rows = pa.Table.from_pylist([_attribute_row(slot, attribute) for slot, attribute in enumerate(attributes)])
    store.append("attributes", rows, dataset=dataset.key, version=dataset.version)
    stored = {attribute.key: len(attribute.words) for attribute in previous.schema.attributes} if previous else {}
    if added := [_new_words(each, stored.get(each.key, 0)) for each in attributes if each.has_words]:
        store.append("words", pa.concat_tables(added))


def _attribute_row(slot: int, attribute: Attribute) -> dict[str, Any]:
    low, high = attribute.range or (None, None)
    summary = {name: None if math.isnan(it) else it for name, it in dataclasses.asdict(attribute.summary).items()}
    described = {
        name: getattr(attribute, name) for name in ("name", "type", "compared", "distance", "parameter", "missing")
    }
    return (
        {"position": slot, "attribute": attribute.key, "declared_low": low, "declared_high": high} | described | summary
    )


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


def drop(store: Store, key: int) -> None:
    """Remove a dataset's own rows. Its runs, measures and index are dropped by their modules."""
    attributes = sorted({row.attribute for row in store.select("attributes", dataset=key)})
    for table in "example_values", "words", "word_distances", "inherited_counts":
        store.delete(table, attribute=attributes)
    for table in _TABLES_BY_DATASET:
        store.delete(table, dataset=key)

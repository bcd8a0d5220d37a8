"""Stored measures: the rows from which SQL works out the distances of a run, of a saved model, or of `nearest`."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from knndb.storage import tables
from knndb.storage.store import Store

Tables = dict[str, pa.Table]

_TABLES = (
    tables.measures,
    tables.measure_attributes,
    tables.measure_coordinates,
    tables.curves,
    tables.measure_vocabularies,
)


def new_key(store: Store) -> int:
    return store.catalogue.largest(tables.measures.c.measure) + 1


def keys_of(store: Store, dataset: int, **owner: Any) -> list[int]:
    """`owner` may give a `run` and a `model`. A dataset's own measures have None for both."""
    return [row.measure for row in store.catalogue.select(tables.measures, dataset=dataset, **owner)]


def read(store: Store, key: int) -> Tables:
    """A row of its `vocabularies` has the attribute and the role too."""
    found = {name: store.table(name, measure=key) for name in ("measures", "measure_attributes", "curves")}
    return {**found, "vocabularies": store.fetch("store/vocabularies", measure=key)}


def write(store: Store, rows_by_table: Mapping[str, pa.Table]) -> None:
    for table, rows in rows_by_table.items():
        store.append(table, _not_stored_yet(store, rows) if table == "vocabularies" and len(rows) else rows)


def _not_stored_yet(store: Store, vocabularies: pa.Table) -> pa.Table:
    stored = store.catalogue.rows(sa.select(tables.vocabularies.c.vocabulary).distinct())
    digests = pa.array([row.vocabulary for row in stored], pa.string())
    return vocabularies.filter(pc.invert(pc.is_in(vocabularies["vocabulary"], digests)))


def drop(store: Store, dataset: int, **owner: Any) -> None:
    keys = keys_of(store, dataset, **owner)
    had_vocabularies = keys and store.catalogue.select(tables.measure_vocabularies, measure=keys)
    for table in _TABLES if keys else ():
        store.catalogue.delete(table, measure=keys)
    if had_vocabularies:
        store.run("store/forget_vocabularies")

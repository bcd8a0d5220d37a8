"""Changes how a stored attribute is read or compared. Old runs keep the values that they used."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from knndb.columns.column import Columns
from knndb.columns.schema import Attribute, Schema
from knndb.columns.spelling import spelled
from knndb.columns.summary import Summary
from knndb.common.errors import KnnError
from knndb.datasets import versions
from knndb.datasets.distance_tables import word_distances
from knndb.examples import reading, writing
from knndb.examples.reading import Selection
from knndb.examples.stored import StoredTraining
from knndb.options.sources import ReadOptions
from knndb.readers import Sheet
from knndb.staging import incoming
from knndb.storage import datasets, models


def change_attribute(
    before: StoredTraining, slot: int, changed: Attribute, table: Columns | None, options: ReadOptions
) -> StoredTraining:
    if before.keeps_parent_scales:
        raise KnnError(
            f"These prototypes measure distance as {before.dataset.parent!r} did. Change that, and make them again."
        )
    if slot == before.schema.example_weight_slot:
        raise KnnError(f"{changed.name!r} holds the example weights. To use it otherwise, load again with --replace.")
    current, conventions = before.schema.attributes[slot], before.schema.conventions
    if changed.words is not current.words or changed.type != current.type or table is not None:
        anew = _read_anew(before, current, changed, table, options)
        changed, conventions = anew.attributes[0], anew.conventions
    attributes = list(before.schema.attributes)
    attributes[slot] = changed
    for part in before.schema.parts(slot):
        attributes[part] = dataclasses.replace(attributes[part], compared=changed.compared)
    schema = Schema(tuple(attributes), conventions)
    if not schema.compared:
        raise KnnError("That would leave no attribute to compare.")
    models.drop_fitted_parts(before.store, before.dataset)
    return versions.finish(before.store, before.dataset.next_version(schema=schema), before.dataset)


def _read_anew(
    before: StoredTraining, current: Attribute, changed: Attribute, table: Columns | None, options: ReadOptions
) -> Schema:
    """Store the values again, under a new key. Returns the schema of that one attribute."""
    store, conventions = before.store, before.schema.conventions
    keys = reading.keys(store, Selection.of(before.dataset))
    with incoming.reread(_as_written(before, current), changed, conventions, options, store.resources) as source:
        (changed,) = source.schema.attributes
        distances = None
        if table is not None:
            changed, distances = word_distances(table, changed, conventions)
        unkeyed = Schema((dataclasses.replace(changed, key=-1, summary=Summary()),), source.schema.conventions)
        schema = datasets.with_attribute_keys(store, unkeyed)
        done = 0
        for rows in source.batches():
            own_keys = keys[done : done + len(rows)]
            writing.add_values(store, writing.value_rows(schema.attributes, own_keys, rows.cells, rows.texts))
            done += len(rows)
    if distances is not None:
        store.append("word_distances", distances, attribute=schema.attributes[0].key)
    return schema


def _as_written(training: StoredTraining, attribute: Attribute) -> Iterator[Sheet]:
    store, origin, done = training.store, f"dataset {training.dataset.name!r}", 0
    for batch in reading.batches(store, [attribute], Selection.of(training.dataset), store.resources.batch_rows(4)):
        (texts,) = reading.texts(store, [attribute], batch.keys)
        row_numbers = done + np.arange(1, len(batch) + 1)
        yield Sheet(origin, [attribute.name], [spelled(attribute, batch.cells[:, 0], texts)], row_numbers)
        done += len(batch)

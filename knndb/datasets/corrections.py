"""Changes to a stored dataset. Each makes a new version, and leaves what old runs refer to as it is."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.column import Columns
from knndb.columns.schema import ALWAYS_MISSING, Attribute, Schema
from knndb.columns.spelling import spelled
from knndb.columns.values import read_attribute, read_labels
from knndb.columns.words import text_array
from knndb.common.arrays import Floats, Ints, mask
from knndb.common.errors import KnnError, unknown
from knndb.datasets import versions
from knndb.examples import values as stored_examples
from knndb.examples.batch import draws_for
from knndb.examples.stored import StoredTraining
from knndb.options.sources import ReadOptions
from knndb.readers import Sheet
from knndb.storage import datasets

_IDS_TO_SUGGEST_FROM = 5000


def rows_named(training: StoredTraining, ids: pa.Array) -> Ints:
    names = stored_examples.names(training.store, training.dataset)
    found = pc.index_in(ids, names)
    if found.null_count:
        absent = ids.filter(found.is_null())[0].as_py()
        raise unknown(
            "example", absent or "", names[:_IDS_TO_SUGGEST_FROM].to_pylist(), f"dataset {training.dataset.name!r}"
        )
    rows: Ints = found.to_numpy()
    return rows


def remove(before: StoredTraining, ids: Sequence[str]) -> StoredTraining:
    store, rows = before.store, np.unique(rows_named(before, text_array(ids)))
    dataset, keys = before.dataset.next_version(), before.examples.keys[rows]
    remaining = before.examples.take(np.delete(np.arange(before.size), rows))
    stored_examples.end(store, dataset, keys)
    return versions.finish(store, dataset, remaining, before, (keys, keys[:0]))


def check_still_labelled(training: StoredTraining, audit: Columns, id_position: int, labels: tuple[int, int]) -> None:
    """An example must have the label that an audit found or suggested. If not, its id may be another's by now."""
    ids = audit.all[id_position].text
    current = training.examples.labels.take(rows_named(training, ids))
    found, suggested = (
        read_labels(audit.all[at], training.class_words, training.schema.conventions, False)[0] for at in labels
    )
    is_stale = mask(pc.not_equal(current, found)) & ~mask(pc.equal(current, suggested))
    for row in np.flatnonzero(is_stale)[:1]:
        raise KnnError(
            f"{audit.sheet.place(row)} says that example {ids[row].as_py()!r} is {found[row].as_py()!r}, but it is "
            f"{current[row].as_py()!r}. Audit again, or remove the column `label` to relabel it anyway."
        )


def relabel(
    before: StoredTraining, changes: Columns, id_position: int, label_position: int
) -> tuple[StoredTraining, pa.Table]:
    store, old, conventions = before.store, before.examples, before.schema.conventions
    if conventions.label is None:
        raise KnnError(f"Dataset {before.dataset.name!r} has no label column. Load it again with --label.")
    ids = changes.all[id_position].text
    rows = rows_named(before, ids)
    if len(repeats := changes.all[id_position].rows_where(changes.all[id_position].counts > 1)):
        raise KnnError(f"Example {ids[repeats[0]].as_py()!r} is given more than one label.")
    new_labels, new_targets = read_labels(changes.all[label_position], before.class_words, conventions, True)
    picks = np.arange(len(old))
    picks[rows] = len(old) + np.arange(len(rows))
    labels, targets = (pa.concat_arrays([old.labels, new_labels]).take(picks), np.r_[old.targets, new_targets][picks])
    draws = old.draws.copy()
    draws[rows] = draws_for(before.schema, old.cells, labels, picks)[rows]
    examples = dataclasses.replace(old, labels=labels, targets=targets, draws=draws)
    dataset, keys = before.dataset.next_version(), old.keys[rows]
    stored_examples.end(store, dataset, keys)
    stored_examples.add(store, dataset, examples.take(rows), ids)
    moves = pa.table({"example": ids, "before": old.labels.take(rows), "after": new_labels})
    return versions.finish(store, dataset, examples, before, (keys, keys)), moves


def change_attribute(
    before: StoredTraining, slot: int, changed: Attribute, table: Columns | None, options: ReadOptions
) -> StoredTraining:
    """An attribute that is read anew gets a new key, so that old runs keep the old values."""
    store, examples, conventions = before.store, before.examples, before.schema.conventions
    current, attributes = before.schema.attributes[slot], list(before.schema.attributes)
    is_read_anew = changed.words is not current.words or changed.type != current.type or table is not None
    if before.keeps_parent_scales:
        raise KnnError(
            f"These prototypes measure distance as {before.dataset.parent!r} did. Change that, and make them again."
        )
    distances = None
    if is_read_anew:
        written = spelled(current, examples.cells[:, slot], stored_examples.texts(store, [current], examples.keys)[0])
        column = Columns(Sheet(f"dataset {before.dataset.name!r}", [current.name], [written]), options).all[0]
        changed, reading = read_attribute(column, changed, conventions, is_training=True)
        conventions = conventions.with_unit(changed.name, reading.unit)
        if table is not None:
            changed, distances = _word_distances(table, changed, before)
        changed = dataclasses.replace(changed, key=-1)
        examples = dataclasses.replace(examples, cells=examples.cells.copy(order="F"))
        examples.cells[:, slot] = reading.numbers
    attributes[slot] = changed
    schema = datasets.with_attribute_keys(store, Schema(tuple(attributes), conventions))
    if not schema.compared:
        raise KnnError("That would leave no attribute to compare.")
    if is_read_anew:
        stored_examples.add_values(
            store, [schema.attributes[slot]], examples.keys, examples.cells[:, [slot]], [reading.texts]
        )
    if distances is not None:
        store.append("word_distances", distances, attribute=schema.attributes[slot].key)
    return versions.finish(store, before.dataset.next_version(schema=schema), examples, before)


def _word_distances(table: Columns, attribute: Attribute, training: StoredTraining) -> tuple[Attribute, pa.Table]:
    """A pair holds both ways round, unless the other way is listed too."""
    conventions = training.schema.conventions
    firsts, seconds, distances = _as_pairs(table)
    codes = []
    for words in firsts, seconds:
        column = Columns(Sheet(table.sheet.origin, [attribute.name], [words]), table.options).all[0]
        attribute, reading = read_attribute(column, attribute, conventions, is_training=False)
        codes.append(reading.numbers)
    listed: dict[tuple[int, int], float] = {}
    for row, (first, second, distance) in enumerate(zip(*codes, distances, strict=True)):
        pair = f"{table.sheet.origin}: the distance from {firsts[row].as_py()!r} to {seconds[row].as_py()!r}"
        if np.isnan(first + second + distance) or distance < 0 or (first == second and distance > 0):
            raise KnnError(f"{pair} must be a number of at least 0 between two values, and 0 from a value to itself.")
        if listed.setdefault((int(first), int(second)), distance) != distance:
            raise KnnError(f"{pair} is given twice.")
    listed = {(second, first): distance for (first, second), distance in listed.items()} | listed
    rows = [{"query_code": first, "example_code": second, "distance": it} for (first, second), it in listed.items()]
    return attribute, pa.Table.from_pylist(rows)


def _as_pairs(table: Columns) -> tuple[pa.Array, pa.Array, Floats]:
    """Three columns (value, value, distance), or a square with the values along its top and its side."""
    first, *others = table.all
    is_square = (
        bool(others) and mask(pc.is_in(pc.utf8_lower(text_array([each.name for each in others])), first.folded)).all()
    )
    if not len(first) or not (is_square or len(others) == 2):
        raise KnnError(
            f"{table.sheet.origin} must have three columns (value, value, distance), or be a square of distances."
        )
    readings = [column.as_numbers(ALWAYS_MISSING) for column in (others if is_square else others[1:])]
    for column, reading in zip(others[-len(readings) :], readings, strict=True):
        if len(reading.strays):
            raise KnnError(f"{column.describe(reading.strays[0])} is not a distance.")
    if not is_square:
        return first.text, others[0].text, readings[0].numbers
    distances = np.concatenate([reading.numbers for reading in readings])
    seconds = text_array([column.name for column in others for _ in range(len(first))])
    given = ~np.isnan(distances)
    return pa.concat_arrays([first.text] * len(others)).filter(given), seconds.filter(given), distances[given]

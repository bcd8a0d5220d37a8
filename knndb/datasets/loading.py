"""Stores the rows of a file as a new dataset, in place of one, or after the examples that one has."""

import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.rows import Rows
from knndb.columns.spelling import spelled_ends
from knndb.common.arrays import Ints, mask
from knndb.common.errors import KnnError
from knndb.datasets import versions
from knndb.examples import values as stored_examples
from knndb.examples.batch import Examples, digest_of, draws_for
from knndb.examples.stored import StoredTraining
from knndb.storage import sources
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store


def create(store: Store, name: str, rows: Rows, replaced: Dataset | None) -> StoredTraining:
    dataset = versions.start(store, name, rows.schema, replaced)
    labels = _labels(rows)
    keys = stored_examples.new_keys(store, dataset.key, len(rows))
    examples = Examples(
        keys, rows.cells, labels, rows.targets, draws_for(rows.schema, rows.cells, labels, _precedence(rows))
    )
    _add(store, dataset, examples, rows)
    return versions.finish(store, dataclasses.replace(dataset, rows_loaded=len(rows)), examples)


def append(store: Store, before: StoredTraining, rows: Rows, again: bool) -> StoredTraining:
    old, dataset = before.examples, before.dataset.next_version(schema=rows.schema)
    if rows.ids is not None:
        taken = mask(pc.is_in(ids := stored_examples.names(store, before.dataset), rows.ids))
        if taken.any():
            raise KnnError(f"The dataset already has an example with the id {ids[taken.argmax()].as_py()!r}.")
    elif not again:
        _refuse_repeat(before, rows)
    if before.keeps_parent_scales:
        _refuse_beyond_scales(before, rows)
    new_rows = len(old) + np.arange(len(rows))
    cells = np.concatenate([old.cells.T, rows.cells.T], axis=1).T
    labels = pa.concat_arrays([old.labels, _labels(rows)])
    draws = draws_for(rows.schema, cells, labels, np.r_[np.zeros(len(old), int), 1 + _precedence(rows)])
    keys = stored_examples.new_keys(store, dataset.key, len(rows))
    examples = Examples(
        np.r_[old.keys, keys], cells, labels, np.r_[old.targets, rows.targets], np.r_[old.draws, draws[new_rows]]
    )
    _add(store, dataset, examples.take(new_rows), rows)
    dataset = dataclasses.replace(dataset, rows_loaded=dataset.rows_loaded + len(rows))
    return versions.finish(store, dataset, examples, before, (keys[:0], keys))


def _refuse_repeat(before: StoredTraining, rows: Rows) -> None:
    version = sources.version_that_added(before.store, before.dataset, _digest(rows))
    if version is not None:
        raise KnnError(
            f"Version {version} of {before.dataset.name!r} added these very rows, and a copy is its original's "
            "nearest neighbour. If they are new cases all the same, pass --again."
        )


def _refuse_beyond_scales(before: StoredTraining, rows: Rows) -> None:
    for slot in before.schema.compared:
        attribute, numbers = before.schema.attributes[slot], rows.cells[:, slot]
        ends = attribute.range or (attribute.summary.low, attribute.summary.high)
        if np.any((numbers < ends[0]) | (numbers > ends[1])):
            raise KnnError(
                f"These prototypes keep the scales of {before.dataset.parent!r}, where {attribute.name} runs from "
                f"{spelled_ends(attribute, ends)}. Append to that dataset, and make the prototypes again."
            )


def _digest(rows: Rows) -> str:
    return digest_of(rows.schema, rows.cells, _labels(rows))


def _labels(rows: Rows) -> pa.Array:
    return pa.nulls(len(rows), pa.large_string()) if rows.labels is None else rows.labels


def _precedence(rows: Rows) -> Ints:
    """Identical rows are numbered by id, so that their draws do not depend on the file's order."""
    return np.arange(len(rows)) if rows.ids is None else pc.rank(rows.ids).to_numpy().astype(np.int64)


def _add(store: Store, dataset: Dataset, examples: Examples, rows: Rows) -> None:
    if rows.ids is None:  # ids that repeat are refused anyway
        sources.record_rows(store, dataset, _digest(rows))
    stored_examples.add_values(store, dataset.schema.attributes, examples.keys, examples.cells, rows.texts)
    stored_examples.add(store, dataset, examples, rows.names(dataset.rows_loaded + 1))

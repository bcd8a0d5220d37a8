"""Removes and relabels examples. Each makes a new version, and leaves what old runs refer to as it is."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.column import Columns
from knndb.columns.values import read_labels
from knndb.columns.words import text_array
from knndb.common.arrays import Ints, mask, whole
from knndb.common.errors import KnnError, unknown
from knndb.datasets import versions
from knndb.examples import reading, writing
from knndb.examples.arrivals import arriving
from knndb.examples.hashing import ContentHasher
from knndb.examples.stored import StoredTraining


def remove(before: StoredTraining, ids: Sequence[str]) -> StoredTraining:
    keys = np.unique(_keys_named(before, text_array(ids)))
    dataset = before.dataset.next_version(size=before.size - len(keys))
    if dataset.size == 0:
        raise KnnError("That would leave no examples. To remove a whole dataset, use `datasets drop`.")
    writing.end(before.store, dataset, keys)
    return versions.finish_change(dataset, before)


def relabel(
    before: StoredTraining, changes: Columns, id_position: int, label_position: int
) -> tuple[StoredTraining, pa.Table]:
    """Also returns each example's id, with its label `before` and `after`."""
    conventions = before.schema.conventions
    if conventions.label is None:
        raise KnnError(f"Dataset {before.dataset.name!r} has no label column. Load it again with --label.")
    ids = changes.all[id_position].text
    keys = _keys_named(before, ids)
    repeats = changes.all[id_position].rows_where(changes.all[id_position].counts > 1)
    if len(repeats):
        raise KnnError(f"Example {ids[repeats[0]].as_py()!r} is given more than one label.")
    labels, targets = read_labels(changes.all[label_position], before.class_words, conventions, True)
    rising = np.argsort(keys)
    old = before.take(keys[rising])
    new = dataclasses.replace(old, labels=labels.take(rising), targets=targets[rising])
    dataset = before.dataset.next_version()
    writing.end(before.store, dataset, old.keys)
    with arriving(before.store, dataset, joins_others=True) as arrivals:
        contents = ContentHasher(before.schema).of(new.cells, new.labels)
        arrivals.add(new.keys, ids.take(rising), new.labels, new.targets, contents, by_id=False)
        arrivals.store()
    moves = pa.table({"example": ids, "before": old.labels.take(old.rows_of(keys)), "after": labels})
    return versions.finish_change(dataset, before, keeps_values=True), moves


def check_still_labelled(training: StoredTraining, audit: Columns, id_position: int, labels: tuple[int, int]) -> None:
    """An example must have the label that an audit found or suggested. If not, its id may be another's by now."""
    ids = audit.all[id_position].text
    keys = _keys_named(training, ids)
    examples = training.take(np.unique(keys))
    current = examples.labels.take(examples.rows_of(keys))
    found, suggested = (
        read_labels(audit.all[at], training.class_words, training.schema.conventions, False)[0] for at in labels
    )
    stale = np.flatnonzero(mask(pc.not_equal(current, found)) & ~mask(pc.equal(current, suggested)))
    if len(stale):
        row = stale[0]
        raise KnnError(
            f"{audit.sheet.place(row)} says that example {ids[row].as_py()!r} is {found[row].as_py()!r}, but it is "
            f"{current[row].as_py()!r}. Audit again, or remove the column `label` to relabel it anyway."
        )


def _keys_named(training: StoredTraining, ids: pa.Array) -> Ints:
    store, dataset = training.store, training.dataset
    named = reading.named(store, dataset, ids)
    positions = pc.index_in(ids, whole(named["name"]).cast(ids.type))
    if positions.null_count:
        absent = ids.filter(positions.is_null())[0].as_py()
        raise unknown("example", absent or "", reading.first_names(store, dataset), f"dataset {dataset.name!r}")
    keys: Ints = named["example"].take(positions).to_numpy()
    return keys

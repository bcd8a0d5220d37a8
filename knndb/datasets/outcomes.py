"""Adds true labels beside a stored run, and its cases to its dataset."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.equivalents import equal_codes
from knndb.columns.rows import Rows
from knndb.columns.words import Words
from knndb.common.arrays import Floats, Ints, Mask, floats, mask, nullable, whole
from knndb.common.errors import KnnError, listing
from knndb.datasets import loading
from knndb.examples import reading
from knndb.examples.copies import count_copies
from knndb.examples.hashing import ContentHasher
from knndb.examples.stored import StoredTraining
from knndb.runs import stored_queries
from knndb.staging.incoming import Incoming
from knndb.storage import formats
from knndb.storage.runs import StoredRun
from knndb.storage.store import Store


@dataclass(frozen=True)
class Outcomes:
    """Rows of a query's id and its true label, which is null where that is not known yet."""

    ids: pa.Array
    labels: pa.Array
    targets: Floats


@dataclass(frozen=True)
class Appended:
    training: StoredTraining  # as it is afterwards
    count: int = 0
    copies: int = 0  # of them, those that have no id and equal an earlier example


def as_named(store: Store, run: StoredRun, ids: pa.Array) -> pa.Array:
    """An id that the run lacks may be another spelling of one of its numbers, as 7.0 is of 7."""
    names = whole(store.report("run_outcomes", key=run.key)["name"]).cast(ids.type)
    is_known = pc.is_in(ids, names)
    if pc.all(is_known).as_py():
        return ids
    codes = equal_codes(Words.of(names, keep_case=True), ids.fill_null(""), keep_case=True)
    return pc.if_else(is_known, ids, pc.coalesce(names.take(pa.array(codes, mask=codes < 0)), ids))


def add(store: Store, run: StoredRun, given: Outcomes, replace: bool, as_numbers: bool) -> pa.Array:
    """Returns what became of each row, in a word. `as_numbers` compares labels by value, however they are written."""
    known = store.report("run_outcomes", key=run.key)
    queries = pc.index_in(given.ids, whole(known["name"]).cast(given.ids.type))
    known = known.take(queries)
    before = pc.coalesce(known["outcome"], known["own_label"]).cast(given.labels.type)
    is_other = mask(pc.not_equal(before, given.labels))
    if as_numbers:
        is_other &= floats(known["target"]) != given.targets
    is_first, is_contradicted = _among_repeats(given.ids, nullable(given.targets) if as_numbers else given.labels)
    fates = {
        "unknown": mask(queries.is_null()),
        "empty": mask(given.labels.is_null()),
        "contradictory": is_contradicted,
        "repeated": ~is_first,
        "corrected": is_other & replace & mask(known["own_label"].is_null()),
        "conflicting": is_other,
        "unchanged": mask(before.is_valid()),
    }
    statuses = np.select(list(fates.values()), list(fates), "added")
    rows = np.flatnonzero(np.isin(statuses, ["added", "corrected"]))
    appended = known["appended"].take(rows)
    _write(store, run, queries.take(rows), given.labels.take(rows), given.targets[rows], appended)
    return pa.array(statuses.tolist(), pa.string())


def _among_repeats(all_ids: pa.Array, all_labels: pa.Array) -> tuple[Mask, Mask]:
    """For each row with a label: whether it is its id's first, and whether another gives that id another label."""
    rows = np.flatnonzero(all_labels.is_valid())
    ids, labels = (
        pc.dictionary_encode(each.take(rows), null_encoding="encode").indices.to_numpy()
        for each in (all_ids, all_labels)
    )
    _, firsts = np.unique(ids, return_index=True)
    is_first, is_contradicted = np.zeros((2, len(all_ids)), bool)
    is_first[rows[firsts]] = True
    is_contradicted[rows] = np.isin(ids, ids[labels != labels[firsts][ids]])
    return is_first, is_contradicted


def _write(
    store: Store, run: StoredRun, queries: pa.Array, labels: pa.Array, targets: Floats, appended: pa.Array
) -> None:
    rows = {"query": queries, "label": labels, "target": nullable(targets), "appended": appended}
    if len(queries):
        with store.holding("given", pa.table({**rows, "added_at": pa.repeat(formats.now(), len(queries))})):
            store.run("store/outcomes", run=run.key)


def append(now: StoredTraining, then: StoredTraining, run: StoredRun, given: Outcomes) -> Appended:
    """Make examples of these queries, unless they were made so before."""
    store = now.store
    if [each.key for each in now.schema.attributes] != [each.key for each in then.schema.attributes]:
        raise KnnError(
            f"Dataset {run.dataset!r} was replaced or redefined since run {run.name!r}, so its queries no longer fit. "
            "Leave out --append, and add the cases with `load --append`."
        )
    known = store.report("run_outcomes", key=run.key)
    numbers: Ints = pc.index_in(given.ids, whole(known["name"]).cast(given.ids.type)).to_numpy()
    rows = np.flatnonzero(~mask(known["appended"])[numbers])
    if not len(rows):
        return Appended(now)
    labels, targets = given.labels.take(rows), given.targets[rows]
    cases = stored_queries.read(store, run, now.schema, numbers[rows])
    ids = None if now.schema.conventions.id is None else cases.names()
    copies = 0
    if ids is None:
        copies = count_copies(now.schema, now.batches(), ContentHasher(cases.schema).of(cases.cells, labels))
    else:
        _refuse_taken_ids(now, run, ids)
    new = Rows(cases.schema, cases.cells, list(cases.texts), ids, labels, targets)
    source = Incoming(cases.schema, len(new), ids is not None, True, [], lambda: [new])
    after = loading.append(now, source, again=True)
    with store.holding("given", pa.table({"query": numbers[rows], "label": labels, "target": nullable(targets)})):
        store.run("store/appended_outcomes", run=run.key)
    return Appended(after, len(rows), copies)


def _refuse_taken_ids(training: StoredTraining, run: StoredRun, ids: pa.Array) -> None:
    taken = reading.named(training.store, training.dataset, ids).sort_by("example")["name"].to_pylist()
    if taken:
        raise KnnError(
            f"Dataset {run.dataset!r} has examples with the ids {listing(taken, 3)} already, so nothing was added. "
            "Leave out --append. If they are the same cases, `examples relabel` gives them their labels."
        )

"""Stores the rows of a source as a new dataset, in place of one, or after the examples that one has."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from knndb.columns.rows import Rows
from knndb.columns.spelling import spelled_ends
from knndb.common.arrays import Floats
from knndb.common.errors import KnnError
from knndb.common.threads import prefetched
from knndb.datasets import versions
from knndb.examples import hashing, reading, stored, writing
from knndb.examples.arrivals import Arrivals, arriving
from knndb.examples.converted import Converted, digest_of
from knndb.examples.reading import Selection
from knndb.examples.stored import StoredTraining
from knndb.staging.incoming import Incoming
from knndb.storage import sources
from knndb.storage.datasets import Dataset, new_example_key
from knndb.storage.store import Store

# A new dataset of up to this many values stays in memory, if it fits, to be summarised and searched from there.
_MOST_VALUES_KEPT = 50_000_000


def create(store: Store, name: str, source: Incoming, replaced: Dataset | None) -> StoredTraining:
    dataset = versions.start(store, name, source.schema, replaced)
    width = len(dataset.schema.attributes)
    is_kept = source.size * width <= _MOST_VALUES_KEPT and source.size <= stored.room_for(store, width)
    cells = np.empty((source.size, width), order="F") if is_kept else None
    with arriving(store, dataset, joins_others=False) as arrivals:
        digest = _store_values(store, dataset, source, arrivals, cells)
        arrivals.store()
    sources.record_rows(store, dataset, digest)
    dataset = dataclasses.replace(dataset, size=source.size, rows_loaded=source.size)
    if cells is None:
        return versions.finish(store, dataset)
    examples = dataclasses.replace(reading.read(store, [], Selection.of(dataset)), cells=cells)
    return versions.finish(store, dataset, examples=examples)


def append(before: StoredTraining, source: Incoming, again: bool) -> StoredTraining:
    store, dataset = before.store, before.dataset.next_version(schema=source.schema)
    for rows in source.batches() if source.has_ids or before.keeps_parent_scales else ():
        _refuse_taken_ids(before, rows)
        _refuse_beyond_scales(before, rows)
    with arriving(store, dataset, joins_others=True) as arrivals:
        digest = _store_values(store, dataset, source, arrivals, cells=None)
        if not (again or source.has_ids):
            refuse_repeat(before, digest)
        arrivals.store()
    sources.record_rows(store, dataset, digest)
    size, rows_loaded = dataset.size + source.size, dataset.rows_loaded + source.size
    return versions.finish_change(dataclasses.replace(dataset, size=size, rows_loaded=rows_loaded), before)


def _store_values(store: Store, dataset: Dataset, source: Incoming, arrivals: Arrivals, cells: Floats | None) -> str:
    """Also fills `cells`, if given. Returns a digest that is the same for the same rows in any order."""
    done = checksum = 0
    for batch, values in prefetched(_prepared(dataset, source, new_example_key(store, dataset))):
        writing.add_values(store, values)
        arrivals.add(batch.keys, batch.ids, batch.labels, batch.rows.targets, batch.contents, by_id=source.has_ids)
        if cells is not None:
            cells[done : done + len(batch.keys)] = batch.rows.cells
        done += len(batch.keys)
        checksum += int(batch.checksums.sum())
        if len(batch.keys) < source.size:
            store.resources.report("Storing", done, source.size)
    return digest_of(checksum)


def _prepared(dataset: Dataset, source: Incoming, first_key: int) -> Iterator[tuple[Converted, pa.Table]]:
    """Each batch, and its attribute-value rows."""
    hasher, done = hashing.ContentHasher(dataset.schema), 0
    for rows in source.batches():
        batch = Converted.of(rows, hasher, first_key + done, dataset.rows_loaded + done + 1)
        yield batch, writing.value_rows(dataset.schema.attributes, batch.keys, rows.cells, rows.texts)
        done += len(rows)


def _refuse_taken_ids(before: StoredTraining, rows: Rows) -> None:
    if rows.ids is None:
        return
    refuse_taken(reading.named(before.store, before.dataset, rows.ids).sort_by("example"))


def refuse_taken(taken: pa.Table) -> None:
    """`taken` has the `name` of examples that new ones are named as."""
    if len(taken):
        raise KnnError(f"The dataset already has an example with the id {taken['name'][0].as_py()!r}.")


def refuse_repeat(before: StoredTraining, digest: str) -> None:
    version = sources.version_that_added(before.store, before.dataset, digest)
    if version is not None:
        raise KnnError(
            f"Version {version} of {before.dataset.name!r} added these very rows, and a copy is its original's "
            "nearest neighbour. If they are new cases all the same, or were removed since, pass --again."
        )


def _refuse_beyond_scales(before: StoredTraining, rows: Rows) -> None:
    for slot in before.schema.compared if before.keeps_parent_scales else ():
        attribute, numbers = before.schema.attributes[slot], rows.cells[:, slot]
        ends = attribute.range or (attribute.summary.low, attribute.summary.high)
        if not attribute.parts and np.any((numbers < ends[0]) | (numbers > ends[1])):
            raise KnnError(
                f"These prototypes keep the scales of {before.dataset.parent!r}, where {attribute.name} runs from "
                f"{spelled_ends(attribute, ends)}. Append to that dataset, and make the prototypes again."
            )

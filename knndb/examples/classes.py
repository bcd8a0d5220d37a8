"""Counts a stored dataset's classes. A large one keeps the counts, and each change patches them."""

import pyarrow as pa
import pyarrow.compute as pc

from knndb.examples.reading import Selection
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

_COLUMNS = ["label", "size", "is_number"]
# More classes are the numbers of a regression. They would take as long to read as to count.
_MOST_KEPT = 10_000


def count(store: Store, dataset: Dataset) -> pa.Table:
    """Has the columns label, size and is_number."""
    kept = cached(store, dataset)
    return kept if len(kept) else store.fetch("examples/classes", selection=Selection.of(dataset))


def cached(store: Store, dataset: Dataset) -> pa.Table:
    """The counts that are kept for this version, if any."""
    return store.table("class_counts", dataset=dataset.key, version=dataset.version).select(_COLUMNS)


def patched(store: Store, dataset: Dataset, before: pa.Table) -> pa.Table:
    """The counts of this version, from those of the last."""
    added = store.fetch("examples/classes", selection=Selection.of(dataset, change="added"))
    removed = store.fetch("examples/classes", selection=Selection.of(dataset, change="removed"))
    taken_away = removed.set_column(_COLUMNS.index("size"), "size", pc.negate(removed["size"]))
    changes = pa.concat_tables([before, added, taken_away])
    totals = changes.group_by("label").aggregate([("size", "sum"), ("is_number", "any")])
    totals = totals.select(["label", "size_sum", "is_number_any"]).rename_columns(_COLUMNS)
    return totals.filter(pc.greater(totals["size"], 0))


def cache(store: Store, dataset: Dataset, counts: pa.Table) -> None:
    if len(counts) <= _MOST_KEPT:
        store.append("class_counts", counts, dataset=dataset.key, version=dataset.version)

"""Counts, by SQL, how often each value of a stored dataset stands with each label."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from knndb.examples import reading
from knndb.examples.reading import Selection
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

COUNTS = pa.schema({"attribute": pa.int32(), "number": pa.float64(), "label": pa.string(), "examples": pa.int64()})
# The join holds this many batches of labels at once.
_BATCHES_AT_ONCE = 8


def count(store: Store, selection: Selection, attributes: Sequence[int]) -> pa.Table:
    """`attributes` are keys. Has the columns attribute, number, label and examples."""
    totals = COUNTS.empty_table()
    for stretch in reading.stretches(store, selection, _BATCHES_AT_ONCE * store.resources.batch_rows(10)):
        totals = _added_up(totals, store.fetch("examples/value_counts", selection=stretch, attributes=attributes))
    return totals


def cached(store: Store, dataset: Dataset) -> pa.Table:
    """The counts that are kept for this version, if any."""
    return store.table("value_counts", dataset=dataset.key, version=dataset.version).select(COUNTS.names)


def cache(store: Store, dataset: Dataset, attributes: Sequence[int], before: pa.Table | None) -> None:
    """Keep these attributes' counts for this version. `before` are the last version's, to be patched."""
    if not attributes:
        return
    if before is None or set(before["attribute"].to_pylist()) != set(attributes):
        counts = count(store, Selection.of(dataset), attributes)
    else:
        added = count(store, Selection.of(dataset, change="added"), attributes)
        removed = count(store, Selection.of(dataset, change="removed"), attributes)
        taken_away = removed.drop_columns("examples").append_column("examples", pc.negate(removed["examples"]))
        counts = _added_up(before, added, taken_away)
    store.append("value_counts", counts, dataset=dataset.key, version=dataset.version)


def _added_up(*tables: pa.Table) -> pa.Table:
    every = pa.concat_tables([table.cast(COUNTS) for table in tables])
    totals = every.group_by(["attribute", "number", "label"]).aggregate([("examples", "sum")])
    totals = totals.rename_columns({"examples_sum": "examples"}).select(COUNTS.names)
    return totals.filter(pc.greater(totals["examples"], 0))

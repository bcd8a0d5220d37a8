"""Works out a stored dataset's statistics: by SQL over all its values, or from what a version changed."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Attribute, Schema
from knndb.columns.summary import Bands, Summary
from knndb.common.arrays import floats
from knndb.examples import reading
from knndb.examples.reading import Selection
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

Fetch = Callable[..., pa.Table]  # runs a SQL file on an engine that has the attribute-value rows


def of_all(store: Store, dataset: Dataset) -> Schema:
    attributes = dataset.schema.attributes
    with _knowing_ended(store, dataset):
        missing = count_missing(store.fetch, attributes)
        summaries = _in_store(store, scaled(dataset))
    return with_statistics(dataset.schema, summaries, missing)


def after_change(store: Store, dataset: Dataset) -> Schema:
    """The schema still has the last version's statistics. Only what cannot be patched is read in full."""
    attributes = dataset.schema.attributes
    missing = {attribute.key: attribute.missing for attribute in attributes}
    summaries = {attribute.key: attribute.summary for attribute in scaled(dataset)}
    for change, patch, sign in ("added", Summary.adding, 1), ("removed", Summary.removing, -1):
        selection = Selection.of(dataset, change=change)
        for batch in reading.batches(store, attributes, selection, store.resources.batch_rows(len(attributes))):
            for attribute, numbers in zip(attributes, batch.cells.T, strict=True):
                missing[attribute.key] += sign * int(np.isnan(numbers).sum())
                before = summaries.pop(attribute.key, None)
                after = None if before is None else patch(before, Summary.of(numbers))
                if after is not None:
                    summaries[attribute.key] = after
    unpatched = [attribute for attribute in scaled(dataset) if attribute.key not in summaries]
    if unpatched:
        with _knowing_ended(store, dataset):
            summaries.update(_in_store(store, unpatched))
    return with_statistics(dataset.schema, summaries, missing)


def scaled(dataset: Dataset) -> list[Attribute]:
    """Words have no scale, and prototypes keep their parent's."""
    if dataset.parent is not None:
        return []
    return [attribute for attribute in dataset.schema.attributes if not attribute.has_words]


@contextmanager
def _knowing_ended(store: Store, dataset: Dataset) -> Iterator[None]:
    """Gives SQL the table `ended`: the examples whose values are stored, but no longer count."""
    with store.scratch("ended"):
        store.keep("ended", "examples/ended", dataset=dataset.key)
        yield


def count_missing(fetch: Fetch, attributes: Sequence[Attribute]) -> dict[int, int]:
    """By the keys of the attributes that have gaps."""
    counted = fetch("examples/missing", attributes=[attribute.key for attribute in attributes])
    return dict(zip(counted["attribute"].to_pylist(), counted["missing"].to_pylist(), strict=True))


def _in_store(store: Store, attributes: Sequence[Attribute]) -> dict[int, Summary]:
    # DuckDB would copy all the values once, which costs more than reading them three times.
    with store.working(disabled_optimizers="common_subplan"):
        return summarise(store.fetch, attributes)


def summarise(fetch: Fetch, attributes: Sequence[Attribute]) -> dict[int, Summary]:
    """By the attributes' keys."""
    if not attributes:
        return {}
    keys = [attribute.key for attribute in attributes]
    bands = fetch("examples/statistics", attributes=keys)
    starts, ends = (np.searchsorted(bands["attribute"].to_numpy(), keys, side) for side in ("left", "right"))
    return {key: _summary(bands[start:end]) for key, start, end in zip(keys, starts, ends, strict=True)}


def _summary(rows: pa.Table) -> Summary:
    if not len(rows):
        return Summary()
    bands = Bands(floats(rows["low"]), floats(rows["high"]), rows["examples"].to_numpy())
    return Summary.of_bands(bands, rows["mean"][0].as_py(), rows["deviation"][0].as_py())


def with_statistics(schema: Schema, summaries: dict[int, Summary], missing: dict[int, int]) -> Schema:
    attributes = [
        dataclasses.replace(each, summary=summaries.get(each.key, each.summary), missing=missing.get(each.key, 0))
        for each in schema.attributes
    ]
    return Schema(tuple(attributes), schema.conventions)

"""Reads and writes examples as attribute-value rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, Ints, floats, nullable, whole
from knndb.examples.batch import Examples
from knndb.storage import templates
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

_ROWS_AT_ONCE = 4_000_000


def read(store: Store, dataset: Dataset) -> Examples:
    rows = store.fetch("store/examples", dataset=dataset.key, version=dataset.version, columns="label, target, draw")
    keys = rows["example"].to_numpy()
    order = np.argsort(keys, kind="stable")
    rows = rows if (order == np.arange(len(order))).all() else rows.take(order)
    labels = whole(rows["label"]).cast(pa.large_string())
    return Examples(
        keys[order], _cells(store, dataset, keys[order]), labels, floats(rows["target"]), rows["draw"].to_numpy()
    )


def _cells(store: Store, dataset: Dataset, keys: Ints) -> Floats:
    attributes = np.array([attribute.key for attribute in dataset.schema.attributes])
    slot_of = np.zeros(attributes.max() + 1, np.int64)
    slot_of[attributes] = np.arange(len(attributes))
    # Values of examples that this version lacks land in a spare last row.
    row_of = np.full(keys.max(initial=0) + 2, len(keys))
    row_of[keys] = np.arange(len(keys))
    cells = np.full((len(attributes), len(keys) + 1), np.nan)
    select = templates.render("store/numbers", attributes=attributes.tolist())
    for batch in store.connection.sql(select).to_arrow_reader(1 << 18):
        rows = row_of.take(batch["example"].to_numpy(), mode="clip")
        cells.ravel()[slot_of.take(batch["attribute"].to_numpy()) * cells.shape[1] + rows] = floats(batch["number"])
    return cells[:, :-1].T


def names(store: Store, dataset: Dataset, keys: Ints | None = None) -> pa.Array:
    """The ids of the examples with these keys, or of all in the order of their keys."""
    with store.session() as session:
        if keys is not None:
            session.put("wanted", pa.table({"example": np.unique(keys)}))
        rows = session.fetch(
            "store/examples", dataset=dataset.key, version=dataset.version, columns="name", wanted=keys is not None
        )
    found = rows["example"].to_numpy()
    order = np.argsort(found, kind="stable")
    picks = order if keys is None else order[np.searchsorted(found[order], keys)]
    return whole(rows["name"]).take(picks).cast(pa.large_string())


def texts(store: Store, attributes: Sequence[Attribute], keys: Ints) -> list[pa.Array]:
    """The attributes' values as written, for ascending keys. Null where only a number is stored."""
    with store.session() as session:
        session.put("wanted", pa.table({"example": keys}))
        rows = session.fetch(
            "store/texts",
            attributes=[attribute.key for attribute in attributes],
            first=int(keys[0]),
            last=int(keys[-1]),
        )
    owners, values = rows["attribute"].to_numpy(), whole(rows["value"]).cast(pa.large_string())
    positions = np.searchsorted(keys, rows["example"].to_numpy())
    order = np.argsort(owners, kind="stable")
    found = []
    for attribute in attributes:
        own = order[slice(*np.searchsorted(owners, [attribute.key, attribute.key + 1], sorter=order))]
        picks = np.full(len(keys), -1)
        picks[positions[own]] = own
        found.append(values.take(pa.array(picks, mask=picks < 0)))
    return found


def new_keys(store: Store, dataset_key: int, count: int) -> Ints:
    return np.arange(count, dtype=np.int32) + store.next_key("examples", "example", dataset=dataset_key)


def add(store: Store, dataset: Dataset, examples: Examples, ids: pa.Array, **marks: int) -> None:
    """Make examples part of a dataset from this version on."""
    rows = {"example": examples.keys, "name": ids, "label": examples.labels, "target": nullable(examples.targets)}
    store.append(
        "examples", pa.table(rows | {"draw": examples.draws}), dataset=dataset.key, since=dataset.version, **marks
    )


def add_values(
    store: Store, attributes: Sequence[Attribute], keys: Ints, cells: Floats, values: list[pa.Array | None]
) -> None:
    """Empties `values` as it goes, to free their memory."""
    waiting: list[pa.Table] = []
    for table in _value_rows(attributes, keys, cells, values):
        waiting.append(table)
        if len(waiting) * len(keys) >= _ROWS_AT_ONCE:
            store.append("example_values", pa.concat_tables(waiting))
            waiting.clear()
    if waiting:
        store.append("example_values", pa.concat_tables(waiting))


def _value_rows(
    attributes: Sequence[Attribute], keys: Ints, cells: Floats, values: list[pa.Array | None]
) -> Iterator[pa.Table]:
    no_text = pa.nulls(len(keys), pa.large_string())
    for slot, attribute in enumerate(attributes):
        text, values[slot] = values[slot], None
        owner = np.full(len(keys), attribute.key, np.int32)
        text = no_text if text is None else text
        yield pa.table({"attribute": owner, "example": keys, "value": text, "number": nullable(cells[:, slot])})


def end(store: Store, dataset: Dataset, keys: Ints | None) -> None:
    """Leave examples, or all of them, out of a dataset from this version on."""
    with store.bulk.holding("wanted", pa.table({"example": np.empty(0, np.int32) if keys is None else keys})):
        store.connection.execute(
            templates.render(
                "store/end_examples", dataset=dataset.key, version=dataset.version, wanted=keys is not None
            )
        )

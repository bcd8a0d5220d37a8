"""Reads stored examples from their attribute-value rows: all of them, some, or a batch at a time."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, Ints, floats, whole
from knndb.examples.batch import Examples
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

_VALUES_AT_ONCE = 1 << 18
# Keys that fill less than this share of their range are picked out by SQL, not after reading.
_DENSE = 0.25
_IDS_TO_SUGGEST_FROM = 5000


@dataclass(frozen=True, eq=False)
class Selection:
    """Some examples of one version of a dataset; sql/examples/selection.sql turns it into a condition."""

    dataset: int
    version: int
    change: Literal["added", "removed"] | None = None  # what this version changed; a relabelled example is both
    first: int | None = None
    last: int | None = None
    keys: Ints | None = None
    last_draw: int | None = None
    labelled_only: bool = False

    @classmethod
    def of(cls, dataset: Dataset, **conditions: Any) -> "Selection":
        return cls(dataset.key, dataset.version, **conditions)


def read(store: Store, attributes: Sequence[Attribute], selection: Selection) -> Examples:
    rows = _rows(store, selection, ["label", "target", "draw"])
    keys = rows["example"].to_numpy()
    labels = whole(rows["label"]).cast(pa.large_string())
    return Examples(keys, _cells(store, attributes, keys), labels, floats(rows["target"]), rows["draw"].to_numpy())


def stretches(store: Store, selection: Selection, size: int) -> Iterator[Selection]:
    """The selection in parts of at most `size` examples, by rising key."""
    (span,) = store.fetch("examples/key_range", selection=selection).to_pylist()
    if span["examples"] == 0:
        return
    step = size if span["examples"] > size else span["last"] + 1
    for first in range(span["first"], span["last"] + 1, step):
        yield dataclasses.replace(selection, first=first, last=min(first + step - 1, span["last"]))


def batches(store: Store, attributes: Sequence[Attribute], selection: Selection, size: int) -> Iterator[Examples]:
    for stretch in stretches(store, selection, size):
        batch = read(store, attributes, stretch)
        if len(batch):
            yield batch


def keys(store: Store, selection: Selection) -> Ints:
    found: Ints = _rows(store, selection, [])["example"].to_numpy()
    return found


def first_names(store: Store, dataset: Dataset) -> list[str]:
    """Some ids, to suggest one from."""
    first = next(stretches(store, Selection.of(dataset), _IDS_TO_SUGGEST_FROM))
    return list(_rows(store, first, ["name"])["name"].to_pylist())


def names(store: Store, dataset: Dataset, keys: Ints) -> pa.Array:
    """The ids of the examples with these keys."""
    if not len(keys):
        return pa.array([], pa.large_string())
    wanted = np.unique(keys)
    rows = _rows(store, Selection.of(dataset, keys=wanted, first=int(wanted[0]), last=int(wanted[-1])), ["name"])
    picks = np.searchsorted(rows["example"].to_numpy(), keys)
    return whole(rows["name"]).take(picks).cast(pa.large_string())


def named(store: Store, dataset: Dataset, ids: pa.Array) -> pa.Table:
    """The `name` and the key, `example`, of each example that has one of these ids."""
    with store.holding("ids", pa.table({"name": ids})):
        return store.fetch("examples/named", selection=Selection.of(dataset))


def texts(store: Store, attributes: Sequence[Attribute], keys: Ints) -> list[pa.Array]:
    """The attributes' values as written, for ascending keys. Null where only a number is stored."""
    owners = [attribute.key for attribute in attributes]
    with store.holding("wanted", pa.table({"example": keys})):
        rows = store.fetch("examples/texts", attributes=owners, first=int(keys[0]), last=int(keys[-1]))
    rows = rows.sort_by("attribute")
    values = whole(rows["value"]).cast(pa.large_string())
    positions = np.searchsorted(keys, rows["example"].to_numpy())
    starts, ends = (np.searchsorted(rows["attribute"].to_numpy(), owners, side) for side in ("left", "right"))
    found = []
    for start, end in zip(starts, ends, strict=True):
        picks = np.full(len(keys), -1)
        picks[positions[start:end]] = np.arange(start, end)
        found.append(values.take(pa.array(picks, mask=picks < 0)))
    return found


def _rows(store: Store, selection: Selection, columns: list[str]) -> pa.Table:
    """By rising key."""
    if selection.keys is None:
        rows = store.fetch("examples/examples", selection=selection, columns=columns)
    else:
        with store.holding("wanted", pa.table({"example": selection.keys})):
            rows = store.fetch("examples/examples", selection=selection, columns=columns)
    keys = rows["example"].to_numpy()
    is_rising = np.all(keys[1:] > keys[:-1])
    return rows if is_rising else rows.take(np.argsort(keys))


def _cells(store: Store, attributes: Sequence[Attribute], keys: Ints) -> Floats:
    if not len(keys) or not attributes:
        return np.empty((len(keys), len(attributes)))
    owners = [attribute.key for attribute in attributes]
    slot_of = np.zeros(max(owners) + 1, np.int64)
    slot_of[owners] = np.arange(len(owners))
    first, last = int(keys[0]), int(keys[-1])
    is_dense = len(keys) >= _DENSE * (last - first + 1)
    # The values of other examples in that range land in a spare last row.
    cells = np.full((len(owners), len(keys) + 1), np.nan)
    row_of = np.full(last - first + 1 if is_dense else 0, len(keys))
    if is_dense:
        row_of[keys - first] = np.arange(len(keys))
    with store.holding("wanted", pa.table({"example": keys})):
        context = {"attributes": owners, "first": first, "last": last, "only_wanted": not is_dense}
        for values in store.stream("examples/numbers", _VALUES_AT_ONCE, **context):
            examples = values["example"].to_numpy()
            rows = row_of.take(examples - first) if is_dense else np.searchsorted(keys, examples)
            slots = slot_of.take(values["attribute"].to_numpy())
            cells.ravel()[slots * cells.shape[1] + rows] = floats(values["number"])
    return cells[:, :-1].T

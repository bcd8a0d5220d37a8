"""Turns a dataset's attribute-value rows back into a table."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled
from knndb.common.arrays import Floats, nullable
from knndb.common.text import Names
from knndb.examples import values as stored_examples
from knndb.examples.stored import StoredTraining

_CELLS_AT_ONCE = 20_000_000


def as_table(training: StoredTraining, with_ids: bool) -> pa.Table:
    store, examples, conventions = training.store, training.examples, training.schema.conventions
    attributes, columns = training.schema.attributes, {}
    if conventions.id is not None:
        columns[conventions.id] = stored_examples.names(store, training.dataset)
    if conventions.label is not None:
        columns[conventions.label] = examples.labels
    step = max(1, _CELLS_AT_ONCE // len(examples))
    for first in range(0, len(attributes), step):
        for slot, written in enumerate(
            stored_examples.texts(store, attributes[first : first + step], examples.keys), first
        ):
            columns[attributes[slot].name] = _typed(attributes[slot], written, examples.cells[:, slot])
    ordered = {name: columns[name] for name in conventions.columns if name in columns}
    if with_ids and conventions.id is None:
        heading = "id" if Names(ordered, "column").get("id") is None else "(id)"
        ordered = {heading: stored_examples.names(store, training.dataset)} | ordered
    return pa.table(ordered)


def _typed(attribute: Attribute, written: pa.Array, numbers: Floats) -> pa.Array:
    if attribute.type != "numeric":
        return spelled(attribute, numbers, written)
    if not (np.nan_to_num(numbers) % 1).any():
        with contextlib.suppress(pa.ArrowInvalid):
            # From the text where there is any, since it may have more digits than a float.
            is_written = written.is_valid()
            from_numbers = pc.if_else(is_written, None, nullable(numbers)).cast(pa.int64())
            return pc.coalesce(written.cast(pa.int64()), from_numbers)
    return nullable(numbers)

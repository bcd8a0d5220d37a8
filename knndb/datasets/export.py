"""Turns a dataset's attribute-value rows back into a table."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Attribute, Schema
from knndb.columns.spelling import spelled
from knndb.common.arrays import Floats, as_lists, nullable
from knndb.common.spool import Spool
from knndb.common.text import Names
from knndb.examples import reading
from knndb.examples.batch import Examples
from knndb.examples.stored import StoredTraining


def as_table(training: StoredTraining, with_ids: bool) -> pa.Table:
    with Spool(training.store.resources.result_bytes) as spool:
        for batch in training.batches():
            spool.add(part(training, batch, with_ids))
        return spool.joined()


def part(training: StoredTraining, batch: Examples, with_ids: bool) -> pa.Table:
    attributes, conventions = training.schema.attributes, training.schema.conventions
    texts = reading.texts(training.store, attributes, batch.keys)
    columns = {
        attribute.name: typed(attribute, written, numbers)
        for attribute, written, numbers in zip(attributes, texts, batch.cells.T, strict=True)
        if not attribute.parts
    }
    if conventions.id is not None:
        columns[conventions.id] = training.names(batch.keys)
    if conventions.label is not None:
        columns[conventions.label] = batch.labels
    in_order = {name: columns[name] for name in conventions.columns if name in columns}
    table = with_vectors_as_lists(pa.table(in_order), training.schema, batch.cells)
    if with_ids and conventions.id is None:
        heading = "id" if Names(table.column_names, "column").get("id") is None else "(id)"
        return table.add_column(0, heading, training.names(batch.keys))
    return table


def with_vectors_as_lists(table: pa.Table, schema: Schema, cells: Floats) -> pa.Table:
    for slot in schema.compounds:
        whole, parts = schema.attributes[slot], [schema.attributes[part].name for part in schema.parts(slot)]
        if whole.type == "vector" and set(parts) <= set(table.column_names):
            numbers = cells[:, schema.parts(slot)]
            lists = pc.if_else(np.isnan(numbers).all(axis=1), None, as_lists(numbers))
            table = table.add_column(table.column_names.index(parts[0]), whole.name, lists).drop_columns(parts)
    return table


def typed(attribute: Attribute, written: pa.Array, numbers: Floats) -> pa.Array:
    """One attribute's values as a column: numbers, or else text."""
    if attribute.type != "numeric":
        return spelled(attribute, numbers, written)
    if not (np.nan_to_num(numbers) % 1).any():
        with contextlib.suppress(pa.ArrowInvalid):
            # From the text where there is any, since it may have more digits than a float.
            is_written = written.is_valid()
            from_numbers = pc.if_else(is_written, None, nullable(numbers)).cast(pa.int64())
            return pc.coalesce(written.cast(pa.int64()), from_numbers)
    return nullable(numbers)

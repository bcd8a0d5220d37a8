"""The columns that --show adds to a run's rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from knndb.columns.rows import Rows
from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled, texts_to_store
from knndb.common.arrays import Floats, Ints, nullable
from knndb.common.text import Names
from knndb.examples.stored import StoredTraining
from knndb.prediction.model import Answer
from knndb.staging.incoming import Incoming


def of_queries(asked: Incoming, names: Sequence[str]) -> pa.Table:
    """An attribute as the dataset reads it, and any other column of the source as it was written."""
    return pa.concat_tables([_of_rows(rows, names) for rows in asked.batches()], promote_options="permissive")


def _of_rows(rows: Rows, names: Sequence[str]) -> pa.Table:
    others = [
        column for column in rows.file_columns() if column.slot is None and rows.schema.slots.get(column.name) is None
    ]
    attributes = rows.schema.attributes
    known = Names([*(each.name for each in attributes), *(each.name for each in others)], "column", "the queries")
    columns = {}
    for position in map(known.__getitem__, names):
        if position < len(attributes):
            columns[attributes[position].name] = _typed(
                attributes[position], rows.cells[:, position], rows.texts[position]
            )
        else:
            other = others[position - len(attributes)]
            columns[other.name] = other.written.cast(pa.large_string())
    return pa.table(columns)


def of_examples(training: StoredTraining, answer: Answer, keys: Ints, names: Sequence[str]) -> pa.Table:
    """A row for each key, which is that of one of the answer's neighbours."""
    schema, examples = training.schema, answer.examples
    slots = [schema.slots[name] for name in names]
    attributes = [schema.attributes[slot] for slot in slots]
    if answer.settings.prototypes == "centroid" or not len(examples):
        texts = [texts_to_store(schema, examples.cells)[slot] for slot in slots]
    else:
        texts = list(training.texts(slots, examples.keys))
    columns = zip(attributes, examples.cells[:, slots].T, texts, strict=True)
    table = pa.table({attribute.name: _typed(attribute, numbers, written) for attribute, numbers, written in columns})
    return table.take(np.asarray(examples.rows_of(keys)))


def _typed(attribute: Attribute, numbers: Floats, written: pa.Array | None) -> pa.Array:
    if attribute.type == "numeric" and attribute.compared:
        return nullable(numbers)
    # A kept number may be an account's, with more digits than a float has.
    return spelled(attribute, numbers, written).cast(pa.large_string())


def beside(rows: pa.Table, shown: pa.Table, owner: str) -> pa.Table:
    """After the first column that names their owner. One whose name is taken is called OWNER.NAME."""
    taken, place = Names(rows.column_names, "column"), rows.column_names.index(owner) + 1
    for name, column in reversed(list(zip(shown.column_names, shown.columns, strict=True))):
        rows = rows.add_column(place, name if taken.get(name) is None else f"{owner}.{name}", column)
    return rows

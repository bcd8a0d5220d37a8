"""A source on its way in: what its columns mean is settled by all of it, and then its rows come in batches."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from knndb import readers
from knndb.columns.column import Columns
from knndb.columns.inference import infer_schema
from knndb.columns.rows import Rows, read_examples, read_queries
from knndb.columns.schema import Attribute, Conventions, Schema
from knndb.columns.values import read_attribute
from knndb.columns.words import Words
from knndb.common.errors import KnnError
from knndb.common.resources import Resources
from knndb.common.text import Names
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.readers import Sheet


@dataclass(frozen=True)
class Incoming:
    """Whatever is wrong with a source has been raised by now, so the batches hold no surprises."""

    schema: Schema  # with all the words that any batch adds
    size: int
    has_ids: bool
    has_labels: bool
    notes: list[str]  # what was decided for the user
    batches: Callable[[], Iterable[Rows]]  # in the source's order, and as often as it is called


@contextmanager
def new_examples(source: Any, meaning: LoadOptions, reading: ReadOptions, resources: Resources) -> Iterator[Incoming]:
    file = Columns(readers.read(source, reading, meaning.columns_named), reading)
    if not len(file.sheet):
        raise KnnError(f"{file.sheet.origin} has no rows.")
    yield _of(read_examples(file, infer_schema(file, meaning), Words()))


@contextmanager
def more_examples(
    source: Any, reading: ReadOptions, schema: Schema, classes: Words, resources: Resources
) -> Iterator[Incoming]:
    yield _of(read_examples(_later_file(source, reading, schema.conventions, as_queries=False), schema, classes))


@contextmanager
def queries(
    source: Any, reading: ReadOptions, schema: Schema, classes: Callable[[], Words], resources: Resources
) -> Iterator[Incoming]:
    """`classes` is called only if the queries may have labels."""
    file = _later_file(source, reading, schema.conventions, as_queries=True)
    has_labels = Names(file.sheet.names, "column").get(schema.conventions.label) is not None or file.sheet.unnamed
    yield _of(read_queries(file, schema, classes() if has_labels else Words(), typed_in=isinstance(source, Mapping)))


@contextmanager
def reread(
    sheets: Iterable[Sheet], attribute: Attribute, conventions: Conventions, reading: ReadOptions, resources: Resources
) -> Iterator[Incoming]:
    """A stored column as values of `attribute`. Each sheet holds that one column, as text."""
    parts = list(sheets)
    cells = pa.concat_arrays([part.columns[0] for part in parts])
    column = Columns(Sheet(parts[0].origin, parts[0].names, [cells]), reading).all[0]
    attribute, values = read_attribute(column, attribute, conventions, is_training=True)
    schema = Schema((attribute,), conventions.with_unit(attribute.name, values.unit))
    yield _of(Rows(schema, values.numbers[:, None], [values.texts], None, None, np.full(len(cells), np.nan)))


def _later_file(source: Any, options: ReadOptions, conventions: Conventions, as_queries: bool) -> Columns:
    """A source that comes after a dataset's first, and is prepared as that one was."""
    prepared = dataclasses.replace(options, size=conventions.image_size, grey=conventions.grey)
    sheet = readers.read(source, prepared, [name for name in conventions.columns if name], as_queries)
    return Columns(sheet, options, conventions)


def _of(rows: Rows) -> Incoming:
    return Incoming(rows.schema, len(rows), rows.ids is not None, rows.labels is not None, rows.notes, lambda: [rows])

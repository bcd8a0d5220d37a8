"""Reads a sheet as rows of a dataset's schema: new examples, or queries."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.column import Column, Columns
from knndb.columns.inference import evident_id
from knndb.columns.missing import with_spellings_used
from knndb.columns.schema import Schema
from knndb.columns.types import with_first_type
from knndb.columns.values import read_attribute, read_labels
from knndb.columns.words import Words
from knndb.common.arrays import Floats, Ints, mask
from knndb.common.errors import KnnError, listing, suggestion
from knndb.common.text import Names, fold


@dataclass
class Rows:
    """`schema` is the dataset's, with any words that these rows add to it."""

    schema: Schema
    cells: Floats  # a row for each example or query, a column for each attribute; NaN is missing
    texts: list[pa.Array | None]  # null, or None for a whole column, where the number says it all
    ids: pa.Array | None
    labels: pa.Array | None
    targets: Floats  # the labels as numbers; NaN where they are none
    notes: list[str] = field(default_factory=list)  # what was decided for the user in reading them
    positions: Ints | None = None  # of queries in their file, from 1; a blank line has one too

    def __len__(self) -> int:
        return len(self.cells)

    def names(self, first_number: int = 1) -> pa.Array:
        if self.ids is not None:
            return self.ids
        numbers = np.arange(len(self)) + first_number if self.positions is None else self.positions
        return pa.array(numbers).cast(pa.large_string())


def read_examples(file: Columns, schema: Schema, classes: Words) -> Rows:
    """Every stored column must be there, and any other would be lost, so it is an error."""
    sheet, conventions = file.sheet, schema.conventions
    if not len(sheet):
        raise KnnError(f"{sheet.origin} has no rows.")
    names = _column_names(file, schema)
    known = Names(conventions.columns, "column")
    if extra := [name for name in sheet.names if name and known.get(name) is None and not sheet.unnamed]:
        raise KnnError(
            f"The dataset has no column {extra[0]!r}.{suggestion(extra[0], conventions.columns)} "
            "To add a column, load everything with --replace."
        )
    needed = [attribute.name for attribute in schema.attributes] + [conventions.label, conventions.id]
    _require(file, names, [name for name in needed if name is not None], "Add it, even if empty.")
    attributes = [
        with_first_type(each, file.all[names[each.name]], conventions) if each.key >= 0 else each
        for each in schema.attributes
    ]
    return _read(
        file, names, Schema(tuple(attributes), conventions), classes, names.get(conventions.id), is_training=True
    )


def read_queries(file: Columns, schema: Schema, classes: Words, typed_in: bool) -> Rows:
    """A file needs every compared attribute and may hold more. A query `typed_in` is the reverse."""
    names = _column_names(file, schema)
    if typed_in:
        known = Names(schema.conventions.columns, "attribute")
        for name in file.sheet.names:
            known[name]
    else:
        compared = [schema.attributes[slot].name for slot in schema.compared]
        _require(file, names, compared, "A file of queries needs every compared attribute.")
    id_position = names.get(schema.conventions.id)
    if id_position is None and file.all:
        used = [schema.conventions.label, *(attribute.name for attribute in schema.attributes)]
        id_position = evident_id(file, {at for name in used if (at := names.get(name)) is not None})
    if id_position is not None and not typed_in:
        file = _without_empty_rows(file)
    rows = _read(file, names, schema, classes, id_position, is_training=False)
    if not typed_in:
        rows.positions = file.sheet.positions()
    return rows


def _without_empty_rows(file: Columns) -> Columns:
    """Where ids name the queries, an empty row is not needed to hold a place."""
    sheet = file.sheet
    is_empty = np.ones(len(sheet), bool)
    for cells in sheet.columns:
        is_empty &= mask(cells.is_null(nan_is_null=True))
        if not is_empty.any():
            return file
    sheet.keep_rows(np.flatnonzero(~is_empty))
    return Columns(sheet, file.options, file.usual)


def _column_names(file: Columns, schema: Schema) -> Names:
    """Columns without a header go by position: as in the dataset's own file, with or without its label."""
    sheet, conventions = file.sheet, schema.conventions
    own = Names(sheet.names, "column", sheet.origin)
    compared = [schema.attributes[slot].name for slot in schema.compared]
    if not sheet.unnamed or (sheet.names[0] == "0" and all(own.get(name) is not None for name in compared)):
        return own
    unlabelled = [name for name in conventions.columns if name != conventions.label]
    for layout in conventions.columns, unlabelled, compared:
        if len(layout) == len(sheet.names):
            return Names(layout, "column", sheet.origin)
    raise KnnError(
        f"{sheet.origin} has {len(sheet.names)} unnamed columns, but the dataset has {len(conventions.columns)}, "
        f"of which it compares {len(compared)}."
    )


def _require(file: Columns, names: Names, needed: list[str], remedy: str) -> None:
    if absent := [name for name in needed if names.get(name) is None]:
        spare = {fold(name): name for name in file.sheet.names}
        for name in needed:
            spare.pop(fold(name), None)
        hint = suggestion(absent[0], spare.values())
        hint = hint if hint.endswith("?") else ""
        raise KnnError(f"{file.sheet.origin} has no column {listing(absent)}.{hint} {remedy}")


def _read(
    file: Columns, names: Names, schema: Schema, classes: Words, id_position: int | None, is_training: bool
) -> Rows:
    count = len(file.sheet) if file.all else 1
    numeric = [names.get(attribute.name) for attribute in schema.attributes if not attribute.has_words]
    in_this_file = with_spellings_used(schema.conventions, [file.all[at] for at in numeric if at is not None])
    conventions = schema.conventions
    cells = np.empty((count, len(schema.attributes)), order="F")
    attributes = list(schema.attributes)
    texts: list[pa.Array | None] = [None] * len(attributes)
    for slot, attribute in enumerate(schema.attributes):
        if (position := names.get(attribute.name)) is None:
            cells[:, slot] = np.nan
            continue
        if is_training or attribute.compared:
            file.all[position].check_readable()
        attributes[slot], reading = read_attribute(file.all[position], attribute, in_this_file, is_training)
        cells[:, slot], texts[slot] = reading.numbers, reading.texts
        if is_training and conventions.records_units:
            conventions = conventions.with_unit(attribute.name, reading.unit)
        file.all[position].release()
    labels, targets = None, np.full(count, np.nan)
    if (position := names.get(schema.conventions.label)) is not None:
        labels, targets = read_labels(file.all[position], classes, in_this_file, is_training)
        file.all[position].release()
    ids = None if id_position is None else _ids(file.all[id_position])
    return Rows(Schema(tuple(attributes), conventions), cells, texts, ids, labels, targets, file.sheet.notes)


def _ids(column: Column) -> pa.Array:
    column.check_readable()
    if column.text.null_count:
        row = pc.index(column.text.is_null(), True).as_py()
        raise KnnError(f"{column.place(row)} has no id in column {column.name!r}. Give every row one.")
    if len(column.distinct) < len(column):
        repeats = column.rows_where(column.counts > 1)
        raise KnnError(f"{column.describe(repeats[0])} is an id that a later row repeats. Ids must differ.")
    return column.text

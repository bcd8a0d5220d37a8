"""Reads a source as rows of a dataset's schema: new examples, or queries."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from knndb.columns import example_weights, parts
from knndb.columns.column import Columns
from knndb.columns.ids import check_ids, evident_id
from knndb.columns.labels import LabelConverter
from knndb.columns.matching import names_in_examples, names_in_queries
from knndb.columns.missing import with_spellings_used
from knndb.columns.schema import Attribute, Conventions, Schema
from knndb.columns.source import Batch, Source
from knndb.columns.types import with_first_type
from knndb.columns.values import Converter, settle_attribute
from knndb.columns.words import Words
from knndb.common.arrays import Floats, Ints
from knndb.common.errors import KnnError
from knndb.common.text import Names
from knndb.readers.sheet import Sheet

_Source = TypeVar("_Source", bound=Source)


class FileColumn(NamedTuple):
    name: str
    slot: int | None  # of the attribute that it holds, if any
    written: pa.Array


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
    positions: Ints | None = None  # of queries without ids in their file, from 1; a blank line has one too
    file_columns: Callable[[], list[FileColumn]] = list  # all that the source has, used or not

    def __len__(self) -> int:
        return len(self.cells)

    def names(self, first_number: int = 1) -> pa.Array:
        if self.ids is not None:
            return self.ids
        numbers = np.arange(len(self)) + first_number if self.positions is None else self.positions
        return pa.array(numbers).cast(pa.large_string())


@dataclass
class Conversion:
    """A source with every decision made and every fault raised, so that each batch converts by itself."""

    sheet: Sheet  # for the source's names and notes
    schema: Schema
    converters: dict[int, tuple[int, Converter]]  # by the attribute's slot, with its column's position
    label: tuple[int, LabelConverter] | None = None
    id_position: int | None = None
    has_positions: bool = False

    def convert(self, batch: Batch) -> Rows:
        cells = np.empty((batch.size, len(self.schema.attributes)), order="F")
        texts: list[pa.Array | None] = [None] * len(self.schema.attributes)
        for slot in range(len(self.schema.attributes)):
            if slot in self.converters:
                position, converter = self.converters[slot]
                reading = converter.convert(batch.cells(position))
                cells[:, slot] = reading.numbers_without_strays
                texts[slot] = reading.texts
            else:
                cells[:, slot] = np.nan
        for slot in self.schema.compounds:
            whole, numbers = self.schema.attributes[slot], cells[:, slot + 1 : self.schema.parts(slot).stop]
            cells[:, slot], texts[slot] = parts.own_numbers(whole, numbers), parts.own_texts(whole, numbers)
        if self.label is None:
            labels, targets = None, np.full(batch.size, np.nan)
        else:
            position, label_converter = self.label
            labels, targets = label_converter.convert(batch.cells(position))
        ids = None if self.id_position is None else batch.cells(self.id_position).text
        positions = batch.positions() if self.has_positions else None
        file_columns = functools.partial(self._file_columns, batch)
        return Rows(self.schema, cells, texts, ids, labels, targets, self.sheet.notes, positions, file_columns)

    def _file_columns(self, batch: Batch) -> list[FileColumn]:
        slot_at = {position: slot for slot, (position, _) in self.converters.items()}
        return [FileColumn(name, slot_at.get(at), batch.cells(at).written) for at, name in enumerate(self.sheet.names)]


def read_queries(file: Columns, schema: Schema, classes: Words, typed_in: bool) -> Rows:
    file, conversion = settle_queries(file, schema, classes, typed_in)
    (batch,) = file.batches()
    return conversion.convert(batch)


def check_has_rows(file: Source) -> None:
    if not file.size:
        raise KnnError(f"{file.sheet.origin} has no rows.")


def settle_examples(file: Source, schema: Schema, classes: Words) -> Conversion:
    check_has_rows(file)
    conventions = schema.conventions
    names = names_in_examples(file.sheet, schema)
    attributes = list(schema.attributes)
    for slot, attribute in enumerate(attributes):
        position = names.get(attribute.name)
        if attribute.key >= 0 and position is not None:
            attributes[slot] = with_first_type(attribute, file.all[position], conventions)
    typed = Schema(tuple(attributes), conventions)
    return _settle(file, names, typed, classes, names.get(conventions.id), is_training=True)


def settle_queries(file: _Source, schema: Schema, classes: Words, typed_in: bool) -> tuple[_Source, Conversion]:
    """Also returns the rows that are queries."""
    names = names_in_queries(file.sheet, schema, typed_in)
    id_position = _id_of_queries(file, names, schema)
    # Where ids name the queries, an empty row is not needed to hold a place.
    if id_position is not None and not typed_in:
        file = file.with_filled_rows_only()
    conversion = _settle(file, names, schema, classes, id_position, is_training=False)
    conversion.has_positions = id_position is None and not typed_in
    return file, conversion


def settle_one_attribute(file: Source, attribute: Attribute, conventions: Conventions) -> Conversion:
    """The source's only column as all the values of an attribute."""
    settled = settle_attribute(file.all[0], attribute, conventions, is_training=True)
    schema = Schema((settled.attribute,), conventions.with_unit(attribute.name, settled.unit))
    return Conversion(file.sheet, schema, {0: (0, settled.converter)})


def _id_of_queries(file: Source, names: Names, schema: Schema) -> int | None:
    position = names.get(schema.conventions.id)
    if position is not None or not file.all:
        return position
    used = [schema.conventions.label, *(attribute.name for attribute in schema.attributes)]
    return evident_id(file, set(map(names.get, used)))


def _settle(
    file: Source, names: Names, schema: Schema, classes: Words, id_position: int | None, is_training: bool
) -> Conversion:
    positions = [None if attribute.parts else names.get(attribute.name) for attribute in schema.attributes]
    present = {slot: position for slot, position in enumerate(positions) if position is not None}
    numeric = [file.all[position] for slot, position in present.items() if not schema.attributes[slot].has_words]
    in_this_file = with_spellings_used(schema.conventions, numeric)

    attributes, conventions = list(schema.attributes), schema.conventions
    converters = {}
    for slot, position in present.items():
        if is_training or attributes[slot].compared:
            file.all[position].check_readable()
        settled = settle_attribute(file.all[position], attributes[slot], in_this_file, is_training)
        attributes[slot] = settled.attribute
        converters[slot] = position, settled.converter
        if is_training and slot == schema.example_weight_slot:
            example_weights.check(file.all[position], settled.converter)
        if is_training and conventions.records_units:
            conventions = conventions.with_unit(settled.attribute.name, settled.unit)
    _check_locations(file, schema, converters)

    label = None
    label_position = names.get(conventions.label)
    if label_position is not None:
        label = label_position, LabelConverter.settled_by(file.all[label_position], classes, in_this_file, is_training)
    if id_position is not None:
        check_ids(file.all[id_position])
    return Conversion(file.sheet, Schema(tuple(attributes), conventions), converters, label, id_position)


def _check_locations(file: Source, schema: Schema, converters: dict[int, tuple[int, Converter]]) -> None:
    locations = [slot for slot in schema.compounds if schema.attributes[slot].type == "location"]
    for location in locations:
        for slot, what in zip(schema.parts(location), ("latitude", "longitude"), strict=True):
            if slot in converters:
                position, converter = converters[slot]
                parts.check_degrees(file.all[position], converter, what)

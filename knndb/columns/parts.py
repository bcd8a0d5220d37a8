"""Reads the parts of locations and vectors, and works out what is stored for the whole."""

import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.plain import usual_texts
from knndb.columns.profile import Profile
from knndb.columns.schema import ALWAYS_MISSING, Attribute, Conventions, Schema
from knndb.columns.values import Converter
from knndb.common.arrays import Floats
from knndb.common.errors import KnnError
from knndb.common.text import Names
from knndb.readers.sheet import Sheet, empty_column, is_text, part_names

_MOST_DEGREES = {"latitude": 90, "longitude": 360}
_PAIR = r"^\(?(?P<latitude>[^,; ]+) *[,; ] *(?P<longitude>[^,; )]+)\)?$"
_DECIMAL_COMMA = r",(\d)"


def own_numbers(whole: Attribute, parts: Floats) -> Floats:
    """A whole is missing if any part is. A vector's own number says no more than that.

    A location's is its longitude as counted the other way, from 0 to 360 in place of -180 to 180 or the reverse.
    Of the two ranges, one then shows how far the places really spread, wherever they lie.
    """
    numbers: Floats = 0 * parts.sum(axis=1) + 0.0
    if whole.type == "location":
        longitudes = parts[:, 1]
        numbers += longitudes + np.select([longitudes < 0, longitudes > 180], [360, -360])
    return numbers


def own_texts(whole: Attribute, parts: Floats) -> pa.Array:
    """A location's degrees, or how a vector starts."""
    is_vector = whole.type == "vector"
    shown = parts[:, :2].round(3) if is_vector else parts
    first, second = map(usual_texts, np.where(np.isnan(parts.sum(axis=1)), np.nan, shown.T))
    ending = ", …]" if whole.parts > 2 else "]"
    pieces = ("[", first, ", ", second, ending) if is_vector else (first, ", ", second)
    as_text = [pa.scalar(each, pa.large_string()) if isinstance(each, str) else each for each in (*pieces, "")]
    return pc.binary_join_element_wise(*as_text)


def check_degrees(column: Profile, converter: Converter, what: str) -> None:
    """`what` is latitude or longitude."""
    most = _MOST_DEGREES[what]
    if column.plain is not None and max(column.plain.extent.high, -column.plain.extent.low) <= most:
        return
    wrong = column.first(lambda values: np.abs(converter.of_values(values).numbers) > most)
    if wrong is not None:
        hint = " Were latitude and longitude swapped? Latitude comes first." if what == "latitude" else ""
        raise KnnError(f"{wrong} is no {what}, which is from -{most} to {most} degrees.{hint}")


def with_parts(sheet: Sheet, schema: Schema) -> Sheet:
    """A later source may give a location as one value, or have no vector at all in a column of them."""
    _check_lengths(sheet, schema)
    for slot in schema.compounds:
        whole, wanted = schema.attributes[slot], [schema.attributes[part].name for part in schema.parts(slot)]
        names = Names(sheet.names, "column")
        if any(names.get(name) is not None for name in wanted):
            continue
        as_list = [names.get(name) for name in part_names(whole.name, whole.parts)]
        if None not in as_list:
            renamed = dict(zip(as_list, wanted, strict=True))
            sheet = dataclasses.replace(sheet, names=[renamed.get(at, name) for at, name in enumerate(sheet.names)])
        elif names.get(whole.name) is not None:
            sheet = _split(sheet, names[whole.name], whole, wanted, schema.conventions)
    return sheet


def _split(sheet: Sheet, position: int, whole: Attribute, wanted: list[str], conventions: Conventions) -> Sheet:
    column = _with_gaps_as_nulls(sheet.columns[position], conventions)
    why = sheet.unreadable.get(sheet.names[position])
    if why is None and column.null_count == len(column):
        parts = [empty_column(len(column))] * whole.parts
    elif why is None and whole.type == "location":
        pairs = _pairs(column.cast(pa.large_string()))
        row = pc.index(pc.and_(column.is_valid(), pairs.is_null()), True).as_py()
        if row >= 0:
            raise KnnError(f"{sheet.place(row)}: {whole.name!r} needs a latitude and a longitude, as in 59.9,10.7.")
        parts = pairs.flatten()
    else:
        raise KnnError(
            f"{sheet.origin}: {whole.name!r} needs lists of {whole.parts} numbers{f', but {why}' if why else ''}."
        )
    names, columns = list(sheet.names), list(sheet.columns)
    names[position : position + 1], columns[position : position + 1] = wanted, parts
    return dataclasses.replace(sheet, names=names, columns=columns, decimal_points={*sheet.decimal_points, *wanted})


def _with_gaps_as_nulls(column: pa.Array, conventions: Conventions) -> pa.Array:
    if not is_text(column):
        return column
    spellings = pa.array(ALWAYS_MISSING + conventions.missing_in_numbers)
    return pc.if_else(pc.is_in(pc.utf8_lower(column), spellings), None, column)


def _pairs(text: pa.Array) -> pa.Array:
    """Commas are decimal marks only where something else parts the two numbers, as in 59,9; 10,7."""
    with_points = pc.replace_substring_regex(text, _DECIMAL_COMMA, r".\1")
    return pc.coalesce(pc.extract_regex(text, _PAIR), pc.extract_regex(with_points, _PAIR))


def _check_lengths(sheet: Sheet, schema: Schema) -> None:
    for name, length in sheet.vectors.items():
        slot = schema.slots.get(name)
        expected = 0 if slot is None else schema.attributes[slot].parts
        if expected not in (0, length):
            raise KnnError(
                f"{sheet.origin}: the lists in {name!r} have {length} numbers, and the dataset's {expected}."
            )

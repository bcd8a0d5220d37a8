"""Reads a user's own table of distances between the words of an attribute."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.column import Columns
from knndb.columns.schema import ALWAYS_MISSING, Attribute, Conventions
from knndb.columns.values import read_attribute
from knndb.columns.words import text_array
from knndb.common.arrays import Floats, mask
from knndb.common.errors import KnnError
from knndb.readers import Sheet


def word_distances(table: Columns, attribute: Attribute, conventions: Conventions) -> tuple[Attribute, pa.Table]:
    """A pair holds both ways round, unless the other way is listed too."""
    firsts, seconds, distances = _as_pairs(table)
    codes = []
    for words in firsts, seconds:
        column = Columns(Sheet(table.sheet.origin, [attribute.name], [words]), table.options).all[0]
        attribute, reading = read_attribute(column, attribute, conventions, is_training=False)
        codes.append(reading.numbers)
    listed: dict[tuple[int, int], float] = {}
    for row, (first, second, distance) in enumerate(zip(*codes, distances, strict=True)):
        pair = f"{table.sheet.origin}: the distance from {firsts[row].as_py()!r} to {seconds[row].as_py()!r}"
        if np.isnan(first + second + distance) or distance < 0 or (first == second and distance > 0):
            raise KnnError(f"{pair} must be a number of at least 0 between two values, and 0 from a value to itself.")
        if listed.setdefault((int(first), int(second)), distance) != distance:
            raise KnnError(f"{pair} is given twice.")
    both_ways = {(second, first): distance for (first, second), distance in listed.items()}
    both_ways.update(listed)
    rows = [{"query_code": first, "example_code": second, "distance": it} for (first, second), it in both_ways.items()]
    return attribute, pa.Table.from_pylist(rows)


def _as_pairs(table: Columns) -> tuple[pa.Array, pa.Array, Floats]:
    """Three columns (value, value, distance), or a square with the values along its top and its side."""
    first, *others = table.all
    is_square = (
        bool(others) and mask(pc.is_in(pc.utf8_lower(text_array([each.name for each in others])), first.folded)).all()
    )
    if not len(first) or not (is_square or len(others) == 2):
        raise KnnError(
            f"{table.sheet.origin} must have three columns (value, value, distance), or be a square of distances."
        )
    readings = [column.as_numbers(ALWAYS_MISSING) for column in (others if is_square else others[1:])]
    for column, reading in zip(others[-len(readings) :], readings, strict=True):
        if len(reading.strays):
            raise KnnError(f"{column.describe(reading.strays[0])} is not a distance.")
    if not is_square:
        return first.text, others[0].text, readings[0].numbers
    distances = np.concatenate([reading.numbers for reading in readings])
    seconds = text_array([column.name for column in others for _ in range(len(first))])
    given = ~np.isnan(distances)
    return pa.concat_arrays([first.text] * len(others)).filter(given), seconds.filter(given), distances[given]

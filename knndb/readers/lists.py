"""A column of number lists, typed or spelled as text, is an embedding: one column for each position."""

import dataclasses
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import mask
from knndb.common.text import fold
from knndb.readers.sheet import Sheet, check_width, empty_column, is_list, is_text

_GLANCE = 256
_NUMBER = r"(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|null|none|\.\.\.)"
# JSON and Python part the numbers with commas, and NumPy with blanks.
_LIST = rf"(?i)^\[\s*{_NUMBER}(?:(?:\s*,\s*|\s+){_NUMBER})*\s*\]$"
_GAP = r"(?i)^(\?|#?n/?a|nan|null|none)$"


class _NoEmbeddingError(Exception):
    """Says why a column of lists cannot be spread."""


def spread_lists(sheet: Sheet, expected: Collection[str]) -> Sheet:
    """A column that the caller knows by its own name stays whole, so that options such as --ignore find it."""
    wanted = {fold(name) for name in expected}
    spread: dict[str, list[pa.Array]] = {}
    unreadable = dict(sheet.unreadable)
    for name, column in zip(sheet.names, sheet.columns, strict=True):
        try:
            if is_list(column) and fold(name) in wanted:
                unreadable[name] = f"it holds lists, which are read as {name}_0, {name}_1 and so on"
            elif is_list(column):
                spread[name] = _positions(sheet, column)
            elif fold(name) not in wanted and name not in sheet.declared_types and _spells_lists(column):
                spread[name] = _positions(sheet, _parsed(sheet, column))
        except _NoEmbeddingError as error:
            unreadable[name] = f"{error} (--nominal compares the lists as text)" if is_text(column) else str(error)
    if not spread and unreadable == sheet.unreadable:
        return sheet
    names, columns = [], []
    for name, column in zip(sheet.names, sheet.columns, strict=True):
        if name in spread:
            names += [f"{name}_{position}" for position in range(len(spread[name]))]
            columns += spread[name]
        else:
            names.append(name)
            columns.append(empty_column(len(column)) if name in unreadable else column)
    return dataclasses.replace(sheet, names=names, columns=columns, unreadable=unreadable)


def _spells_lists(column: pa.Array) -> bool:
    if not is_text(column):
        return False
    first = column[:_GLANCE].drop_null() or column.drop_null()[:_GLANCE]
    if not pc.any(pc.starts_with(first, "[")).as_py():
        return False
    first = first.filter(~mask(pc.match_substring_regex(first, _GAP)))
    return bool(mask(pc.match_substring_regex(first, _LIST)).mean() > 0.5)


def _parsed(sheet: Sheet, texts: pa.Array) -> pa.Array:
    texts = pc.if_else(pc.match_substring_regex(texts, _GAP), None, texts)
    row = pc.index(pc.match_substring_regex(texts, _LIST), False).as_py()
    if row >= 0:
        raise _NoEmbeddingError(f"{texts[row].as_py()!r:.40} in {sheet.place(row)} is not a list of numbers")
    row = pc.index(pc.match_substring(texts, "..."), True).as_py()
    if row >= 0:
        raise _NoEmbeddingError(f"the list in {sheet.place(row)} was shortened with '...' when it was written")
    lists = pc.ascii_split_whitespace(pc.ascii_trim(pc.replace_substring(texts, ",", " "), "[] \t\r\n"))
    items = lists.flatten()
    numbers = pc.if_else(pc.ascii_is_alpha(items), None, items).cast(pa.float64())
    return type(lists).from_arrays(lists.offsets, numbers, mask=lists.is_null())


def _positions(sheet: Sheet, lists: pa.Array) -> list[pa.Array]:
    lengths = pc.list_value_length(lists)
    length = pc.first(lengths).as_py()
    row = pc.index(pc.not_equal(lengths, length or 0), True).as_py()
    if row >= 0:
        raise _NoEmbeddingError(f"the list in {sheet.place(row)} has {lengths[row]} numbers, and the first {length}")
    if not length:
        raise _NoEmbeddingError("its lists are empty")
    check_width(sheet.origin, length)
    matrix = np.full((len(lists), length), np.nan, order="F")
    matrix[mask(lists.is_valid())] = lists.flatten().to_numpy(zero_copy_only=False).reshape(-1, length)
    return [pa.array(column) for column in matrix.T]

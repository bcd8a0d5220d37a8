"""Writes values and tables as SQL. Users' text reaches a plain SELECT only through here, and never in a comment."""

import itertools
from typing import Any

import pyarrow as pa

from knndb.storage import templates

_MOST_ROWS_ON_OWN_LINES = 40
_LINE_LENGTH = 112


def literal(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return templates.literal(value)


def _text(text: str) -> str:
    """Unprintable characters go by number, so that neither indenting nor a terminal can change or obey them."""
    if text.isprintable():
        return templates.text_literal(text)
    parts = []
    for is_printable, characters in itertools.groupby(text, str.isprintable):
        if is_printable:
            parts.append(templates.text_literal("".join(characters)))
        else:
            parts += [f"chr({ord(character)})" for character in characters]
    return f"concat({', '.join(parts)})"


def values(table: pa.Table) -> str:
    """A query that gives the table's rows."""
    if not len(table):
        return f"SELECT {', '.join(_typed_null(column.type) for column in table.columns)} WHERE false"
    rows = [f"({', '.join(cells)})" for cells in zip(*map(_cells, table.columns), strict=True)]
    lines = rows if len(rows) <= _MOST_ROWS_ON_OWN_LINES else _packed(rows)
    return "VALUES\n" + ",\n".join(lines)


def _cells(column: pa.ChunkedArray) -> list[str]:
    cells = [literal(value) for value in column.to_pylist()]
    if column.null_count == len(column):
        cells[0] = _typed_null(column.type)
    return cells


def _typed_null(type_: pa.DataType) -> str:
    """Nothing else tells DuckDB the type of a column without values."""
    if pa.types.is_floating(type_):
        return "CAST(NULL AS DOUBLE)"
    if pa.types.is_integer(type_):
        return "CAST(NULL AS BIGINT)"
    if pa.types.is_list(type_) or pa.types.is_large_list(type_):
        return "CAST(NULL AS DOUBLE[])"
    return "CAST(NULL AS VARCHAR)"


def _packed(rows: list[str]) -> list[str]:
    lines = [rows[0]]
    for row in rows[1:]:
        if len(lines[-1]) + len(row) < _LINE_LENGTH:
            lines[-1] += f", {row}"
        else:
            lines.append(row)
    return lines

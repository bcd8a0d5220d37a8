"""Writes CSV and TSV as Python's csv module would, but a column at a time, which is twice as fast."""

from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc

_ROWS_AT_ONCE = 20_000
_TEXT = pa.large_string()
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-4, 1e10  # outside these, Arrow and Python differ in the use of exponents


def write(table: pa.Table, stream: TextIO, delimiter: str) -> None:
    stream.write(_lines([pa.array([name]) for name in table.column_names], delimiter))
    for batch in table.to_batches(_ROWS_AT_ONCE):
        stream.write(_lines(batch.columns, delimiter))


def _lines(columns: list[pa.Array], delimiter: str) -> str:
    fields = [_quoted(_as_text(column).fill_null(""), delimiter) for column in columns]
    rows = pc.binary_join_element_wise(*fields, pa.scalar(delimiter, _TEXT)).to_pylist()
    # A row of one empty field is quoted, or it would read as a blank line.
    return "".join([f"{row}\n" if row else '""\n' for row in rows])


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_float64(column.type):
        return _float_texts(column)
    if pa.types.is_integer(column.type) or column.type in (pa.bool_(), pa.string(), _TEXT):
        return column.cast(_TEXT)
    return _as_python_writes(column)


def _as_python_writes(column: pa.Array) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in column.to_pylist()], _TEXT)


def _float_texts(column: pa.Array) -> pa.Array:
    """The shortest text that reads back exactly, and that reads as a float even if it is whole."""
    texts = column.cast(_TEXT)
    is_whole = pc.equal(pc.floor(column), column)
    texts = pc.if_else(is_whole, _around("", texts, ".0"), texts)
    size = pc.abs(column)
    is_tiny = pc.and_(pc.less(size, _SMALLEST_PLAIN), pc.greater(size, 0))
    is_extreme = pc.or_(is_tiny, pc.greater_equal(size, _LARGEST_PLAIN)).fill_null(False)
    return pc.replace_with_mask(texts, is_extreme, _as_python_writes(column.filter(is_extreme)))


def _quoted(texts: pa.Array, delimiter: str) -> pa.Array:
    needs_quotes = pc.match_substring_regex(texts, f'["\r\n{delimiter}]')
    if not needs_quotes.true_count:
        return texts
    escaped = pc.replace_substring(texts, '"', '""')
    return pc.if_else(needs_quotes, _around('"', escaped, '"'), texts)


def _around(before: str, texts: pa.Array, after: str) -> pa.Array:
    return pc.binary_join_element_wise(pa.scalar(before, _TEXT), texts, pa.scalar(after, _TEXT), pa.scalar("", _TEXT))

"""Runs a user's own SELECT."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from knndb.common.errors import KnnError
from knndb.storage import statements
from knndb.storage.store import Store


def select(store: Store, text: str, parameters: Sequence[Any] | Mapping[str, Any] | None) -> pa.Table:
    store.need_views()
    with store.cursor() as cursor, store.working():
        try:
            statements.check_only_reads(store, cursor, text)
            cursor.execute("BEGIN TRANSACTION READ ONLY")
            return _with_plain_numbers(cursor.sql(text, params=parameters).to_arrow_table())
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.IOException) as error:
            first_paragraph = str(error).split("\n\n")[0]
            raise KnnError(" ".join(first_paragraph.splitlines()[:2])) from error


def _with_plain_numbers(table: pa.Table) -> pa.Table:
    """A sum of integers arrives as a decimal, which JSON and spreadsheets would take for text."""
    columns = table.columns
    for position, column in enumerate(columns):
        if pa.types.is_decimal(column.type):
            plain = pa.float64() if column.type.scale else pa.int64()
            with contextlib.suppress(pa.ArrowInvalid):  # too large for 64 bits
                columns[position] = column.cast(pa.string()).cast(plain)
    return pa.table(columns, names=table.column_names)

"""Parquet files, alone or as the parts of one table, with what Hive, Spark and pandas add to them."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from knndb.common.errors import KnnError, first_line, listing
from knndb.common.text import fold
from knndb.readers.batching import groups
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet
from knndb.readers.typed.arrow import from_table

_SUFFIXES = (".parquet", ".pq", ".parq")
_BUFFER_BYTES = 1 << 16
_MAGIC = b"PAR1"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
UNNAMED_INDEX = "__index_level_"


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_parquet_folder(origin: str, files: Sequence[Path], root: Path | None, reading: ReadRequest) -> Iterator[Sheet]:
    files = [path for path in files if not _is_writers_own(path, root)]
    others = [str(path) for path in files if not (is_parquet(path) or _begins_like_parquet(path))]
    if len(others) == len(files):
        raise KnnError(f"{origin} is neither a folder of images nor one of Parquet files. Name a file in it.")
    for sheet in read_parquet(origin, [path for path in files if str(path) not in others], root, reading):
        if others:
            sheet.notes.append(f"Skipped what is not Parquet in {origin}: {listing(others, 3)}.")
        yield sheet


def _is_writers_own(path: Path, root: Path | None) -> bool:
    """Such as _SUCCESS, and whatever lies in _temporary."""
    names = path.relative_to(root).parts if root else (path.name,)
    return any(name.startswith("_") and "=" not in name for name in names)


def _begins_like_parquet(path: Path) -> bool:
    """Hive gives its parts no suffix."""
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_parquet(origin: str, paths: Sequence[Path], root: Path | None, reading: ReadRequest) -> Iterator[Sheet]:
    """Folders named KEY=VALUE give a column: those below `root`, and others if the caller expects it."""
    parts = [_Part(path, root, reading.expected) for path in paths]
    for part in parts:
        if set(part.empty.column_names) != set(parts[0].empty.column_names):
            raise KnnError(f"{part.path} and {paths[0]} have different columns.")
    empty = _concatenated([part.empty for part in parts])
    kept = [at for at, name in enumerate(empty.column_names) if not name.startswith(UNNAMED_INDEX)]
    total = sum(part.length for part in parts)
    batch_rows = reading.resources.batch_rows(max(part.cells_per_row for part in parts))
    tables = (table for part in parts for table in part.tables(batch_rows))
    done = 0
    for group in groups(tables, lambda _: batch_rows):
        table = _concatenated([empty, *group] if len(parts) > 1 or not group else group)
        sheet = from_table(origin, table.select(kept), done)
        sheet.id = _index_name(parts[0].empty)
        done += len(table)
        reading.report(done, total, rows=done, columns=len(kept))
        yield sheet


def _concatenated(tables: list[pa.Table]) -> pa.Table:
    """In the order of the first one's columns, and in types that hold the values of all."""
    try:
        return pa.concat_tables(tables, promote_options="permissive") if len(tables) > 1 else tables[0]
    except pa.ArrowException as error:
        raise KnnError(f"The Parquet files disagree on a column's type: {first_line(error)}") from error


class _Part:
    """One file. It is open only while it is read, since a table may have thousands."""

    def __init__(self, path: Path, root: Path | None, expected: Collection[str]) -> None:
        self.path = path
        self._root, self._expected = root, expected
        with self._opened() as file:
            self.length: int = file.metadata.num_rows
            self.cells_per_row = _cells_per_row(file.metadata)
            self.empty = self._completed(pa.Table.from_batches([], file.schema_arrow), 0)

    def tables(self, most_rows: int) -> Iterator[pa.Table]:
        rows_before = 0
        with self._opened() as file:
            schema = file.schema_arrow
            for batch in file.iter_batches(max(min(most_rows, self.length), 1)):
                yield self._completed(pa.Table.from_batches([batch], schema), rows_before)
                rows_before += len(batch)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import pyarrow.parquet

        try:
            # In nanoseconds, Spark's timestamps after the year 2262 would wrap round.
            # Without a buffer of its own, each column would be read a whole row group at a time.
            with pyarrow.parquet.ParquetFile(
                self.path, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=_BUFFER_BYTES
            ) as file:
                yield file
        except (pa.ArrowException, OSError, json.JSONDecodeError) as error:
            raise KnnError(f"{self.path} cannot be read as Parquet: {first_line(error)}") from error

    def _completed(self, table: pa.Table, rows_before: int) -> pa.Table:
        table = _with_range_index(table, rows_before, self.length)
        return _with_partitions(table, self.path, self._root, self._expected)


def _cells_per_row(metadata: Any) -> int:
    """With each number of a list as a cell."""
    if not metadata.num_row_groups:
        return 1
    group = metadata.row_group(0)
    values = sum(group.column(at).num_values for at in range(group.num_columns))
    return int(max(values // max(group.num_rows, 1), group.num_columns))


def _with_partitions(table: pa.Table, path: Path, root: Path | None, expected: Collection[str]) -> pa.Table:
    wanted = {fold(name) for name in expected}
    position = table.num_columns
    for folder in path.parents:
        key, _, value = map(unquote, folder.name.partition("="))
        if not (key and "=" in folder.name):
            break
        is_partition = root is None or root in folder.parents or fold(key) in wanted
        if is_partition and fold(key) not in map(fold, table.column_names):
            cell = pa.scalar(None if value == _HIVE_NULL else value, pa.large_string())
            table = table.add_column(position, key, pa.repeat(cell, len(table)))
    return table


def _pandas_index(table: pa.Table) -> Any:
    """The name of the column that holds a frame's only index, or a dictionary that describes a range."""
    levels = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return levels[0] if len(levels) == 1 else None


def _index_name(table: pa.Table) -> str | None:
    index = _pandas_index(table)
    if isinstance(index, dict):
        return None if index["name"] is None else str(index["name"])
    return index if index in table.column_names and not index.startswith(UNNAMED_INDEX) else None


def _with_range_index(table: pa.Table, rows_before: int, file_rows: int) -> pa.Table:
    """pandas stores an index of evenly spaced integers by its ends alone."""
    index, name = _pandas_index(table), _index_name(table)
    if not isinstance(index, dict) or name is None or name in table.column_names:
        return table
    numbers = range(index["start"], index["stop"], index["step"])
    if len(numbers) != file_rows:
        return table
    return table.add_column(0, name, pa.array(numbers[rows_before : rows_before + len(table)], pa.int64()))

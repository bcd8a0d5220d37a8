"""Parquet files, alone or as the parts of one table, with what Hive, Spark and pandas add to them."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from knndb.common.errors import KnnError, first_line, listing
from knndb.common.text import fold
from knndb.readers.sheet import Sheet
from knndb.readers.typed.frames import from_table

_SUFFIXES = (".parquet", ".pq", ".parq")
_MAGIC = b"PAR1"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_UNNAMED_INDEX = "__index_level_"


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_parquet_folder(origin: str, files: Sequence[Path], root: Path | None, expected: Collection[str]) -> Sheet:
    """Names that begin with an underscore, such as _SUCCESS and _temporary, are a writer's own."""
    below = {path: path.relative_to(root).parts if root else (path.name,) for path in files}
    files = [path for path in files if not any(name[0] == "_" and "=" not in name for name in below[path])]
    others = [str(path) for path in files if not (is_parquet(path) or _begins_like_parquet(path))]
    if len(others) == len(files):
        raise KnnError(f"{origin} is neither a folder of images nor one of Parquet files. Name a file in it.")
    sheet = read_parquet(origin, [path for path in files if str(path) not in others], root, expected)
    if others:
        sheet.notes.append(f"Skipped what is not Parquet in {origin}: {listing(others, 3)}.")
    return sheet


def _begins_like_parquet(path: Path) -> bool:
    """Hive gives its parts no suffix."""
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_parquet(origin: str, paths: Sequence[Path], root: Path | None, expected: Collection[str]) -> Sheet:
    """Folders named KEY=VALUE give a column: those below `root`, and others if the caller expects it."""
    tables = []
    for path in paths:
        tables.append(_with_partitions(_read_part(path), path, root, expected))
        if set(tables[-1].column_names) != set(tables[0].column_names):
            raise KnnError(f"{path} and {paths[0]} have different columns.")
    try:
        table = pa.concat_tables(tables, promote_options="permissive") if len(tables) > 1 else tables[0]
    except pa.ArrowException as error:
        raise KnnError(f"The Parquet files disagree on a column's type: {first_line(error)}") from error
    kept = [at for at, name in enumerate(table.column_names) if not name.startswith(_UNNAMED_INDEX)]
    sheet = from_table(origin, table.select(kept))
    sheet.id = _index_name(tables[0])
    return sheet


def _read_part(path: Path) -> pa.Table:
    import pyarrow.parquet

    try:
        # In nanoseconds, Spark's timestamps after the year 2262 would wrap round.
        with pyarrow.parquet.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
            return _with_range_index(file.read())
    except (pa.ArrowException, OSError, json.JSONDecodeError) as error:
        raise KnnError(f"{path} cannot be read as Parquet: {first_line(error)}") from error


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
    return index if index in table.column_names and not index.startswith(_UNNAMED_INDEX) else None


def _with_range_index(table: pa.Table) -> pa.Table:
    """pandas stores an index of evenly spaced integers by its ends alone."""
    index, name = _pandas_index(table), _index_name(table)
    if not isinstance(index, dict) or name is None or name in table.column_names:
        return table
    numbers = range(index["start"], index["stop"], index["step"])
    return table.add_column(0, name, pa.array(numbers, pa.int64())) if len(numbers) == len(table) else table

"""Turns any source into a `Sheet`. A new file format is one module and one line in `_read_file`."""

import bz2
import glob
import gzip
import lzma
import os
import re
import sys
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from knndb.common.errors import KnnError, first_line, unknown
from knndb.common.resources import Resources
from knndb.options.sources import ReadOptions
from knndb.readers.images import is_image, read_image_folder, read_images
from knndb.readers.lists import spread_lists
from knndb.readers.matrices import from_matrix, read_arrays
from knndb.readers.sheet import Sheet
from knndb.readers.text.arff import read_arff
from knndb.readers.text.delimited import read_delimited
from knndb.readers.text.json_files import read_json
from knndb.readers.typed.frames import from_frame
from knndb.readers.typed.parquet import is_parquet, read_parquet, read_parquet_folder
from knndb.readers.typed.records import from_records
from knndb.readers.typed.remote import read_database

__all__ = ["Sheet", "files_of", "read"]

_URL = re.compile(r"[a-zA-Z][\w+]+://")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


def read(source: Any, options: ReadOptions, expected: Collection[str] = (), as_queries: bool = False) -> Sheet:
    """Read a path, several paths, a URL, `-`, a table, an array or a list of dictionaries.

    `expected` holds column names that the caller knows of; they help to find the header.
    With `as_queries`, an empty row stays, so that results line up with the file; see `Sheet.positions`.
    """
    return spread_lists(_read_source(source, options, expected, as_queries), expected)


def batches(
    source: Any, options: ReadOptions, resources: Resources, expected: Collection[str] = (), as_queries: bool = False
) -> Iterator[Sheet]:
    """What `read` gives, as consecutive sheets."""
    yield read(source, options, expected, as_queries)


def _read_source(source: Any, options: ReadOptions, expected: Collection[str], as_queries: bool) -> Sheet:
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, np.ndarray):
        return from_matrix("the array", source, {})
    if isinstance(source, Mapping):
        return from_records("the query", [source])
    if getattr(source, "ndim", 2) == 2 and (hasattr(source, "__arrow_c_stream__") or hasattr(source, "iloc")):
        return from_frame(source)
    if not isinstance(source, Sequence):
        raise KnnError(f"Expected a path, a table or a list of dictionaries, not {type(source).__name__}.")
    if not source or not all(isinstance(item, str | os.PathLike) for item in source):
        return from_records("the records", source)
    if _URL.match(str(source[0])):
        return read_database(str(source[0]), options)
    try:
        if list(source) == ["-"]:
            return _read_text("standard input", "", options, expected, as_queries)
        return _read_paths([str(item) for item in source], options, expected, as_queries)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise KnnError(f"Cannot read {source[0]}: {getattr(error, 'strerror', None) or error}") from error


def files_of(source: str) -> list[Path]:
    """The local files that a source stands for, so that no output takes the place of one."""
    if source.startswith("sqlite:///"):
        return [Path(source.removeprefix("sqlite:///"))]
    if source == "-":
        return [Path("/dev/stdin")]
    path = Path(source).expanduser()
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _matches(source: str) -> list[Path]:
    if paths := files_of(source):
        return paths
    folder = Path(source).parent
    raise unknown("file", source, [str(path) for path in folder.iterdir()] if folder.is_dir() else [])


def _read_paths(sources: list[str], options: ReadOptions, expected: Collection[str], as_queries: bool) -> Sheet:
    paths = [path for source in sources for path in _matches(source)]
    is_named_alone = paths == [Path(sources[0]).expanduser()]
    if len(paths) == 1 and paths[0].is_dir():
        files = _files_below(paths[0])
        if any(map(is_image, files)):
            return read_image_folder(paths[0], files, options)
    if all(map(is_image, paths)):
        return read_images(paths, None, options)
    if any(path.is_dir() for path in paths):
        files = [file for path in paths for file in (_files_below(path) if path.is_dir() else [path])]
        return read_parquet_folder(sources[0], files, paths[0] if is_named_alone else None, expected)
    if all(map(is_parquet, paths)):
        return read_parquet(str(paths[0]), paths, paths[0].parent if is_named_alone else None, expected)
    if len(paths) > 1:
        raise KnnError("Only images and Parquet files can be read several at once. Use --append for others.")
    return _read_file(paths[0], options, expected, as_queries)


def _files_below(folder: Path) -> list[Path]:
    """Without hidden files, such as a file manager's thumbnails."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in files if not any(part[0] == "." for part in path.relative_to(folder).parts))


def _read_file(path: Path, options: ReadOptions, expected: Collection[str], as_queries: bool) -> Sheet:
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        from knndb.readers.workbooks.workbook import read_workbook

        return read_workbook(path, options, expected, as_queries)
    if suffix in (".npy", ".npz"):
        return read_arrays(path, options)
    suffix = Path(path.stem).suffix.lower() if suffix in _COMPRESSIONS else suffix
    return _read_text(path, suffix, options, expected, as_queries)


def _read_text(
    source: Path | str, suffix: str, options: ReadOptions, expected: Collection[str], as_queries: bool
) -> Sheet:
    origin = str(source)
    # The text is handed over, not shared, so that the reader can free it.
    texts = [_decoded(source, options.encoding)]
    start = texts[0][:10_000].lstrip()
    if suffix == ".arff" or (not suffix and re.search(r"^@relation\s", start, re.IGNORECASE | re.MULTILINE)):
        return read_arff(origin, texts.pop())
    if suffix in (".json", ".jsonl", ".ndjson") or (not suffix and re.match(r'\[?\s*\{\s*"|\[\s*\[', start)):
        return read_json(origin, texts.pop(), options.table, expected)
    return read_delimited(origin, texts.pop(), suffix, options, expected, as_queries)


def _decoded(source: Path | str, encoding: str | None) -> str:
    import ftfy

    data = source.read_bytes() if isinstance(source, Path) else sys.stdin.buffer.read()
    if compression := _COMPRESSIONS.get(Path(source).suffix.lower()):
        data = compression.decompress(data)
    try:
        text = data.decode(encoding) if encoding else ftfy.guess_bytes(data)[0]
    except (LookupError, UnicodeError) as error:
        raise KnnError(f"Cannot decode {source} ({first_line(error)}). Check --encoding.") from error
    return text.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")

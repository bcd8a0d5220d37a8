"""Chooses the reader for a source. A new file format is one module and one line in `_read_file`."""

import glob
import lzma
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from knndb.common.errors import KnnError, unknown
from knndb.readers.frames import is_frame, read_frame
from knndb.readers.images import is_image, read_image_folder, read_images
from knndb.readers.matrices import read_arrays, read_matrix
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet
from knndb.readers.text.files import open_text
from knndb.readers.typed.parquet import is_parquet, read_parquet, read_parquet_folder
from knndb.readers.typed.records import from_records
from knndb.readers.typed.remote import read_database

_URL = re.compile(r"[a-zA-Z][\w+]+://")
_FILE_URL = re.compile(r"(file|hdfs|viewfs|s3[an]?|gs|abfss?)://", re.IGNORECASE)
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\[?\s*\{\s*"|\[\s*\[')
_ARFF_LINE = re.compile(r"^@relation\s", re.IGNORECASE | re.MULTILINE)


def read_source(source: Any, reading: ReadRequest) -> Iterable[Sheet]:
    """At least one piece. A reader that cannot stream gives its source as one."""
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, np.ndarray):
        return read_matrix("the array", source, reading)
    if isinstance(source, Mapping):
        return [from_records("the query", [source])]
    if is_frame(source):
        return read_frame(source, reading)
    if not isinstance(source, Sequence):
        raise KnnError(f"Expected a path, a table or a list of dictionaries, not {type(source).__name__}.")
    if not source or not all(isinstance(item, str | os.PathLike) for item in source):
        return [from_records("the records", source)]
    if _FILE_URL.match(str(source[0])):
        raise KnnError("Only Spark reads files by URL, for `load --engine spark` and for --into. Give a local path.")
    if _URL.match(str(source[0])):
        return read_database(str(source[0]), reading.options)
    return _read_local([str(item) for item in source], reading)


def files_of(source: str) -> list[Path]:
    """The local files that a source stands for, so that no output takes the place of one."""
    if source.startswith("sqlite:///"):
        return [Path(source.removeprefix("sqlite:///"))]
    if source == "-":
        return [Path("/dev/stdin")]
    path = Path(source).expanduser()
    if path.exists():
        return [path]
    return sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _read_local(sources: list[str], reading: ReadRequest) -> Iterator[Sheet]:
    try:
        yield from _read_text(None, reading) if sources == ["-"] else _read_paths(sources, reading)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise KnnError(f"Cannot read {sources[0]}: {getattr(error, 'strerror', None) or error}") from error


def _read_paths(sources: list[str], reading: ReadRequest) -> Iterable[Sheet]:
    paths = [path for source in sources for path in _matches(source)]
    is_named_alone = paths == [Path(sources[0]).expanduser()]
    if any(path.is_dir() for path in paths):
        files = [file for path in paths for file in _files_in(path)]
        if len(paths) == 1 and any(map(is_image, files)):
            return [read_image_folder(paths[0], files, reading.options)]
        return read_parquet_folder(sources[0], files, paths[0] if is_named_alone else None, reading)
    if all(map(is_image, paths)):
        return [read_images(paths, None, reading.options)]
    if all(map(is_parquet, paths)):
        return read_parquet(str(paths[0]), paths, paths[0].parent if is_named_alone else None, reading)
    if len(paths) > 1:
        raise KnnError("Only images and Parquet files can be read several at once. Use --append for others.")
    return _read_file(paths[0], reading)


def _matches(source: str) -> list[Path]:
    paths = files_of(source)
    if not paths:
        folder = Path(source).parent
        raise unknown("file", source, [str(path) for path in folder.iterdir()] if folder.is_dir() else [])
    return paths


def _files_in(path: Path) -> list[Path]:
    """The file itself, or those below a folder, without hidden ones such as a file manager's thumbnails."""
    if not path.is_dir():
        return [path]
    files = (below for below in path.rglob("*") if below.is_file())
    return sorted(file for file in files if not _is_hidden(file.relative_to(path)))


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _read_file(path: Path, reading: ReadRequest) -> Iterable[Sheet]:
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        from knndb.readers.workbooks.workbook import read_workbook

        return read_workbook(path, reading)
    if suffix in (".npy", ".npz"):
        return [read_arrays(path, reading.options)]
    return _read_text(path, reading)


def _read_text(path: Path | None, reading: ReadRequest) -> Iterator[Sheet]:
    """Each format's reader is imported only when it is wanted, to shorten the start of every command."""
    with open_text(path, reading.options.encoding) as text:
        start = text.start[:10_000].lstrip()
        if text.suffix == ".arff" or (not text.suffix and _ARFF_LINE.search(start)):
            from knndb.readers.text.arff import read_arff

            yield read_arff(text.origin, text.whole())
        elif text.suffix in _JSON_SUFFIXES or (not text.suffix and _JSON_START.match(start)):
            from knndb.readers.text.json_files import read_json

            yield from read_json(text, reading)
        else:
            from knndb.readers.text.delimited import read_delimited

            yield from read_delimited(text, reading)

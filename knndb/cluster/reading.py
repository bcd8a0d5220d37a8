"""Has Spark read a source, and turns the rows of each stretch of it into sheets, on the workers."""

import functools
import itertools
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from knndb import readers
from knndb.common.errors import KnnError, UsageError
from knndb.options.sources import ReadOptions
from knndb.readers.frames import is_spark_frame
from knndb.readers.grids.grid import Stretch
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet
from knndb.readers.text.delimited import Form, read_stretch
from knndb.readers.text.files import TextFile
from knndb.readers.typed.parquet import UNNAMED_INDEX
from knndb.spark import tasks, urls
from knndb.spark.link import Frame, Spark

LISTS = "it holds lists, which a dataset on a cluster cannot have"
_COMPRESSION = re.compile(r"\.(gz|bz2)$", re.IGNORECASE)
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")
_PARQUET_SUFFIXES = (".parquet", ".pq", ".parq", "")
_TABLE_NAME = re.compile(r"\w+(\.\w+){0,2}")
_FILE_NAME = re.compile(r".*\.(csv|tsv|txt|gz|parquet|pq|json|xlsx)", re.IGNORECASE)
_HEAD_LINES = 2000
_IN_A_FILE = (
    "_metadata.file_path",
    "_metadata.file_block_start",
    "_metadata.file_block_start + _metadata.file_block_length >= _metadata.file_size",
)
_IN_A_TABLE = ("''", "CAST(0 AS BIGINT)", "true")


class Place(NamedTuple):
    """Of a stretch of rows that one task reads. Places sort as the rows do, and equal ones as their tasks."""

    file: str
    start: int
    is_last: bool


@dataclass(frozen=True)
class Opened:
    origin: str
    frame: Frame  # the columns of a `Place`, and then the source's
    width: int
    sheets: Callable[[Place, Iterator[pa.RecordBatch]], Iterable[Sheet]]
    is_text: bool = False
    with_lists: list[str] = field(default_factory=list)  # the columns that are known to hold them


def opened(spark: Spark, source: Any, options: ReadOptions, expected: Collection[str]) -> Opened:
    """`source` is a DataFrame, the name of a table, or one or more paths or URLs of Parquet or CSV."""
    for option in "sheet", "table", "select", "size", "grey":
        if getattr(options, option) is not None:
            raise UsageError(f"--{option} does not go with a source that Spark reads.")
    request = ReadRequest(options, tasks.RESOURCES, expected, as_queries=False)
    if is_spark_frame(source):
        return _typed("the DataFrame", source, _IN_A_TABLE, request)
    places = source if isinstance(source, list | tuple) else [source]
    if not places or not all(isinstance(place, str | os.PathLike) and place != "-" for place in places):
        raise UsageError(
            "Spark reads files, its own tables and its own DataFrames, and this is none. "
            "Save it as Parquet, or pass it through spark.createDataFrame."
        )
    origin = str(places[0])
    if len(places) == 1 and _names_a_table(origin):
        session = spark.shared_session
        if not spark.run(lambda: session.catalog.tableExists(origin)):
            raise KnnError(f"There is no file {origin!r}, and Spark has no table of that name.")
        return _typed(origin, session.table(origin), _IN_A_TABLE, request)
    _check_kind(origin, is_file=Path(origin).is_file())
    return _of_files(spark, origin, [_pattern(str(place)) for place in places], request)


def check_apart(source: Any, folder: str, option: str) -> None:
    """What was written inside a source would later be read as part of it."""
    if isinstance(source, str | os.PathLike) and f"{folder}/".startswith(f"{urls.url_of(str(source))}/"):
        raise UsageError(f"{option} must not be inside {source}, which is being read.")


def _names_a_table(place: str) -> bool:
    return bool(_TABLE_NAME.fullmatch(place)) and not _FILE_NAME.fullmatch(place) and not Path(place).exists()


def _pattern(place: str) -> str:
    url = urls.url_of(place)
    return urls.without_wildcards(url) if Path(place).expanduser().exists() else url


def _suffix(path: str) -> str:
    return PurePosixPath(_COMPRESSION.sub("", path)).suffix.lower()


def _check_kind(path: str, is_file: bool) -> None:
    if is_file and _suffix(path) not in _TEXT_SUFFIXES + _PARQUET_SUFFIXES:
        raise KnnError(f"On a cluster, knndb reads Parquet and CSV files, and {path} is neither. Convert it.")


def _of_files(spark: Spark, origin: str, patterns: list[str], request: ReadRequest) -> Opened:
    listing = spark.listing(patterns)
    if not listing:
        raise KnnError(f"Spark finds no file at {origin}, or only empty ones.")
    paths = listing["path"].to_pylist()
    for path in paths:
        _check_kind(path, is_file=True)
    are_text = {_suffix(path) in _TEXT_SUFFIXES for path in paths}
    if len(are_text) > 1:
        raise KnnError(f"{origin} holds both Parquet and CSV. Name one kind, as in {origin}/*.parquet.")
    reader = spark.session.read
    if are_text == {False}:
        frame = spark.run(lambda: reader.option("mergeSchema", "true").parquet(*patterns))
        return _typed(origin, frame, _IN_A_FILE, request)
    lines = spark.run(lambda: reader.text(patterns))
    if lines.columns != ["value"]:
        raise KnnError(f"{origin} has folders named KEY=VALUE, which give columns only in Parquet.")
    return _text(spark, origin, lines, unquote(paths[0]), request)


def _typed(origin: str, frame: Frame, place: tuple[str, ...], request: ReadRequest) -> Opened:
    """Spark takes a dot in a column's name for a field, so the columns travel by position."""
    fields = {f"c{at}": each for at, each in enumerate(frame.schema) if not each.name.startswith(UNNAMED_INDEX)}
    with_lists = {column: each.name for column, each in fields.items() if each.dataType.typeName() == "array"}
    by_position = frame.selectExpr(*place, "*").toDF(*Place._fields, *(f"c{at}" for at in range(len(frame.columns))))
    columns = [f"CAST(NULL AS STRING) AS {column}" if column in with_lists else column for column in fields]
    names, unreadable = [each.name for each in fields.values()], dict.fromkeys(with_lists.values(), LISTS)

    def sheets(_: Place, batches: Iterator[pa.RecordBatch]) -> Iterator[Sheet]:
        named = (batch.rename_columns(names) for batch in batches)
        first = next(named)
        stream = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], named))
        for sheet in readers.batches(stream, request.options, request.resources, request.expected):
            yield replace(sheet, origin=origin, unreadable={**sheet.unreadable, **unreadable})

    rows = by_position.selectExpr(*Place._fields, *columns)
    return Opened(origin, rows, len(names), sheets, with_lists=list(unreadable))


def _text(spark: Spark, origin: str, lines: Frame, first_file: str, request: ReadRequest) -> Opened:
    """Spark only cuts the files into lines. knndb's own reader takes them from there."""
    as_bytes = "CAST(value AS BINARY)"
    reader = spark.session.read
    first_lines = spark.run(lambda: reader.text(urls.without_wildcards(first_file)))
    head = spark.collect(first_lines.where(f"{_IN_A_FILE[1]} = 0").selectExpr(as_bytes).limit(_HEAD_LINES))
    if any(b"\0" in line for line in head[0].to_pylist()):
        raise KnnError(f"{origin} is UTF-16, or is not text. On a cluster, save it as UTF-8.")
    with _text_file(Place(first_file, 0, is_last=False), head.to_batches(), request) as text:
        form = Form.of(text, request)
    rows = lines.selectExpr(*_IN_A_FILE, as_bytes).toDF(*Place._fields, "line")
    return Opened(origin, rows, form.layout.width, functools.partial(_text_sheets, request, form), is_text=True)


def _text_sheets(request: ReadRequest, form: Form, place: Place, lines: Iterator[pa.RecordBatch]) -> Iterator[Sheet]:
    stretch = Stretch(is_first=place.start == 0, is_last=place.is_last)
    with _text_file(place, lines, request) as text:
        try:
            yield from readers.in_even_batches(read_stretch(text, request, form, stretch), request)
        except KnnError as error:
            if stretch.is_first and stretch.is_last:
                raise
            raise KnnError(f"{error} Spark cuts a long file at line breaks, so no value may hold one.") from error


@contextmanager
def _text_file(place: Place, lines: Iterable[pa.RecordBatch], request: ReadRequest) -> Iterator[TextFile]:
    name = _COMPRESSION.sub("", re.sub(r"^file:/+", "/", unquote(place.file)))
    origin = f"{name} after byte {place.start:,}" if place.start else name
    with tempfile.TemporaryDirectory(prefix="knndb-") as folder:
        path = Path(folder, "lines")
        with path.open("wb") as file:
            for batch in lines:
                file.write(b"\n".join([*batch.column(0).to_pylist(), b""]))
        yield TextFile(origin, lambda: path.open("rb"), request.options.encoding)

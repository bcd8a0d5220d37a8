"""Keeps a source under the staging folder while its columns are settled, in a row for each batch."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.cluster.reading import LISTS, Opened, Place
from knndb.columns.cells import Cells
from knndb.common.arrays import from_bytes, mask, to_bytes, whole
from knndb.common.errors import KnnError
from knndb.readers.sheet import Sheet
from knndb.spark import tasks
from knndb.spark.link import Frame, Spark
from knndb.staging.packing import packed, unpacked

_ABOUT_A_BATCH = {"batch": pa.string(), "size": pa.int64(), "specimen": pa.binary(), "row_numbers": pa.binary()}
# Parquet would otherwise hold a hundred of these rows before it looked at their size.
_FOR_LARGE_ROWS = {
    "parquet.page.size.row.check.min": "1",
    "parquet.page.size.row.check.max": "1",
    "parquet.enable.dictionary": "false",
    "compression": "snappy",
}


def staged(spark: Spark, source: Opened, url: str) -> Frame:
    """`batch` names each in an order that is the source's. Column `c3` has the cells of its column 3."""
    schema = pa.schema({**_ABOUT_A_BATCH, **{f"c{position}": pa.binary() for position in range(source.width)}})
    sheets = source.sheets
    return written(spark, tasks.mapped(source.frame, lambda rows: _batches(sheets, rows, schema), schema), url)


def written(spark: Spark, large_rows: Frame, url: str) -> Frame:
    spark.write(large_rows, url, options=_FOR_LARGE_ROWS)
    return spark.read(url)


def cells_in(stream: bytes, kind: pa.DataType) -> Cells:
    return unpacked(pa.ipc.open_stream(stream).read_next_batch(), kind)


def specimen_in(stream: bytes) -> Sheet:
    table = from_bytes(stream)
    return Sheet(columns=[whole(column) for column in table.columns], **json.loads(table.schema.metadata[b"sheet"]))


def _batches(
    sheets: Callable[[Place, Iterator[pa.RecordBatch]], Iterable[Sheet]],
    rows: Iterator[pa.RecordBatch],
    schema: pa.Schema,
) -> Iterator[pa.Table]:
    for place, parts in itertools.groupby(_by_place(rows), key=lambda part: part[0]):
        for number, sheet in enumerate(sheets(place, (batch for _, batch in parts))):
            _refuse_lists(sheet)
            row = {
                "batch": f"{place.file} {place.start:020} {tasks.own_number():010} {number:010}",
                "size": len(sheet),
                "specimen": _specimen(sheet),
                "row_numbers": None if sheet.row_numbers is None else sheet.row_numbers.astype(np.int64).tobytes(),
                **{f"c{position}": to_bytes(pa.table(packed(cells))) for position, cells in enumerate(sheet.columns)},
            }
            yield pa.Table.from_pylist([row], schema)


def _by_place(rows: Iterator[pa.RecordBatch]) -> Iterator[tuple[Place, pa.RecordBatch]]:
    """One task may read several stretches, each from start to end."""
    for batch in filter(len, rows):
        files, starts = batch["file"], batch["start"]
        is_new = pc.or_(pc.not_equal(files[1:], files[:-1]), pc.not_equal(starts[1:], starts[:-1]))
        edges = [0, *(np.flatnonzero(mask(is_new)) + 1), len(batch)]
        for first, end in itertools.pairwise(edges):
            place = Place(*(batch[name][first].as_py() for name in Place._fields))
            yield place, batch[first:end].drop_columns(list(Place._fields))


def _refuse_lists(sheet: Sheet) -> None:
    for name in *sheet.vectors, *sheet.tag_lists:
        raise KnnError(f"{sheet.origin}: column {name!r} cannot be read: {LISTS}. Pass --ignore or --nominal for it.")


def _specimen(sheet: Sheet) -> bytes:
    """All that the sheet says of the source, and of each column one cell: a filled one, if there is any."""
    cells = [
        column.drop_null()[:1] if column.null_count < len(column) else pa.nulls(1, column.type)
        for column in sheet.columns
    ]
    said = {name: value for name, value in vars(replace(sheet, row_numbers=None)).items() if name != "columns"}
    names = [str(position) for position in range(len(cells))]
    return to_bytes(pa.table(cells, names, metadata={"sheet": json.dumps(said, default=list)}))

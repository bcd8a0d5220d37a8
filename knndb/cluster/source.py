"""A source that is staged on the cluster. The rules of `columns/` go to its batches, and only their findings return."""

import bisect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from knndb.cluster import staging
from knndb.cluster.reading import Opened
from knndb.columns.cells import Cells
from knndb.columns.distinct import Values
from knndb.columns.profile import Profile
from knndb.columns.rows import Conversion, Rows
from knndb.columns.schema import Conventions
from knndb.columns.source import Batch, Source
from knndb.common import limits
from knndb.common.errors import KnnError
from knndb.options.sources import ReadOptions
from knndb.readers.sheet import Sheet
from knndb.spark import tasks
from knndb.spark.link import Frame, Spark
from knndb.staging.counting import VALUE_COUNTS, values_in_batch, values_of
from knndb.staging.heading import Heading

_T = TypeVar("_T")
_VALUE_COUNTS = VALUE_COUNTS.set(0, pa.field("value", pa.string()))  # Spark takes no large strings


@dataclass(frozen=True)
class _Unpacker:
    """All that a worker needs to read a staged row."""

    kinds: list[pa.DataType]
    first_rows: dict[str, int]  # of each batch, from 0

    def first_row(self, row: tasks.Row) -> int:
        return self.first_rows[row["batch"]]

    def cells(self, row: tasks.Row, position: int) -> Cells:
        return staging.cells_in(row[f"c{position}"], self.kinds[position])

    def batch(self, row: tasks.Row) -> Batch:
        positions = self.first_row(row) + np.arange(1, row["size"] + 1)
        return Batch(row["size"], lambda position: self.cells(row, position), lambda: positions)


class ClusterSource(Source):
    most_words = limits.CLUSTER_WORDS

    def __init__(
        self, spark: Spark, source: Opened, scratch: str, options: ReadOptions, usual: Conventions | None
    ) -> None:
        self._spark, self._scratch = spark, scratch
        every_batch = staging.staged(spark, source, f"{scratch}/staged")
        self._staged = every_batch.where("size > 0")
        batches = spark.collect(every_batch.select("batch", "size", "specimen")).sort_by("batch")
        self._batches, sizes = batches["batch"].to_pylist(), batches["size"].to_numpy()
        if not sizes.any():
            raise KnnError(f"{source.origin} has no rows.")
        self._first_rows = (np.cumsum(sizes) - sizes).tolist()
        heading = _heading(map(staging.specimen_in, batches["specimen"].to_pylist()))
        super().__init__(heading, int(sizes.sum()), options, usual)
        self.all = [Profile(self, position) for position in range(len(heading.names))]
        kinds = [column.type for column in heading.columns]
        self._unpacker = _Unpacker(kinds, dict(zip(self._batches, self._first_rows, strict=True)))
        self._values: dict[int, list[Values] | Frame] = {}

    def converted(
        self, conversion: Conversion, work: Callable[[int, Rows], Iterable[pa.Table]], schema: pa.Schema
    ) -> Frame:
        """What `work` makes of each batch, given the number of rows before it."""
        unpacker = self._unpacker

        def convert(row: tasks.Row) -> Iterable[pa.Table]:
            return work(unpacker.first_row(row), conversion.convert(unpacker.batch(row)))

        return tasks.by_row(self._staged.drop("specimen", "row_numbers"), convert, schema)

    def over_cells(self, position: int, work: Callable[[Cells], _T]) -> list[_T]:
        unpacker = self._unpacker

        def over_rows(rows: pa.Table) -> Iterator[tuple[int, _T]]:
            for row in rows.to_pylist():
                yield unpacker.first_row(row), work(unpacker.cells(row, position))

        return _in_order(tasks.gathered(self._spark, self._column(position), over_rows))

    def over_values(self, position: int, work: Callable[[Values], _T]) -> Iterable[_T]:
        if position not in self._values:
            self._values[position] = self._counted(position)
        values = self._values[position]
        if isinstance(values, list):
            return map(work, values)

        def over_chunk(counted: pa.Table) -> Iterator[tuple[int, _T]]:
            in_order = counted.sort_by("first_row")
            yield in_order["first_row"][0].as_py(), work(values_of(in_order))

        return _in_order(tasks.gathered(self._spark, values, over_chunk))

    def _counted(self, position: int) -> list[Values] | Frame:
        """The distinct values come to the driver if they are few."""
        spark, unpacker = self._spark, self._unpacker

        def count(row: tasks.Row) -> list[pa.Table]:
            return [pa.table(values_in_batch(unpacker.cells(row, position), unpacker.first_row(row)))]

        batch_values = tasks.by_row(self._column(position), count, _VALUE_COUNTS)
        counted = spark.sql("profile/value_counts", {"batch_values": batch_values})
        first = spark.collect(counted.limit(limits.CLUSTER_WORDS + 1))
        if len(first) <= limits.CLUSTER_WORDS:
            return [values_of(first)] if len(first) else []
        spark.write(counted, f"{self._scratch}/values{position}")
        return spark.read(f"{self._scratch}/values{position}")

    def count_distinct(self, position: int, values_in: Callable[[Cells], pa.Array]) -> int:
        unpacker = self._unpacker

        def listed(row: tasks.Row) -> list[pa.Table]:
            return [pa.table({"value": values_in(unpacker.cells(row, position))})]

        cells = tasks.by_row(self._column(position), listed, pa.schema({"value": pa.string()}))
        counted = self._spark.collect(self._spark.sql("profile/distinct_count", {"cells": cells}))
        return int(counted[0][0].as_py())

    def place(self, row: int) -> str:
        at = bisect.bisect_right(self._first_rows, row) - 1
        wanted = self._spark.frame(pa.table({"batch": [self._batches[at]]}))
        (batch,) = self._spark.collect(self._staged.join(wanted, "batch").select("specimen", "row_numbers")).to_pylist()
        origin = staging.specimen_in(batch["specimen"]).origin
        if batch["row_numbers"] is None:
            return f"{origin}, row {row + 1}"
        return f"{origin}, row {np.frombuffer(batch['row_numbers'], np.int64)[row - self._first_rows[at]]}"

    def _column(self, position: int) -> Frame:
        return self._staged.select("batch", f"c{position}")


def _heading(specimens: Iterator[Sheet]) -> Sheet:
    heading, first = Heading(), next(specimens)
    heading.add(first)
    for specimen in specimens:
        if specimen.names != first.names:
            raise KnnError(
                f"{specimen.origin} and {first.origin} have different columns, or have them in another order."
            )
        heading.add(specimen)
    sheet = heading.sheet()
    sheet.notes = list(dict.fromkeys(sheet.notes))
    return sheet


def _in_order(results: list[tuple[int, Any]]) -> list[Any]:
    return [result for _, result in sorted(results, key=lambda numbered: numbered[0])]

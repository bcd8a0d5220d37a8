"""A source of several sheets, kept in a temporary file from which any column of any sheet can be read."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.columns.cells import Cells
from knndb.columns.distinct import Values
from knndb.columns.profile import Profile
from knndb.columns.schema import Conventions
from knndb.columns.source import Batch, LocalSource
from knndb.common.arrays import Ints
from knndb.common.resources import Resources
from knndb.common.threads import mapped_ahead
from knndb.options.sources import ReadOptions
from knndb.readers.sheet import Sheet
from knndb.staging.counting import Counter
from knndb.staging.heading import Heading, without_rows
from knndb.staging.packing import packed, unpacked
from knndb.staging.streams import Span, StreamFile, temporary_stream_file


@dataclass(frozen=True)
class Stage:
    """Where a source is staged, and with what means."""

    streams: StreamFile
    counter: Counter
    resources: Resources


@dataclass(frozen=True)
class _StagedSheet:
    shell: Sheet  # without its columns and its row numbers
    size: int
    numbering: Span  # its row numbers and its positions
    columns: Ints  # a span for each; a column that only later sheets have is beyond the last


class StagedSource(LocalSource):
    def __init__(self, sheets: Iterable[Sheet], options: ReadOptions, usual: Conventions | None, stage: Stage) -> None:
        self._stage = stage
        heading = Heading()

        def with_rows() -> Iterator[Sheet]:
            for sheet in sheets:
                heading.add(sheet)
                if len(sheet):
                    yield sheet

        self._sheets = list(mapped_ahead(self._put, with_rows(), ahead=1))
        super().__init__(heading.sheet(), sum(sheet.size for sheet in self._sheets), options, usual)
        self.all = [Profile(self, position) for position in range(len(self.sheet.names))]
        self._value_counts: dict[int, Iterable[Values]] = {}
        self._profiled: set[int] = set()

    def batches(self) -> Iterator[Batch]:
        return map(self._batch, self._sheets)

    def cells(self, position: int) -> Iterator[Cells]:
        if position not in self._profiled:
            self._stage.resources.report("Profiling", len(self._profiled), len(self.all))
            self._profiled.add(position)
        return (self._cells(sheet, position) for sheet in self._sheets)

    def place(self, row: int) -> str:
        for sheet in self._sheets:
            if row < sheet.size:
                return self._numbered(sheet).place(row)
            row -= sheet.size
        raise IndexError(row)

    def count_values(self, position: int) -> Iterable[Values]:
        if position not in self._value_counts:
            chunk_size = self._stage.resources.batch_rows(len(self.all))
            self._value_counts[position] = self._stage.counter.value_counts(self.cells(position), chunk_size)
        return self._value_counts[position]

    def count_distinct(self, position: int, values_in: Callable[[Cells], pa.Array]) -> int:
        return self._stage.counter.distinct_count(self.over_cells(position, values_in))

    def without_empty_rows(self) -> "StagedSource":
        shorter = StagedSource(map(self._without_empty_rows, self._sheets), self.options, self.usual, self._stage)
        shorter.sheet = self.sheet
        return shorter

    def finish_profiling(self) -> None:
        """Frees what only the decisions needed."""
        self._value_counts.clear()
        self._stage.counter.close()
        self._stage.resources.report("Profiling", len(self.all), len(self.all))

    def _put(self, sheet: Sheet) -> _StagedSheet:
        streams, positions = self._stage.streams, sheet.positions()
        row_numbers = positions if sheet.row_numbers is None else sheet.row_numbers
        numbering = streams.put(pa.record_batch([row_numbers, positions], ["row_number", "position"]))
        columns = np.array([streams.put(packed(cells)) for cells in sheet.columns])
        return _StagedSheet(without_rows(sheet), len(sheet), numbering, columns)

    def _batch(self, sheet: _StagedSheet) -> Batch:
        return Batch(sheet.size, functools.partial(self._cells, sheet), lambda: self._numbering(sheet, "position"))

    def _cells(self, sheet: _StagedSheet, position: int) -> Cells:
        kind = self.sheet.columns[position].type
        if position >= len(sheet.columns):
            return Cells(pa.nulls(sheet.size, kind))
        return unpacked(self._stage.streams.get(Span(*sheet.columns[position].tolist())), kind)

    def _numbering(self, sheet: _StagedSheet, name: str) -> Ints:
        numbers: Ints = self._stage.streams.get(sheet.numbering).column(name).to_numpy()
        return numbers

    def _numbered(self, sheet: _StagedSheet) -> Sheet:
        return dataclasses.replace(sheet.shell, row_numbers=self._numbering(sheet, "row_number"))

    def _without_empty_rows(self, sheet: _StagedSheet) -> Sheet:
        columns = [self._cells(sheet, position).written for position in range(len(self.all))]
        restored = dataclasses.replace(self._numbered(sheet), names=self.sheet.names, columns=columns)
        restored.keep_rows(np.flatnonzero(~self._batch(sheet).empty_rows(len(self.all))))
        return restored


@contextmanager
def staged(
    sheets: Iterable[Sheet], options: ReadOptions, usual: Conventions | None, resources: Resources
) -> Iterator[StagedSource]:
    with temporary_stream_file() as streams, closing(Counter(streams, resources)) as counter:
        yield StagedSource(sheets, options, usual, Stage(streams, counter, resources))

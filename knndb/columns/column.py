"""A source that is one sheet, and so is held in memory."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.cells import Cells, Parsed
from knndb.columns.distinct import Values
from knndb.columns.numeric import NumberConverter
from knndb.columns.profile import Cell, Profile
from knndb.columns.schema import Conventions
from knndb.columns.source import Batch, LocalSource, Source
from knndb.common.arrays import Ints, Mask
from knndb.options.sources import ReadOptions
from knndb.readers.sheet import Sheet


class Column(Profile):
    """A column whose cells are all at hand."""

    def __init__(self, source: Source, position: int) -> None:
        super().__init__(source, position)
        self.cells = Cells(source.sheet.columns[position])

    @property
    def text(self) -> pa.Array:
        return self.cells.text

    @property
    def folded(self) -> pa.Array:
        """Of the distinct values."""
        return self.cells.values.folded

    @property
    def counts(self) -> Ints:
        """Of the distinct values."""
        return self.cells.values.counts

    def rows_where(self, of_values: Mask) -> Ints:
        return np.flatnonzero(self.cells.picks.flags(of_values))

    def describe(self, row: int) -> str:
        return str(Cell(self.source.place(row), self.name, self.text[row].as_py()))

    def as_numbers(self, missing: Sequence[str]) -> Parsed:
        converter = NumberConverter.settled_by(self, missing)
        return converter.convert(self.cells)


class Columns(LocalSource):
    all: list[Column]

    def __init__(self, sheet: Sheet, options: ReadOptions, usual: Conventions | None = None) -> None:
        super().__init__(sheet, len(sheet), options, usual)
        self.all = [Column(self, position) for position in range(len(sheet.names))]

    def batches(self) -> list[Batch]:
        size = self.size if self.all else 1  # a query may give no value at all
        return [Batch(size, lambda position: self.all[position].cells, self.sheet.positions)]

    def cells(self, position: int) -> list[Cells]:
        return [self.all[position].cells]

    def place(self, row: int) -> str:
        return self.sheet.place(row)

    def count_values(self, position: int) -> list[Values]:
        return [self.all[position].cells.values]

    def count_distinct(self, position: int, values_in: Callable[[Cells], pa.Array]) -> int:
        return int(pc.count_distinct(values_in(self.all[position].cells)).as_py())

    def without_empty_rows(self) -> "Columns":
        (batch,) = self.batches()
        self.sheet.keep_rows(np.flatnonzero(~batch.empty_rows(len(self.all))))
        return Columns(self.sheet, self.options, self.usual)

"""What the rules may ask about a whole column. No answer depends on how it is cut into batches."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa

from knndb.columns import dates
from knndb.columns.cells import Cells
from knndb.columns.distinct import Respelling, Test, Values, as_written
from knndb.columns.marks import Marks
from knndb.columns.plain import Extent, Point
from knndb.common.errors import KnnError
from knndb.readers.sheet import is_text

if TYPE_CHECKING:
    from knndb.columns.source import Source


class AmbiguityError(KnnError):
    """A column that can be read in two ways."""


@dataclass(frozen=True)
class Cell:
    """One to point out in a message."""

    place: str
    column: str
    text: str

    def __str__(self) -> str:
        return f"{self.place}: {self.text!r:.80} in column {self.column!r}"


@dataclass(frozen=True)
class Count:
    rows: int
    distinct: int


@dataclass(frozen=True)
class PlainNumbers:
    extent: Extent
    point: Point


class Profile:
    """Each fact is worked out when it is first asked for, so plain numbers are seldom counted by value."""

    def __init__(self, source: "Source", position: int, respell: Respelling = as_written) -> None:
        self.source = source
        self.position = position
        self.respell = respell
        self.name = source.sheet.names[position]

    def __len__(self) -> int:
        return self.source.size

    @property
    def type(self) -> pa.DataType:
        return self.source.sheet.columns[self.position].type

    @property
    def is_text(self) -> bool:
        return is_text(self.source.sheet.columns[self.position])

    @property
    def marks_own_gaps(self) -> bool:
        return self.name in self.source.sheet.marks_own_gaps

    def check_readable(self) -> None:
        sheet = self.source.sheet
        if self.name in sheet.unreadable:
            raise KnnError(
                f"{sheet.origin}: column {self.name!r} cannot be read: {sheet.unreadable[self.name].rstrip('.')}. "
                f"Convert it, or load the dataset with --ignore {shlex.quote(self.name)}."
            )

    def note(self, remark: str) -> None:
        self.source.sheet.notes.append(remark)

    def batches(self) -> Iterable[Cells]:
        return self.source.cells(self.position)

    def chunks(self) -> Iterator[Values]:
        """The distinct values, in the order of their first rows."""
        return map(self.respell, self.source.count_values(self.position))

    def respelled(self, respell: Respelling) -> "Profile":
        """The column with other text for some of its distinct values."""
        if all(respell(values) is values for values in self.chunks()):
            return self
        return Profile(self.source, self.position, respell)

    def has(self, test: Test) -> bool:
        return any(test(values).any() for values in self.chunks())

    def first(self, test: Test) -> Cell | None:
        for values in self.chunks():
            passes = test(values)
            if passes.any():
                found = int(passes.argmax())
                row = int(values.occurrences.first_rows[found])
                return Cell(self.source.place(row), self.name, values.text[found].as_py())
        return None

    def count(self, test: Test) -> Count:
        rows, distinct = 0, 0
        for values in self.chunks():
            counts = values.counts[test(values)]
            rows += int(counts.sum())
            distinct += len(counts)
        return Count(rows, distinct)

    @cached_property
    def filled(self) -> Count:
        """The cells that are not empty."""
        empty = sum(int(cells.are_empty.sum()) for cells in self.batches())
        return Count(len(self) - empty, self.source.count_distinct(cells.text for cells in self.batches()))

    @property
    def first_empty_row(self) -> int:
        row = 0
        for cells in self.batches():
            are_empty = cells.are_empty
            if are_empty.any():
                return row + int(are_empty.argmax())
            row += len(are_empty)
        return row

    @cached_property
    def plain(self) -> PlainNumbers | None:
        """The column's numbers, if there is nothing else in it and no doubt about them."""
        if self.respell is not as_written or (self.is_text and self.source.options.decimal == "comma"):
            return None
        extent, point = Extent(), Point.ABSENT
        for cells in self.batches():
            if cells.numbers is None:
                return None
            extent = extent.including(cells.numbers)
            point = max(point, cells.point)
        return None if point is Point.DOUBTFUL else PlainNumbers(extent, point)

    @cached_property
    def marks(self) -> Marks:
        return Marks.of(self.chunks())

    @property
    def evident_mark(self) -> str | None:
        """What the column tells the others about the decimal mark."""
        if self.plain is not None:
            return "point" if self.plain.point is Point.DECIMAL else None
        return self.marks.evident if self.marks.are_mostly_numbers else None

    @cached_property
    def date_order(self) -> dates.Order:
        if self.plain is not None:
            return dates.Order()
        return dates.order_of(values.narrow for values in self.chunks())

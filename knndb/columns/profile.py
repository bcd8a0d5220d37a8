"""What the rules may ask about a whole column. No answer depends on how it is cut into batches."""

import functools
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np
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

_T = TypeVar("_T")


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
    """Each fact is worked out when it is first asked for, so plain numbers are seldom counted by value.

    A function that it is given may be sent to another machine, so it must not hold on to the profile.
    """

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

    def over_batches(self, work: Callable[[Cells], _T]) -> Iterable[_T]:
        return self.source.over_cells(self.position, work)

    def over_chunks(self, work: Callable[[Values], _T]) -> Iterable[_T]:
        """Of the distinct values, in the order of their first rows."""
        respell = self.respell
        return self.source.over_values(self.position, lambda values: work(respell(values)))

    def respelled(self, respell: Respelling) -> "Profile":
        """The column with other text for some of its distinct values."""
        if all(self.over_chunks(lambda values: respell(values) is values)):
            return self
        return Profile(self.source, self.position, respell)

    def has(self, test: Test) -> bool:
        return any(self.over_chunks(lambda values: test(values).any()))

    def first(self, test: Test) -> Cell | None:
        def first_in(values: Values) -> tuple[int, str] | None:
            passes = test(values)
            if not passes.any():
                return None
            found = int(passes.argmax())
            return int(values.occurrences.first_rows[found]), values.text[found].as_py()

        for row, text in filter(None, self.over_chunks(first_in)):
            return Cell(self.source.place(row), self.name, text)
        return None

    def count(self, test: Test) -> Count:
        def count_in(values: Values) -> Count:
            counts = values.counts[test(values)]
            return Count(int(counts.sum()), len(counts))

        counts = list(self.over_chunks(count_in))
        return Count(sum(each.rows for each in counts), sum(each.distinct for each in counts))

    @cached_property
    def filled(self) -> Count:
        """The cells that are not empty."""
        empty = sum(self.over_batches(lambda cells: int(cells.are_empty.sum())))
        return Count(len(self) - empty, self.source.count_distinct(self.position, lambda cells: cells.text))

    @property
    def first_empty_row(self) -> int:
        row = 0
        for filled_rows, size in self.over_batches(_filled_start):
            row += filled_rows
            if filled_rows < size:
                break
        return row

    @cached_property
    def plain(self) -> PlainNumbers | None:
        """The column's numbers, if there is nothing else in it and no doubt about them."""
        if self.respell is not as_written or (self.is_text and self.source.options.decimal == "comma"):
            return None
        extent, point = Extent(), Point.ABSENT
        for found in self.over_batches(_plain_numbers):
            if found is None:
                return None
            extent = extent.joined(found.extent)
            point = max(point, found.point)
        return None if point is Point.DOUBTFUL else PlainNumbers(extent, point)

    @cached_property
    def marks(self) -> Marks:
        return functools.reduce(Marks.joined, self.over_chunks(Marks.of), Marks())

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
        orders = self.over_chunks(lambda values: dates.Order.of(values.narrow))
        return functools.reduce(dates.Order.joined, orders, dates.Order())


def _filled_start(cells: Cells) -> tuple[int, int]:
    """How many cells come before the first empty one, and how many there are."""
    are_empty = cells.are_empty
    return int(np.append(are_empty, True).argmax()), len(are_empty)


def _plain_numbers(cells: Cells) -> PlainNumbers | None:
    return None if cells.numbers is None else PlainNumbers(Extent.of(cells.numbers), cells.point)

"""A source's columns, each in consecutive batches: in memory, or wherever a long source is kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa

from knndb.columns.cells import Cells
from knndb.columns.distinct import Values
from knndb.columns.profile import Profile
from knndb.columns.schema import Conventions
from knndb.common.arrays import Ints, Mask
from knndb.options.sources import ReadOptions
from knndb.readers.sheet import Sheet

_T = TypeVar("_T")


@dataclass(frozen=True)
class Batch:
    size: int
    cells: Callable[[int], Cells]  # of the column at a position
    positions: Callable[[], Ints]  # of its rows in the source, from 1

    def empty_rows(self, columns: int) -> Mask:
        are_empty = np.ones(self.size, bool)
        for position in range(columns):
            are_empty &= self.cells(position).are_empty
            if not are_empty.any():
                break
        return are_empty


class Source(ABC):
    """Where one column is ambiguous the others settle it, or else the dataset's `usual` options."""

    all: Sequence[Profile]
    most_words: int | None = None  # that one column may hold

    def __init__(self, sheet: Sheet, size: int, options: ReadOptions, usual: Conventions | None) -> None:
        self.sheet = sheet  # for its names and types, and what the reader says of the source; it may have no rows
        self.size = size
        self.options = options
        self.usual = usual or Conventions()

    @abstractmethod
    def over_cells(self, position: int, work: Callable[[Cells], _T]) -> Iterable[_T]:
        """What `work` finds in each batch of a column, in order. It may run on another machine."""

    @abstractmethod
    def over_values(self, position: int, work: Callable[[Values], _T]) -> Iterable[_T]:
        """The same for a column's distinct values, which come in chunks, in the order of their first rows."""

    @abstractmethod
    def count_distinct(self, position: int, values_in: Callable[[Cells], pa.Array]) -> int:
        """How many different values there are, null aside, in all the batches of a column."""

    @abstractmethod
    def place(self, row: int) -> str:
        """Where the user finds a row, which is counted from 0."""

    def with_filled_rows_only(self) -> Self:
        """Without the rows in which every cell is empty, if it can leave rows out."""
        return self

    @cached_property
    def evident_mark(self) -> str | None:
        return _unanimous([column.evident_mark for column in self.all])

    @cached_property
    def evident_order(self) -> str | None:
        return _unanimous([column.date_order.evident for column in self.all])


class LocalSource(Source):
    """One whose rows are on this machine."""

    @abstractmethod
    def batches(self) -> Iterable[Batch]: ...

    @abstractmethod
    def count_values(self, position: int) -> Iterable[Values]:
        """A column's distinct values, in consecutive chunks that can be gone through again and again."""

    @abstractmethod
    def without_empty_rows(self) -> Self: ...

    def cells(self, position: int) -> Iterable[Cells]:
        return (batch.cells(position) for batch in self.batches())

    def over_cells(self, position: int, work: Callable[[Cells], _T]) -> Iterable[_T]:
        return map(work, self.cells(position))

    def over_values(self, position: int, work: Callable[[Values], _T]) -> Iterable[_T]:
        return map(work, self.count_values(position))

    def with_filled_rows_only(self) -> Self:
        has_empty_rows = any(batch.empty_rows(len(self.all)).any() for batch in self.batches())
        return self.without_empty_rows() if has_empty_rows else self


def _unanimous(opinions: list[str | None]) -> str | None:
    held = set(opinions) - {None}
    return held.pop() if len(held) == 1 else None

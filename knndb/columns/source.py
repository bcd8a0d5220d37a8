"""A source's columns, each in consecutive batches: in memory, or wherever a long source is kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from knndb.columns.cells import Cells
from knndb.columns.distinct import Values
from knndb.columns.profile import Profile
from knndb.columns.schema import Conventions
from knndb.common.arrays import Ints, Mask
from knndb.options.sources import ReadOptions
from knndb.readers.sheet import Sheet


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

    def __init__(self, sheet: Sheet, size: int, options: ReadOptions, usual: Conventions | None) -> None:
        self.sheet = sheet  # for its names and types, and what the reader says of the source; it may have no rows
        self.size = size
        self.options = options
        self.usual = usual or Conventions()

    @abstractmethod
    def batches(self) -> Iterable[Batch]: ...

    @abstractmethod
    def place(self, row: int) -> str:
        """Where the user finds a row, which is counted from 0."""

    @abstractmethod
    def count_values(self, position: int) -> Iterable[Values]:
        """A column's distinct values, in consecutive chunks that can be gone through again and again."""

    @abstractmethod
    def count_distinct(self, arrays: Iterable[pa.Array]) -> int:
        """How many different values there are, null aside, in one array for each batch."""

    @abstractmethod
    def without_empty_rows(self) -> "Source": ...

    def cells(self, position: int) -> Iterable[Cells]:
        return (batch.cells(position) for batch in self.batches())

    def has_empty_rows(self) -> bool:
        return any(batch.empty_rows(len(self.all)).any() for batch in self.batches())

    @cached_property
    def evident_mark(self) -> str | None:
        return _unanimous([column.evident_mark for column in self.all])

    @cached_property
    def evident_order(self) -> str | None:
        return _unanimous([column.date_order.evident for column in self.all])


def _unanimous(opinions: list[str | None]) -> str | None:
    held = set(opinions) - {None}
    return held.pop() if len(held) == 1 else None

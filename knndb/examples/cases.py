"""Examples or queries, as far as a distance is concerned."""

from dataclasses import dataclass

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Cases:
    schema: Schema  # with the words that the cells have the codes of
    cells: Floats

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Ints) -> "Cases":
        return Cases(self.schema, self.cells.T.take(rows, axis=1).T)

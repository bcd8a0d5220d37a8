"""Examples or queries, as far as a distance is concerned."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Cases:
    schema: Schema  # with the words that the cells have the codes of
    cells: Floats
    # By slot, where a query may spell a word in a way of its own, such as Straße beside Strasse.
    own_spellings: Mapping[int, pa.Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Ints) -> "Cases":
        own_spellings = {slot: spellings.take(rows) for slot, spellings in self.own_spellings.items()}
        return Cases(self.schema, self.cells.T.take(rows, axis=1).T, own_spellings)

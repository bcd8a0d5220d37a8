"""Examples with all that is stored of them, and as one table with a row for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Ints, floats, nullable, whole
from knndb.examples.batch import Examples

_OWN_COLUMNS = {
    "example": pa.int32(),
    "name": pa.string(),
    "label": pa.string(),
    "target": pa.float64(),
    "draw": pa.int64(),
}


@dataclass(frozen=True, eq=False)
class Records:
    examples: Examples
    names: pa.Array
    texts: Sequence[pa.Array | None]  # as in `Rows`

    @staticmethod
    def schema(attributes: int) -> pa.Schema:
        """Column `a3` has the number of the attribute in slot 3, and `t3` any text of its own."""
        numbers = {f"a{slot}": pa.float64() for slot in range(attributes)}
        texts = {f"t{slot}": pa.string() for slot in range(attributes)}
        return pa.schema({**_OWN_COLUMNS, **numbers, **texts})

    def to_arrow(self) -> pa.Table:
        examples = self.examples
        own = [examples.keys, self.names, examples.labels, nullable(examples.targets), examples.draws]
        numbers = [nullable(column) for column in examples.cells.T]
        texts = [pa.nulls(len(examples)) if column is None else column for column in self.texts]
        schema = self.schema(len(texts))
        return pa.table([*own, *numbers, *texts], schema.names).cast(schema)

    @classmethod
    def from_arrow(cls, table: pa.Table, attributes: int) -> "Records":
        """The rows may be in any order, and some may be repeated."""
        keys, firsts = np.unique(table["example"].to_numpy(), return_index=True)
        table = table.take(firsts)

        def text(column: str) -> pa.Array:
            return whole(table[column]).cast(pa.large_string())

        cells = np.array([floats(table[f"a{slot}"]) for slot in range(attributes)]).T
        examples = Examples(keys, cells, text("label"), floats(table["target"]), table["draw"].to_numpy())
        return cls(examples, text("name"), [text(f"t{slot}") for slot in range(attributes)])

    def of(self, keys: Ints) -> "Records":
        rows = self.examples.rows_of(keys)
        texts = [None if column is None else column.take(rows) for column in self.texts]
        return Records(self.examples.take(rows), self.names.take(rows), texts)

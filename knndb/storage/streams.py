"""Arrow tables as DuckDB reads them."""

from typing import Any

import pyarrow as pa


class Stream:
    """Hides that a table is pyarrow's, so that DuckDB filters it itself, which is faster.

    DuckDB asks for the rows at each statement, so other rows of the same schema can take their place.
    """

    def __init__(self, rows: pa.Table, batch_size: int) -> None:
        self.schema, self._batch_size = rows.schema, batch_size
        self.fill(rows)

    def fill(self, rows: pa.Table) -> None:
        # Threads share the work by batch, so a table is cut up.
        self._batches = rows.to_batches(self._batch_size)

    def empty(self) -> None:
        self._batches = []

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.Table.from_batches(self._batches, self.schema).__arrow_c_stream__(requested_schema)

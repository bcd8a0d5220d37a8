"""What workers send each other in a search. A parcel is one row to Spark, and holds an Arrow table."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import Ints, from_bytes, to_bytes
from knndb.examples.batch import Examples
from knndb.examples.records import Records
from knndb.readers.batching import slices
from knndb.search.queries import Queries

# A batch of queries is named by the number of queries before it.
BATCHES = pa.schema({"batch": pa.int64(), "queries": pa.binary()})
# Queries on their way to a `file`; or, with no file, what they have found.
PARCELS = pa.schema({"file": pa.string(), "batch": pa.int64(), "size": pa.int64(), "rows": pa.binary()})
# What a batch ends as: tables with names, a piece to a row.
PIECES = pa.schema({"table": pa.string(), "size": pa.int64(), "rows": pa.binary()})
_BYTES_IN_A_PIECE = 1 << 20  # a worker's JVM makes several copies of each row


def batch_of(number: int, queries: Queries) -> pa.Table:
    """An example that a query must not find travels as its draw."""
    rows = np.arange(len(queries), dtype=np.int32)
    own = np.zeros(len(queries), np.int64) if queries.own is None else queries.own
    as_examples = Examples(rows, queries.cells, queries.labels, queries.targets, own)
    table = Records(as_examples, queries.names(), queries.texts or [None] * queries.cells.shape[1]).to_arrow()
    return pa.table({"batch": [number], "queries": [to_bytes(table.append_column("query", [rows]))]}, BATCHES)


def queries_in(rows: pa.Table, schema: Schema, leave_out: bool) -> Queries:
    in_order = rows.drop_columns("example").append_column("example", [np.arange(len(rows))])
    records = Records.from_arrow(in_order, len(schema.attributes))
    asked = records.examples
    own = asked.draws.astype(np.int32) if leave_out else None
    return Queries(schema, asked.cells, asked.labels, asked.targets, lambda: records.names, own, records.texts)


def opened(parcels: pa.Table) -> tuple[pa.Table, Ints]:
    """All their rows, and the batch that each belongs to."""
    rows = pa.concat_tables(map(from_bytes, parcels["rows"].to_pylist())).combine_chunks()
    return rows, np.repeat(parcels["batch"].to_numpy(), parcels["size"].to_numpy())


def packed(table: pa.Table, rows: Ints, batches: Ints, file: str | None) -> pa.Table:
    """Some rows of a table, in a parcel for each batch. `batches` has one for each row of the table."""
    parcels = [
        {"file": file, "batch": batch, "size": len(own), "rows": to_bytes(table.take(own))}
        for batch, own in grouped(batches[rows], rows)
    ]
    return pa.Table.from_pylist(parcels, PARCELS)


def in_pieces(tables: Mapping[str, pa.Table]) -> pa.Table:
    """An empty table has a piece too, which tells its columns."""
    pieces = []
    for name, table in tables.items():
        size = max(1, len(table) * _BYTES_IN_A_PIECE // max(table.nbytes, 1))
        for rows in slices(len(table), size):
            piece = table[rows]
            pieces.append({"table": name, "size": len(piece), "rows": to_bytes(piece)})
    return pa.Table.from_pylist(pieces, PIECES)


def pieced_together(pieces: pa.Table, name: str) -> pa.Table:
    own = pieces.filter(pc.equal(pieces["table"], name))
    return pa.concat_tables(map(from_bytes, own["rows"].to_pylist())).combine_chunks()


def grouped(keys: Ints, members: Ints) -> Iterator[tuple[int, Ints]]:
    """Each key, with the members that have it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(members[order], starts[1:]), strict=False)

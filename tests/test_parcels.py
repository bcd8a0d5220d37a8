"""What a worker hands on stays small, however many neighbours a batch has."""

import numpy as np
import pyarrow as pa

from knndb.cluster import parcels


def test_large_and_empty_tables_go_in_small_pieces_and_come_back_whole():
    numbers = np.arange(250_000)
    large = pa.table({"number": numbers, "name": numbers.astype(str)})
    tables = {"large": large, "empty": large[:0]}
    pieces = parcels.in_pieces(tables)
    assert max(map(len, pieces["rows"].to_pylist())) < 1_200_000 < large.nbytes / 3
    assert sum(pieces["size"].to_pylist()) == len(large)
    assert {name: parcels.pieced_together(pieces, name) for name in tables} == tables

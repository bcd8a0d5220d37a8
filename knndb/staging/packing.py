"""Cells as they are staged. Text is parsed once, on its way in, and is kept as numbers or as codes."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.cells import Cells
from knndb.columns.plain import Point, usual_texts
from knndb.common.arrays import Floats, Mask, mask
from knndb.readers.sheet import is_text


def packed(written: pa.Array) -> pa.RecordBatch:
    cells = Cells(written)
    if not is_text(written) or written.null_count == len(written):
        return pa.record_batch([written], ["written"])
    if cells.numbers is None:
        return pa.record_batch([_with_narrow_codes(cells.encoded)], ["encoded"])
    # Most texts are usual, and runs of null take no room.
    unusual = pa.nulls(len(written)) if cells.unusual_texts is None else pc.run_end_encode(cells.unusual_texts)
    columns = {"numbers": pa.array(cells.numbers), "unusual": unusual}
    return pa.record_batch(columns, metadata={"point": cells.point.name})


def _with_narrow_codes(encoded: pa.DictionaryArray) -> pa.DictionaryArray:
    """The type has room for one code more, which stands for an empty cell when the rows are counted."""
    code_type = pa.from_numpy_dtype(np.min_scalar_type(-len(encoded.dictionary) - 1))
    return pa.DictionaryArray.from_arrays(encoded.indices.cast(code_type, safe=False), encoded.dictionary, safe=False)


def unpacked(batch: pa.RecordBatch, kind: pa.DataType) -> Cells:
    """`kind` is the whole column's type."""
    form, first = batch.schema.names[0], batch.column(0)
    if form == "encoded":
        return _EncodedCells(first)
    if form == "numbers":
        return _ParsedCells(first, batch.column(1), Point[batch.schema.metadata[b"point"].decode()])
    if first.type == kind:
        return Cells(first)
    return Cells(Cells(first).text if pa.types.is_large_string(kind) else first.cast(kind))


class _EncodedCells(Cells):
    """Text that is not all plain numbers."""

    def __init__(self, encoded: pa.DictionaryArray) -> None:
        self.encoded = encoded
        self.numbers = None

    @cached_property
    def written(self) -> pa.Array:
        return self.encoded.dictionary_decode()

    @property
    def are_empty(self) -> Mask:
        return mask(self.encoded.is_null())


class _ParsedCells(Cells):
    """Text that is all plain numbers."""

    def __init__(self, numbers: pa.Array, unusual: pa.Array, point: Point) -> None:
        self._numbers: Floats = numbers.to_numpy()
        self.numbers = self._numbers
        self._unusual = unusual
        self.point = point

    @cached_property
    def unusual_texts(self) -> pa.Array | None:
        return None if pa.types.is_null(self._unusual.type) else pc.run_end_decode(self._unusual)

    @cached_property
    def written(self) -> pa.Array:
        usual = usual_texts(self._numbers)
        return usual if self.unusual_texts is None else pc.coalesce(self.unusual_texts, usual)

    @property
    def are_empty(self) -> Mask:
        return np.isnan(self._numbers)

"""What the sheets of one source say together, apart from their rows."""

import dataclasses

import pyarrow as pa

from knndb.readers.batching import said_by_all
from knndb.readers.sheet import Sheet


class Heading:
    def __init__(self) -> None:
        self._shells: list[Sheet] = []
        self._names: list[str] = []
        self._types: list[pa.DataType] = []
        self._have_values: set[int] = set()

    def add(self, sheet: Sheet) -> None:
        self._shells.append(without_rows(sheet))
        self._names += sheet.names[len(self._names) :]
        self._types += [cells.type for cells in sheet.columns[len(self._types) :]]
        for position, cells in enumerate(sheet.columns):
            if cells.null_count == len(cells):  # empty cells fit any type
                continue
            earlier = self._types[position] if position in self._have_values else cells.type
            self._types[position] = _common_type(earlier, cells.type)
            self._have_values.add(position)

    def sheet(self) -> Sheet:
        """It has every column, with the type that all its sheets fit, and no rows."""
        columns = [pa.nulls(0, kind) for kind in self._types]
        return dataclasses.replace(said_by_all(self._shells), names=self._names, columns=columns)


def without_rows(sheet: Sheet) -> Sheet:
    return dataclasses.replace(sheet, names=[], columns=[], row_numbers=None)


def _common_type(earlier: pa.DataType, later: pa.DataType) -> pa.DataType:
    """Whole numbers beside fractions are still numbers. Beside text, they are text."""
    if earlier == later:
        return later
    return pa.large_string() if pa.large_string() in (earlier, later) else pa.float64()

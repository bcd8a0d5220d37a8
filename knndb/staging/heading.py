"""What the sheets of one source say together, apart from their rows."""

import dataclasses
from collections.abc import Iterable

import pyarrow as pa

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
        shells = self._shells
        latest_first = shells[::-1]  # so that the earliest has the last word
        return dataclasses.replace(
            shells[0],
            names=self._names,
            columns=[pa.nulls(0, kind) for kind in self._types],
            decimal_points={name for shell in shells for name in shell.decimal_points},
            marks_own_gaps={name for shell in shells for name in shell.marks_own_gaps},
            unreadable={name: why for shell in latest_first for name, why in shell.unreadable.items()},
            declared_types={name: kind for shell in latest_first for name, kind in shell.declared_types.items()},
            levels=_united_levels(shells),
            vectors={name: length for shell in shells for name, length in shell.vectors.items()},
            tag_lists={name for shell in shells for name in shell.tag_lists},
            notes=[note for shell in shells for note in shell.notes],
        )


def without_rows(sheet: Sheet) -> Sheet:
    return dataclasses.replace(sheet, names=[], columns=[], row_numbers=None)


def _common_type(earlier: pa.DataType, later: pa.DataType) -> pa.DataType:
    """Whole numbers beside fractions are still numbers. Beside text, they are text."""
    if earlier == later:
        return later
    return pa.large_string() if pa.large_string() in (earlier, later) else pa.float64()


def _united_levels(sheets: Iterable[Sheet]) -> dict[str, list[str]]:
    united: dict[str, list[str]] = {}
    for sheet in sheets:
        for name, levels in sheet.levels.items():
            earlier = united.setdefault(name, [])
            seen = set(earlier)
            earlier += [level for level in levels if level not in seen]
    return united

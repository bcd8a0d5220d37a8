"""Readers yield pieces of whatever size suits their source. Here these are cut and joined into batches."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import TypeVar

import numpy as np
import pyarrow as pa

from knndb.common.resources import Resources
from knndb.readers.sheet import Sheet

Piece = TypeVar("Piece", bound=Sized)


def in_batches(pieces: Iterable[Sheet], resources: Resources) -> Iterator[Sheet]:
    def batch_rows(sheet: Sheet) -> int:
        return resources.batch_rows(len(sheet.names))

    parts = (piece.part(rows) for piece in pieces for rows in slices(len(piece), batch_rows(piece)))
    return _as_one_source(map(joined, groups(parts, batch_rows)))


def slices(length: int, most_rows: int) -> Iterator[slice]:
    """At least one, so that a source without rows still has its names."""
    for start in range(0, max(length, 1), most_rows):
        yield slice(start, min(start + most_rows, length))


def groups(pieces: Iterable[Piece], most_rows: Callable[[Piece], int]) -> Iterator[list[Piece]]:
    """Consecutive pieces, as many as fit together."""
    group: list[Piece] = []
    rows = 0
    for piece in pieces:
        if rows and len(piece) and rows + len(piece) > most_rows(piece):
            yield group
            group, rows = [], 0
        group.append(piece)
        rows += len(piece)
    yield group


def joined(sheets: Sequence[Sheet]) -> Sheet:
    """Consecutive sheets as one."""
    first, last = sheets[0], sheets[-1]
    if len(sheets) == 1:
        return first
    numbers = [sheet.row_numbers for sheet in sheets if sheet.row_numbers is not None]
    return dataclasses.replace(
        said_by_all(sheets),
        names=last.names,
        columns=[_joined_column(sheets, position) for position in range(len(last.names))],
        row_numbers=np.concatenate(numbers) if numbers else None,
    )


def said_by_all(sheets: Sequence[Sheet]) -> Sheet:
    """The first sheet, with what any of them says of the columns."""
    latest_first = sheets[::-1]  # so that the earliest has the last word
    return dataclasses.replace(
        sheets[0],
        decimal_points={name for sheet in sheets for name in sheet.decimal_points},
        marks_own_gaps={name for sheet in sheets for name in sheet.marks_own_gaps},
        declared_types={name: kind for sheet in latest_first for name, kind in sheet.declared_types.items()},
        levels=_united_levels(sheets),
        unreadable={name: reason for sheet in latest_first for name, reason in sheet.unreadable.items()},
        vectors={name: length for sheet in sheets for name, length in sheet.vectors.items()},
        tag_lists={name for sheet in sheets for name in sheet.tag_lists},
        notes=[note for sheet in sheets for note in sheet.notes],
    )


def _united_levels(sheets: Iterable[Sheet]) -> dict[str, list[str]]:
    united: dict[str, list[str]] = {}
    for sheet in sheets:
        for name, levels in sheet.levels.items():
            earlier = united.setdefault(name, [])
            seen = set(earlier)
            earlier += [level for level in levels if level not in seen]
    return united


def _joined_column(sheets: Sequence[Sheet], position: int) -> pa.Array:
    parts = [sheet.columns[position] for sheet in sheets if position < len(sheet.columns)]
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(pa.large_string()) for part in parts]
    rows_without = sum(len(sheet) for sheet in sheets if position >= len(sheet.columns))
    return pa.concat_arrays([pa.nulls(rows_without, parts[0].type), *parts])


def _as_one_source(sheets: Iterable[Sheet]) -> Iterator[Sheet]:
    """Count the rows through all the sheets, and give each note once."""
    rows_before = 0
    first_row_number = 1
    given: set[str] = set()
    for sheet in sheets:
        if rows_before == 0 and len(sheet) and sheet.row_numbers is not None:
            first_row_number = int(sheet.row_numbers[0])
        sheet.rows_before, sheet.first_row_number = rows_before, first_row_number
        sheet.notes = [note for note in dict.fromkeys(sheet.notes) if note not in given]
        given.update(sheet.notes)
        rows_before += len(sheet)
        yield sheet

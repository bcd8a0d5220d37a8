"""A column of number lists, typed or spelled as text, is an embedding: one column for each position.

One odd list anywhere makes the column unreadable instead, so a source with lists is held back until its end.
Lists of text stay one column, spelled as JSON.
"""

import dataclasses
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pyarrow as pa

from knndb.common import limits
from knndb.common.arrays import as_lists, floats, mask
from knndb.common.resources import Resources
from knndb.common.text import fold
from knndb.readers.embedding import Embedding, are_mostly_lists
from knndb.readers.holding import held_back
from knndb.readers.list_text import are_quoted_fractions, first_items, spelled_lists
from knndb.readers.sheet import NESTED, Sheet, empty_column, first_long_cell, is_list, is_text, is_text_list, part_names

_GLANCE_ROWS = 256


def spread_lists(sheets: Iterable[Sheet], expected: Collection[str], resources: Resources) -> Iterator[Sheet]:
    """A column that the caller knows by its own name stays whole, as text, so that options such as --tags find it."""
    wanted = {fold(name) for name in expected}
    glances = _Glances(wanted)
    lists = _Lists(wanted, glances)
    glanced_at = held_back(sheets, glances.settles, resources)
    return map(lists.spread, held_back(glanced_at, lists.settles, resources))


def gathered_lists(sheet: Sheet) -> dict[str, pa.Array]:
    """The columns by name, with those that were spread as lists again."""
    columns = dict(zip(sheet.names, sheet.columns, strict=True))
    new_names = {}
    for name, length in sheet.vectors.items():
        first, *others = part_names(name, length)
        lists = as_lists(np.column_stack([floats(columns[first]), *(floats(columns.pop(part)) for part in others)]))
        columns[first], new_names[first] = lists, name
    return {new_names.get(name, name): column for name, column in columns.items()}


class _Glances:
    """Tells which columns hold lists. Text is judged by the rows that begin with each one's first value."""

    def __init__(self, wanted: set[str]) -> None:
        self._wanted = wanted
        self._cells: dict[str, pa.Array] = {}
        self._verdicts: dict[str, bool] = {}
        self.typed_as_lists: set[str] = set()
        self.lists_of_text: set[str] = set()

    def settles(self, sheet: Sheet) -> bool:
        for name, column in zip(sheet.names, sheet.columns, strict=True):
            if is_list(column):
                self.typed_as_lists.add(name)
            if is_text_list(column):
                self.lists_of_text.add(name)
            if name in self._verdicts:
                continue
            is_settled = fold(name) in self._wanted or name in sheet.declared_types or name in sheet.unreadable
            if is_settled or not is_text(column):
                self._verdicts[name] = False
            elif name in self._cells or column.null_count < len(column):
                self._glance_at(name, column)
        return len(self._verdicts) == len(sheet.names)

    def spells_lists(self, name: str) -> bool:
        if name not in self._verdicts:
            self._verdicts[name] = name in self._cells and are_mostly_lists(self._cells.pop(name))
        return self._verdicts[name]

    def _glance_at(self, name: str, column: pa.Array) -> None:
        if name in self._cells:
            column = pa.concat_arrays([self._cells[name], column[:_GLANCE_ROWS]])
        elif not column[0].is_valid:
            column = column[int(mask(column.is_valid()).argmax()) :]
        self._cells[name] = column[:_GLANCE_ROWS]
        if len(column) >= _GLANCE_ROWS:
            self._verdicts[name] = are_mostly_lists(self._cells.pop(name))


class _Lists:
    def __init__(self, wanted: set[str], glances: _Glances) -> None:
        self._wanted, self._glances = wanted, glances
        self._embeddings: dict[str, Embedding] = {}
        self._with_other_values: set[str] = set()
        self._first_words: dict[str, list[str | None]] = {}

    def settles(self, sheet: Sheet) -> bool:
        """Check a sheet's lists, and parse those in text. Returns whether no column is left that may be spread."""
        for position, (name, column) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
            is_spelled = self._glances.spells_lists(name)
            if name in sheet.unreadable or _has_other_values(column, is_spelled):
                self._with_other_values.add(name)
            if name not in self._embeddings and (is_spelled or name in self._glances.typed_as_lists):
                self._embeddings[name] = Embedding(is_spelled)
            if is_text_list(column) and fold(name) not in self._wanted:
                self._note_quoted_numbers(sheet, name, column)
            if name in self._embeddings and not self._stays_whole(name):
                sheet.columns[position] = self._embeddings[name].checked(sheet, column)
        return all(map(self._stays_whole, self._embeddings))

    def spread(self, sheet: Sheet) -> Sheet:
        if not self._embeddings:
            return sheet
        names, columns = [], []
        unreadable = dict(sheet.unreadable)
        vectors, tag_lists = {}, set()
        for name, column in zip(sheet.names, sheet.columns, strict=True):
            if name not in self._embeddings:
                names.append(name)
                columns.append(column)
                continue
            fault = self._fault(name)
            if fault is None and not self._stays_whole(name):
                positions = self._embeddings[name].positions(sheet.origin, column)
                names += part_names(name, len(positions))
                columns += positions
                vectors[name] = len(positions)
                continue
            holds_text = name in self._glances.lists_of_text
            if fault is None:
                column = spelled_lists(column, as_words=holds_text)
                fault = _too_long(sheet, column)
            if fault is not None:
                unreadable[name] = fault
                column = empty_column(len(column))
            elif holds_text:
                tag_lists.add(name)
            names.append(name)
            columns.append(column)
        return dataclasses.replace(
            sheet, names=names, columns=columns, unreadable=unreadable, vectors=vectors, tag_lists=tag_lists
        )

    def _note_quoted_numbers(self, sheet: Sheet, name: str, lists: pa.Array) -> None:
        if self._first_words.get(name):
            return
        self._first_words[name] = first_items(lists)
        if are_quoted_fractions(self._first_words[name]):
            sheet.notes.append(
                f"Took the lists in {name!r} for tags, because their numbers are text. "
                "For a vector, write them without quotes."
            )

    def _stays_whole(self, name: str) -> bool:
        return fold(name) in self._wanted or name in self._glances.lists_of_text

    def _fault(self, name: str) -> str | None:
        if name in self._with_other_values:
            return NESTED
        return None if self._stays_whole(name) else self._embeddings[name].fault()


def _too_long(sheet: Sheet, spelled: pa.Array) -> str | None:
    """A fault and not an error, since a long embedding may have been named only to be ignored."""
    row = first_long_cell(spelled)
    if row is None:
        return None
    return f"the list in {sheet.place(row)} is longer than the limit of {limits.CELL_CHARACTERS:,} characters"


def _has_other_values(column: pa.Array, is_spelled: bool) -> bool:
    """Whether a piece holds anything but lists, written in the way that its column began with."""
    if is_spelled:
        return not is_text(column)
    return not is_list(column) and column.null_count < len(column)

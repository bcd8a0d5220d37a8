"""A column of number lists, typed or spelled as text, is an embedding: one column for each position.

One odd list anywhere makes the column unreadable instead, so a source with lists is held back until its end.
"""

import dataclasses
from collections.abc import Collection, Iterable, Iterator

import pyarrow as pa

from knndb.common.arrays import mask
from knndb.common.resources import Resources
from knndb.common.text import fold
from knndb.readers.embedding import Embedding, are_mostly_lists
from knndb.readers.holding import held_back
from knndb.readers.sheet import Sheet, empty_column, is_list, is_text

_GLANCE_ROWS = 256


def spread_lists(sheets: Iterable[Sheet], expected: Collection[str], resources: Resources) -> Iterator[Sheet]:
    """A column that the caller knows by its own name stays whole, so that options such as --ignore find it."""
    wanted = {fold(name) for name in expected}
    glances = _Glances(wanted)
    embeddings = _Embeddings(wanted, glances)
    glanced_at = held_back(sheets, glances.settles, resources)
    return map(embeddings.spread, held_back(glanced_at, embeddings.settles, resources))


class _Glances:
    """Tells which columns hold lists. Text is judged by the rows that begin with each one's first value."""

    def __init__(self, wanted: set[str]) -> None:
        self._wanted = wanted
        self._cells: dict[str, pa.Array] = {}
        self._verdicts: dict[str, bool] = {}
        self.typed_as_lists: set[str] = set()

    def settles(self, sheet: Sheet) -> bool:
        for name, column in zip(sheet.names, sheet.columns, strict=True):
            if is_list(column):
                self.typed_as_lists.add(name)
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


class _Embeddings:
    def __init__(self, wanted: set[str], glances: _Glances) -> None:
        self._wanted, self._glances = wanted, glances
        self._embeddings: dict[str, Embedding] = {}
        self._with_other_values: set[str] = set()

    def settles(self, sheet: Sheet) -> bool:
        """Check a sheet's lists, and parse those in text. Returns whether no column is left that may be spread."""
        for position, (name, column) in enumerate(zip(sheet.names, sheet.columns, strict=True)):
            is_spelled = self._glances.spells_lists(name)
            if name in sheet.unreadable or _has_other_values(column, is_spelled):
                self._with_other_values.add(name)
            if name not in self._embeddings and (is_spelled or name in self._glances.typed_as_lists):
                self._embeddings[name] = Embedding(name, is_spelled, fold(name) in self._wanted)
            if name in self._embeddings:
                sheet.columns[position] = self._embeddings[name].checked(sheet, column)
        for name in self._with_other_values.intersection(self._embeddings):
            self._embeddings[name].mix_with_other_values()
        return all(fold(name) in self._wanted for name in self._embeddings)

    def spread(self, sheet: Sheet) -> Sheet:
        if not self._embeddings:
            return sheet
        names, columns = [], []
        unreadable = dict(sheet.unreadable)
        for name, column in zip(sheet.names, sheet.columns, strict=True):
            embedding = self._embeddings.get(name)
            fault = None if embedding is None else embedding.fault()
            if embedding is not None and fault is None:
                positions = embedding.positions(sheet.origin, column)
                names += [f"{name}_{position}" for position in range(len(positions))]
                columns += positions
            else:
                names.append(name)
                columns.append(column if fault is None else empty_column(len(column)))
            if fault is not None:
                unreadable[name] = fault
        return dataclasses.replace(sheet, names=names, columns=columns, unreadable=unreadable)


def _has_other_values(column: pa.Array, is_spelled: bool) -> bool:
    """Whether a piece holds anything but lists, written in the way that its column began with."""
    if is_spelled:
        return not is_text(column)
    return not is_list(column) and column.null_count < len(column)

"""Holds pieces of a source back while later rows may still change what their columns are."""

import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from knndb.common.arrays import whole
from knndb.common.resources import Resources
from knndb.common.spool import Spool


class _Rows(Protocol):
    columns: list[pa.Array]
    row_numbers: Any


Piece = TypeVar("Piece", bound=_Rows)


def held_back(pieces: Iterable[Piece], settles: Callable[[Piece], bool], resources: Resources) -> Iterator[Piece]:
    """Show each piece to `settles`. None is passed on until that says yes, or until there are no more."""
    remaining = iter(pieces)
    for piece in remaining:
        if settles(piece):
            yield piece
        else:
            yield from _until_settled(piece, remaining, settles, resources)


def _until_settled(
    first: Piece, remaining: Iterator[Piece], settles: Callable[[Piece], bool], resources: Resources
) -> Iterator[Piece]:
    with Spool(resources.spool_bytes) as spool:
        shells = []
        for piece in remaining:
            is_settled = settles(piece)
            shells.append(_emptied_into(spool, piece))
            if is_settled:
                break
        yield first
        for number, shell in enumerate(shells):
            yield _refilled(shell, spool[number])


def _emptied_into(spool: Spool, piece: Piece) -> Piece:
    """What is left of a piece once its rows are in the spool."""
    columns = {str(position): column for position, column in enumerate(piece.columns)}
    if piece.row_numbers is not None:
        columns["row_numbers"] = pa.array(piece.row_numbers)
    spool.add(pa.table(columns))
    shell = copy.copy(piece)
    shell.columns, shell.row_numbers = [], None
    return shell


def _refilled(shell: Piece, table: pa.Table) -> Piece:
    piece = copy.copy(shell)
    piece.columns = [whole(column) for column in table.columns]
    if "row_numbers" in table.column_names:
        piece.row_numbers = piece.columns.pop().to_numpy()
    return piece

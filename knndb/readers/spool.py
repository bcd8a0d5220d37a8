"""Holds pieces of a source back, on disk, while later rows may still change what their columns are."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, TypeVar

import pyarrow as pa

from knndb.common.errors import KnnError

_BYTES_IN_MEMORY = 1 << 25

Piece = TypeVar("Piece")


def held_back(pieces: Iterable[Piece], settles: Callable[[Piece], bool]) -> Iterator[Piece]:
    """Show each piece to `settles`. None is passed on until that says yes, or until there are no more."""
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        waiting: list[Piece] = []  # the latest piece only, so that a source of one piece is never copied
        for piece in pieces:
            if waiting:
                _write(waiting.pop(), spool)
            if settles(piece):
                yield from _emptied(spool)
                yield piece
            else:
                waiting.append(piece)
        yield from _emptied(spool)
        yield from waiting


def _write(piece: object, spool: IO[bytes]) -> None:
    try:
        _Pickler(spool, pickle.HIGHEST_PROTOCOL).dump(piece)
    except OSError as error:
        raise KnnError(f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a folder with room.") from error


def _emptied(spool: IO[bytes]) -> Iterator[Any]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
    spool.seek(0)
    spool.truncate()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A slice would be written with all of the array that it was cut from."""
        if isinstance(value, pa.Array):
            return pa.concat_arrays([value]).__reduce__()
        return NotImplemented

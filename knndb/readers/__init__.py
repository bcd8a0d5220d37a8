"""Turns any source into sheets: named columns, a batch of rows at a time."""

import sys
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from knndb.common.resources import Resources
from knndb.options.sources import ReadOptions
from knndb.readers.batching import in_batches
from knndb.readers.lists import spread_lists
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet
from knndb.readers.sources import files_of, read_source

__all__ = ["Sheet", "batches", "files_of", "in_even_batches", "read"]


def batches(
    source: Any, options: ReadOptions, resources: Resources, expected: Collection[str] = (), as_queries: bool = False
) -> Iterator[Sheet]:
    """Read a path, several paths, a URL, `-`, a table, an array or a list of dictionaries.

    `expected` holds column names that the caller knows of; they help to find the header.
    With `as_queries`, an empty row stays, so that results line up with the file; see `Sheet.positions`.

    A source of up to `resources.batch_rows` rows is exactly one sheet, even with no rows. Of several sheets, each has
    the names of the one before it and may add more at the end, and a column's type may differ between them. What they
    say of columns, such as `unreadable`, holds for the whole source, whichever sheet says it. Each note comes once.
    """
    request = ReadRequest(options, resources, expected, as_queries)
    return in_even_batches(read_source(source, request), request)


def in_even_batches(pieces: Iterable[Sheet], request: ReadRequest) -> Iterator[Sheet]:
    """What a reader gives, as `batches` does."""
    return in_batches(spread_lists(pieces, request.expected, request.resources), request.resources)


def read(source: Any, options: ReadOptions, expected: Collection[str] = (), as_queries: bool = False) -> Sheet:
    """All of a source as one batch."""
    [sheet] = batches(source, options, _Unlimited(memory=sys.maxsize, threads=1), expected, as_queries)
    return sheet


class _Unlimited(Resources):
    @property
    def batch_cells(self) -> int:
        return sys.maxsize

    @property
    def spool_bytes(self) -> int:
        return sys.maxsize

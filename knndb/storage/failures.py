"""Puts the failures of DuckDB and of the file system into words that name a remedy."""

import duckdb

from knndb.errors import KnnError, first_line
from knndb.storage.opening import Access

_FAILED_WRITES = (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException)


def needs_reopening(error: BaseException, access: Access) -> bool:
    """After a failed write DuckDB needs the file opened anew."""
    return isinstance(error, _FAILED_WRITES) and access.path is not None


def explained(error: BaseException, access: Access) -> KnnError:
    if isinstance(error, OSError):
        return KnnError(f"Cannot use {error.filename or access.path}: {error.strerror or error}")
    if isinstance(error, duckdb.OutOfMemoryException):
        return KnnError(f"DuckDB ran out of its {access.memory} of memory; nothing was changed. Raise --memory.")
    if needs_reopening(error, access):
        return KnnError(
            f"Cannot read or write {access.path}; is the disk full, or the file damaged? {first_line(error)}"
        )
    return KnnError(first_line(error))

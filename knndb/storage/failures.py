"""Puts the failures of DuckDB and of the file system into words that name a remedy."""

import re

import duckdb
import sqlalchemy as sa

from knndb.common.errors import KnnError, UnavailableError, first_line
from knndb.storage.opening import Access

KINDS = (duckdb.Error, sa.exc.DBAPIError, OSError)

_BROKEN = (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException, duckdb.ConnectionException)
_FULL_DISK = "No space left|not enough space on the disk|quota exceeded"
_OTHER_WRITER = "[Cc]onflict|other .*transactions"


def cause_of(error: BaseException) -> BaseException:
    """SQLAlchemy wraps DuckDB's own error."""
    return getattr(error, "orig", error)


def needs_reopening(error: BaseException, access: Access) -> bool:
    """After a failed write DuckDB needs the file opened anew."""
    return isinstance(error, _BROKEN) and access.path is not None


def explained(error: BaseException, access: Access) -> KnnError:
    if isinstance(error, OSError):
        return UnavailableError(f"Cannot use {error.filename or access.path}: {error.strerror or error}")
    if isinstance(error, duckdb.OutOfMemoryException):
        allowed = f"{access.resources.memory / 1e9:.3g}GB"
        return KnnError(f"This needs more than {allowed} of memory; nothing was changed. Raise --memory.")
    if isinstance(error, duckdb.TransactionException) and re.search(_OTHER_WRITER, str(error)):
        return UnavailableError(
            f"Another connection of this program is writing to {access.path}. Let it commit, and try again."
        )
    if re.search(_FULL_DISK, str(error)):
        return UnavailableError(f"Stopped by a full disk. Make room, and try again. {first_line(error)}")
    if needs_reopening(error, access):
        return UnavailableError(
            f"Cannot read or write {access.path}; is the disk full, or the file damaged? {first_line(error)}"
        )
    return KnnError(first_line(error))

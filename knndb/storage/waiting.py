"""How a knndb command says that it is waiting for a file: it keeps touching an empty one beside it."""

import contextlib
import time
from pathlib import Path

# A mark that has not been touched for so long is that of a command that was killed.
_FRESH_SECONDS = 1.0
_LOOK_EVERY_SECONDS = 0.01


def announce(path: Path) -> None:
    with contextlib.suppress(OSError):  # in a read-only folder it can only wait
        _mark_of(path).touch()


def withdraw(path: Path) -> None:
    """Any other command that waits marks it again at its next try."""
    with contextlib.suppress(OSError):
        _mark_of(path).unlink()


def is_anyone_waiting(path: Path) -> bool:
    try:
        return abs(time.time() - _mark_of(path).stat().st_mtime) < _FRESH_SECONDS
    except OSError:
        return False


def let_them_in(path: Path) -> None:
    """For one that has just closed the file, and would otherwise take it again first."""
    deadline = time.monotonic() + _FRESH_SECONDS
    while is_anyone_waiting(path) and time.monotonic() < deadline:
        time.sleep(_LOOK_EVERY_SECONDS)


def _mark_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.waiting")

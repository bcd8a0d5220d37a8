"""The errors that knndb raises on purpose. Each message names a cause and a remedy."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class KnnError(ValueError):
    """A failure that the user can put right."""


class UsageError(KnnError):
    """Options that are invalid, alone or together."""


class UnknownNameError(KnnError):
    """There is no dataset, run or other `kind` of thing by that name."""

    kind = ""


class UnavailableError(KnnError):
    """The database cannot be used just now, whatever is asked of it."""


def unknown(kind: str, name: str, known: Iterable[str], place: str = "") -> KnnError:
    """An error for a name that does not exist, with the closest one that does."""
    error = UnknownNameError(f"No {kind} {name!r}{f' in {place}' if place else ''}.{suggestion(name, known)}")
    error.kind = kind
    return error


def suggestion(name: str, known: Iterable[str]) -> str:
    spellings = {candidate.casefold(): candidate for candidate in known}
    closest = difflib.get_close_matches(name.casefold(), spellings, n=1)
    if closest:
        return f" Did you mean {spellings[closest[0]]!r}?"
    return f" Choose from {listing(spellings.values())}." if spellings else ""


def listing(names: Iterable[str], most: int = 8) -> str:
    """Quote the first few names for a message."""
    every = list(names)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(map(repr, every[:most])) + more


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


def require_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise KnnError(
            f"This needs the '{extra}' extra. Install it from a knndb checkout: pip install '.[{extra}]'"
        ) from error

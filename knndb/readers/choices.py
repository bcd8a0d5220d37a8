"""Finds the table, sheet or matrix that the user chose."""

from collections.abc import Sequence

from knndb.common.errors import KnnError, listing, unknown
from knndb.common.text import fold


def chosen_name(wanted: str, names: Sequence[str], kind: str, origin: str) -> str:
    """The exact name, or else the only one that matches whatever its letter case."""
    if wanted in names:
        return wanted
    alike = [name for name in names if fold(name) == fold(wanted)]
    if not alike:
        raise unknown(kind, wanted, names, origin)
    if len(alike) > 1:
        raise KnnError(f"The {kind} {wanted!r} could be any of {listing(alike)} in {origin}. Give its exact name.")
    return alike[0]

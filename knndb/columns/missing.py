"""Which spellings stand for a missing value, in which column."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from knndb.columns.column import Column
from knndb.columns.schema import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, Conventions


@dataclass(frozen=True)
class Missing:
    """One column's folded spellings of a missing value, if it is read as text and if it is read as numbers."""

    in_text: tuple[str, ...]
    in_numbers: tuple[str, ...]


def missing_in(column: Column, conventions: Conventions) -> Missing:
    if not column.marks_own_gaps:
        return Missing(ALWAYS_MISSING + conventions.missing_in_text, ALWAYS_MISSING + conventions.missing_in_numbers)
    is_users_list = conventions.missing_in_numbers != MISSING_AMONG_NUMBERS
    named = conventions.missing_in_numbers if is_users_list else ()
    return Missing(named, named)


def spellings_used(numeric: Sequence[Column], spellings: Sequence[str]) -> tuple[str, ...]:
    """Those of the spellings that stand among a file's numbers."""
    written = [column.folded for column in numeric if column.plain_numbers is None]
    return tuple(each for each in spellings if any(pc.index(values, each).as_py() >= 0 for values in written))

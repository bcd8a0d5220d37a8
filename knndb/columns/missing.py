"""Which spellings stand for a missing value, in which column."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from knndb.columns.distinct import Values
from knndb.columns.profile import Profile
from knndb.columns.schema import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, Conventions
from knndb.columns.words import text_array
from knndb.common.errors import UsageError
from knndb.common.text import Names, fold
from knndb.options.sources import LoadOptions


@dataclass(frozen=True)
class Missing:
    """One column's folded spellings of a missing value, if it is read as text and if it is read as numbers."""

    in_text: tuple[str, ...]
    in_numbers: tuple[str, ...]


def missing_in(column: Profile, name: str | None, conventions: Conventions) -> Missing:
    """`name` is the dataset's name for the column."""
    own = tuple(conventions.missing_by_column.get(name or "", ()))
    if not column.marks_own_gaps:
        always = ALWAYS_MISSING + own
        return Missing(always + conventions.missing_in_text, always + conventions.missing_in_numbers)
    is_users_list = conventions.missing_in_numbers != MISSING_AMONG_NUMBERS
    named = own + conventions.missing_in_numbers if is_users_list else own
    return Missing(named, named)


def with_users_spellings(conventions: Conventions, options: LoadOptions) -> Conventions:
    """The conventions with what --na says."""
    names = Names(conventions.columns, "column")
    codes: dict[str, set[str]] = {}
    for name, code in options.na_by_column:
        codes.setdefault(conventions.columns[names[name]], set()).add(fold(code))
    conventions = dataclasses.replace(conventions, missing_by_column={name: sorted(codes[name]) for name in codes})
    if options.na_everywhere is None:
        return conventions
    everywhere = tuple(map(fold, options.na_everywhere))
    return dataclasses.replace(conventions, missing_in_text=everywhere, missing_in_numbers=everywhere)


def repeats_na(conventions: Conventions, given: LoadOptions) -> bool:
    """Whether an append's --na says only what the dataset's did."""
    repeated = with_users_spellings(conventions, given)
    if set(repeated.missing_in_numbers) != set(conventions.missing_in_numbers):
        return False
    stored = conventions.missing_by_column
    return all(set(codes) == set(stored.get(name, ())) for name, codes in repeated.missing_by_column.items())


def check_single_codes(column: Profile, conventions: Conventions) -> None:
    """A list such as 0,-1 would be taken for one code, and match nothing."""
    for code in conventions.missing_by_column.get(column.name, ()):
        if "," in code and not _spellings_in(column, [code]):
            raise UsageError(f"No cell of column {column.name!r} is {code!r}. Repeat --na COL=CODE for each code.")


def with_spellings_used(conventions: Conventions, numeric: Sequence[Profile]) -> Conventions:
    """A spelling that stands among a file's numbers is missing in its text too."""
    used = set(conventions.missing_in_text)
    for column in numeric:
        if column.plain is None:
            used.update(_spellings_in(column, conventions.missing_in_numbers))
    in_text = tuple(spelling for spelling in conventions.missing_in_numbers if spelling in used)
    return dataclasses.replace(conventions, missing_in_text=in_text)


def _spellings_in(column: Profile, spellings: Sequence[str]) -> set[str]:
    def found_in(values: Values) -> list[str]:
        return list(values.folded.filter(pc.is_in(values.folded, text_array(spellings))).to_pylist())

    return {spelling for found in column.over_chunks(found_in) for spelling in found}

"""The column that says how much each example's vote counts."""

from collections.abc import Collection

from knndb.columns.profile import Profile
from knndb.columns.values import Converter
from knndb.common.errors import KnnError, UsageError
from knndb.common.text import Names
from knndb.options.sources import LoadOptions
from knndb.readers.sheet import EXAMPLE_WEIGHT


def position_of(options: LoadOptions, names: Names, roles: dict[int, str], with_words: Collection[int]) -> int | None:
    """Of the column that the user names, or else of the source's own, if that has no other role."""
    if options.example_weight is None:
        own = names.get(EXAMPLE_WEIGHT)
        return None if own in roles or own in with_words else own
    position = names[options.example_weight]
    if roles.get(position, "keep") != "keep" or position in with_words:
        raise UsageError(
            f"--example-weight needs a column of numbers with no other role, not {options.example_weight!r}."
        )
    return position


def check(column: Profile, converter: Converter) -> None:
    wrong = column.first(lambda values: ~(converter.of_values(values).numbers >= 0))
    if wrong is not None:
        raise KnnError(f"{wrong} is no example weight: it must be a number of at least 0.")
    if column.filled.rows < len(column):
        raise KnnError(
            f"{column.source.place(column.first_empty_row)} has no example weight in column {column.name!r}."
        )

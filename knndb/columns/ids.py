"""The column that names a source's rows."""

from collections.abc import Collection

from knndb.columns.profile import Profile
from knndb.columns.source import Source
from knndb.common.errors import KnnError
from knndb.common.text import Names, fold

_PANDAS_INDEX = ("", "unnamed: 0")


def starts_unnamed(file: Source) -> bool:
    return fold(file.sheet.names[0]) in _PANDAS_INDEX


def evident_id(file: Source, taken: Collection[int | None]) -> int | None:
    """The column that names the rows, if one plainly does: all different, and named `id` or unnamed."""
    names = Names(file.sheet.names, "column")
    for position in names.get(file.sheet.id), names.get("id"), 0 if starts_unnamed(file) else None:
        if position is not None and position not in taken and _is_all_different(file.all[position]):
            return position
    return None


def _is_all_different(column: Profile) -> bool:
    """A few empty cells do not make ids an attribute; `check_ids` reports them."""
    return column.filled.distinct == column.filled.rows >= len(column) / 2


def check_ids(column: Profile) -> None:
    column.check_readable()
    if column.filled.rows < len(column):
        place = column.source.place(column.first_empty_row)
        raise KnnError(f"{place} has no id in column {column.name!r}. Give every row one.")
    if column.filled.distinct < len(column):
        repeated = column.first(lambda values: values.counts > 1)
        raise KnnError(f"{repeated} is an id that a later row repeats. Ids must differ.")

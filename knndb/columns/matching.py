"""Finds a dataset's columns in a source, by name or by position."""

from knndb.columns.schema import Schema
from knndb.common.errors import KnnError, listing, suggestion
from knndb.common.text import Names, fold
from knndb.readers.sheet import EXAMPLE_WEIGHT, Sheet


def names_in_examples(sheet: Sheet, schema: Schema) -> Names:
    """Every stored column must be there, and any other would be lost, so it is an error."""
    conventions = schema.conventions
    names = _column_names(sheet, schema)
    known = Names(conventions.columns, "column")
    extra = [name for name in sheet.names if name and known.get(name) is None]
    if EXAMPLE_WEIGHT in extra:
        extra.remove(EXAMPLE_WEIGHT)
        sheet.notes.append(f"The example weights in {sheet.origin} are not used, since the dataset was loaded without.")
    if extra and not sheet.unnamed:
        raise KnnError(
            f"The dataset has no column {extra[0]!r}.{suggestion(extra[0], conventions.columns)} "
            "To add a column, load everything with --replace."
        )
    # An ARFF file has a column of weights only if some row has one, and a row without weighs 1.
    needed = [
        attribute.name for attribute in schema.attributes if attribute.name != EXAMPLE_WEIGHT and not attribute.parts
    ]
    needed += [name for name in (conventions.label, conventions.id) if name is not None]
    _require(sheet, names, schema, needed, "Add it, even if empty.")
    return names


def names_in_queries(sheet: Sheet, schema: Schema, typed_in: bool) -> Names:
    """A file needs every compared attribute and may hold more. A query `typed_in` is the reverse."""
    names = _column_names(sheet, schema)
    if typed_in:
        known = Names(schema.conventions.columns, "attribute")
        for name in sheet.names:
            known[name]  # raises if there is no such attribute
    else:
        _require(sheet, names, schema, _compared(schema), "A file of queries needs every compared attribute.")
    return names


def _compared(schema: Schema) -> list[str]:
    return [schema.attributes[slot].name for slot in schema.compared_with_parts if not schema.attributes[slot].parts]


def _column_names(sheet: Sheet, schema: Schema) -> Names:
    """Columns without a header go by position: as in the dataset's own file, with or without its label."""
    own = Names(sheet.names, "column", sheet.origin)
    if not sheet.unnamed:
        return own
    conventions, compared = schema.conventions, _compared(schema)
    if sheet.names[0] == "0" and all(own.get(name) is not None for name in compared):
        return own
    unlabelled = [name for name in conventions.columns if name != conventions.label]
    for layout in conventions.columns, unlabelled, compared:
        if len(layout) == len(sheet.names):
            return Names(layout, "column", sheet.origin)
    raise KnnError(
        f"{sheet.origin} has {len(sheet.names)} unnamed columns, but the dataset has {len(conventions.columns)}, "
        f"of which it compares {len(compared)}."
    )


def _require(sheet: Sheet, names: Names, schema: Schema, needed: list[str], remedy: str) -> None:
    absent = _with_vectors_whole([name for name in needed if names.get(name) is None], schema)
    if not absent:
        return
    used = set(map(fold, needed))
    hint = suggestion(absent[0], [name for name in sheet.names if fold(name) not in used])
    hint = hint if hint.endswith("?") else ""
    raise KnnError(f"{sheet.origin} has no column {listing(absent)}.{hint} {remedy}")


def _with_vectors_whole(absent: list[str], schema: Schema) -> list[str]:
    """A source that has none of a vector's numbers lacks one column of lists."""
    vector_of: dict[str, str] = {}
    for slot in schema.compounds:
        whole, parts = schema.attributes[slot], [schema.attributes[part].name for part in schema.parts(slot)]
        if whole.type == "vector" and set(parts) <= set(absent):
            vector_of.update(dict.fromkeys(parts, whole.name))
    return list(dict.fromkeys(vector_of.get(name, name) for name in absent))

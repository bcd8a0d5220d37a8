"""A JSON document: a list of objects, or any other layout that pandas writes."""

from collections.abc import Collection, Iterable
from typing import Any

from knndb.common.errors import KnnError, listing
from knndb.common.text import fold
from knndb.readers.choices import chosen_name
from knndb.readers.sheet import Sheet
from knndb.readers.typed.arrow import with_levels
from knndb.readers.typed.records import from_records, from_values


def from_document(
    origin: str, document: dict[str, Any] | list[Any], table: str | None, expected: Collection[str]
) -> Sheet:
    if isinstance(document, list):
        return from_rows(origin, document)
    return _from_object(origin, document, table, {fold(name) for name in expected})


def from_rows(origin: str, rows: list[Any]) -> Sheet:
    """Each row is an object, or each is a list."""
    return from_lists(origin, rows, len(rows[0])) if _are_all(list, rows) else from_records(origin, rows)


def from_lists(origin: str, rows: list[Any], width: int, names: list[str] | None = None, rows_before: int = 0) -> Sheet:
    for number, row in enumerate(rows, start=rows_before + 1):
        if not isinstance(row, list):
            raise KnnError(f"{origin}, row {number}: expected a list of values, but found {row!r:.60}.")
        if len(row) != width:
            raise KnnError(f"{origin}, row {number} should have {width} values, not {len(row)}.")
    columns = [[row[at] for row in rows] for at in range(width)]
    sheet = from_values(origin, names or [str(at) for at in range(width)], columns, rows_before)
    sheet.unnamed = names is None
    return sheet


def _from_object(origin: str, document: dict[str, Any], table: str | None, wanted: set[str]) -> Sheet:
    """A lone object is a table in some layout, or else one row."""
    data = document.get("data")
    if isinstance(document.get("columns"), list) and isinstance(data, list) and _are_all(list, data):
        return _from_split(origin, document)
    if isinstance(document.get("schema"), dict) and isinstance(data, list):
        return _from_table_schema(origin, document["schema"], data)
    if _are_all(dict, document.values()) and not any(map(_holds_rows, document.values())):
        return _from_nested(origin, document, wanted)
    tables = [key for key, value in document.items() if _is_rows(value) or _holds_rows(value)]
    if list(document) == ["data"] and isinstance(data, list) and _are_all(list, data):
        return from_rows(origin, data)
    if tables and wanted.isdisjoint(map(fold, document.keys() - tables)):
        return _from_envelope(origin, document, tables, table, wanted)
    is_embedding = any(fold(f"{key}_0") in wanted for key in document)
    if _are_all(list, document.values()) and len(set(map(len, document.values()))) == 1 and not is_embedding:
        return from_values(origin, list(document), list(document.values()))
    return from_records(origin, [document])


def _from_envelope(
    origin: str, document: dict[str, Any], tables: list[str], table: str | None, wanted: set[str]
) -> Sheet:
    """The rows lie under one key, as in {"data": [...]}."""
    if table is None and len(tables) > 1:
        raise KnnError(f"{origin} holds the tables {listing(tables)}. Choose one with --table.")
    key = tables[0] if table is None else chosen_name(table, tables, "table", origin)
    inner = document[key]
    sheet = from_rows(origin, inner) if isinstance(inner, list) else _from_object(origin, inner, None, wanted)
    others = [name for name in document if name != key]
    if others and table is None:
        sheet.notes.append(f"Read the rows under {key!r} in {origin}, and passed over {listing(others, 3)}.")
    return sheet


def _from_split(origin: str, document: dict[str, Any]) -> Sheet:
    names, rows = [str(name) for name in document["columns"]], document["data"]
    index = document.get("index")
    if isinstance(index, list) and len(index) == len(rows) and not _are_row_numbers(index):
        rows = [[key, *row] for key, row in zip(index, rows, strict=True)]
        names = ["", *names]
    return from_lists(origin, rows, len(names), names)


def _from_table_schema(origin: str, schema: dict[str, Any], rows: list[Any]) -> Sheet:
    sheet = from_records(origin, rows)
    try:
        fields = [field for field in schema.get("fields", []) if field["name"] in sheet.names]
        categories = {field["name"]: field["constraints"]["enum"] for field in fields if "ordered" in field}
        ordered = {field["name"]: categories[field["name"]] for field in fields if field.get("ordered")}
    except (KeyError, TypeError) as error:
        raise KnnError(f"{origin}: its schema is not a table schema as pandas writes it.") from error
    sheet.declared_types = dict.fromkeys(categories, "nominal")
    key = schema.get("primaryKey")
    if key == ["index"] and sheet.names[:1] == key and _are_row_numbers(sheet.columns[0].to_pylist()):
        del sheet.names[0], sheet.columns[0]
    elif isinstance(key, list) and len(key) == 1:
        sheet.id = str(key[0])
    return with_levels(sheet, ordered)


def _from_nested(origin: str, document: dict[str, dict[str, Any]], wanted: set[str]) -> Sheet:
    """Objects in an object are columns, as pandas writes by default, or else rows."""
    inner = list(dict.fromkeys(key for values in document.values() for key in values))
    as_columns = len(wanted.intersection(map(fold, document))), _are_row_numbers(inner)
    as_rows = len(wanted.intersection(map(fold, inner))), _are_row_numbers(document)
    if as_rows > as_columns:
        index, names = list(document), inner
        columns = [[row.get(name) for row in document.values()] for name in names]
    else:
        index, names = inner, list(document)
        columns = [[column.get(key) for key in index] for column in document.values()]
    if not _are_row_numbers(index):
        names, columns = ["", *names], [list(index), *columns]
    sheet = from_values(origin, names, columns)
    if as_rows == as_columns:
        sheet.notes.append(
            f"Took {listing(document, 3)} in {origin} for columns. If they are rows, name a column, as with --label."
        )
    return sheet


def _are_all(kind: type, values: Collection[Any]) -> bool:
    return len(values) > 0 and all(isinstance(value, kind) for value in values)


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and _are_all(dict, value)


def _holds_rows(value: Any) -> bool:
    """Whether a value is a further envelope, and not a column with a list of objects in each cell."""
    return isinstance(value, dict) and not _are_row_numbers(value) and any(map(_is_rows, value.values()))


def _are_row_numbers(keys: Iterable[Any]) -> bool:
    return all(str(key).isdecimal() for key in keys)

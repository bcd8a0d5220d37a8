"""Writes out km(example.NAME, query.NAME) in a --where condition, in terms of latitudes and longitudes."""

import re

from knndb.columns.schema import Schema
from knndb.common.errors import KnnError
from knndb.storage import templates

_PLACE = r"""\s*(example|query)\s*\.\s*("(?:[^"]|"")+"|\w+)\s*"""
_CALL_OR_QUOTED = re.compile(
    rf"""'(?:[^']|'')*' | "(?:[^"]|"")*" | --[^\n]* | /\*.*?\*/ | (?P<call>\bkm\s*\((?:{_PLACE},{_PLACE}\))?)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_USAGE = "km takes two locations, as in km(example.NAME, query.NAME)."


def with_kilometres(where: str, schema: Schema) -> str:
    def rewrite(found: re.Match[str]) -> str:
        if found["call"] is None:
            return found[0]
        if found[2] is None:
            raise KnnError(_USAGE)
        one, other = _degrees(schema, found[2], found[3]), _degrees(schema, found[4], found[5])
        return templates.macro("distances/location", "kilometres")(one, other)

    return _CALL_OR_QUOTED.sub(rewrite, where)


def _degrees(schema: Schema, side: str, name: str) -> list[str]:
    slot = schema.slots[name[1:-1].replace('""', '"') if name.startswith('"') else name]
    if schema.attributes[slot].type != "location":
        raise KnnError(f"{_USAGE} {schema.attributes[slot].name!r} is not one; `load --location` makes one.")
    quoted = [schema.attributes[part].name.replace('"', '""') for part in schema.parts(slot)]
    return [f'{side}."{part}"' for part in quoted]

"""Finds the constants that a --where condition compares directly with a column."""

import functools
import json
from dataclasses import dataclass
from typing import Any

import duckdb

from knndb.common.errors import KnnError, first_line
from knndb.storage import sandbox

_SELECT = "SELECT "
_OPERANDS = ("left", "right", "input", "lower", "upper")


@dataclass(frozen=True)
class Constant:
    start: int  # in characters
    end: int
    text: str
    is_quoted: bool
    column: str


@functools.lru_cache(maxsize=16)
def compared_constants(where: str) -> tuple[Constant, ...]:
    """In the order in which they stand. Also checks that the condition is one SQL expression."""
    statement, found = f"{_SELECT}{where}\n", dict[int, Constant]()

    def offset(in_bytes: int) -> int:
        return len(statement.encode()[:in_bytes].decode()) - len(_SELECT)

    def visit(node: dict[str, Any]) -> dict[str, Any]:
        operands = _operands(node)
        paths = [each.get("column_names", ()) for each in operands]
        columns = [path[1] for path in paths if len(path) == 2 and path[0].lower() in ("example", "query")]
        for each in operands if columns else ():
            literal = each.get("literal", {})
            if literal.get("kind") not in (None, "NULL_LITERAL"):
                start, end = each["query_location"], each["query_location"] + each["query_location_length"]
                is_quoted = literal["kind"] == "STRING"
                found[start] = Constant(offset(start), offset(end), literal.get("text", ""), is_quoted, columns[0])
        return node

    try:
        duckdb.SQLExpression(f"{where}\n")
    except duckdb.Error as error:
        raise KnnError(f"--where must be one SQL condition: {first_line(error)}") from error
    with sandbox.connect() as parser:
        json.loads(parser.execute("SELECT json_serialize_sql(?)", [statement]).fetchall()[0][0], object_hook=visit)
    return tuple(found[start] for start in sorted(found))


def _operands(node: dict[str, Any]) -> list[dict[str, Any]]:
    if not str(node.get("type")).startswith("COMPARE_"):
        return []
    return [*(node[part] for part in _OPERANDS if part in node), *node.get("children", [])]

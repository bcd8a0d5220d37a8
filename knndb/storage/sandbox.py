"""A DuckDB of its own, with no tables, no files, and settings that are locked. A user's SQL is tried out in it."""

import functools
import json
from typing import Any

import duckdb
import pyarrow as pa

from knndb.storage import templates

_LOCK_DOWN = """
    SET autoinstall_known_extensions = false;
    SET autoload_known_extensions = false;
    SET GLOBAL python_enable_replacements = false;
    SET temp_directory = '';
    SET enable_external_access = false;
    SET lock_configuration = true;
"""
# They make rows out of their arguments alone.
_GENERATORS = {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree"}
# It plans any statement, and the planning of an EXPORT makes a folder.
PLANNING_FUNCTION = "json_serialize_plan"


def connect() -> duckdb.DuckDBPyConnection:
    return _instance().cursor()


def applied(template: str, given: pa.Table, /, **context: Any) -> pa.Table:
    """Run a SQL file of knndb's own that reads only the table `given`. One thread keeps its rows in order."""
    with connect() as connection:
        connection.register("given", given)
        return connection.sql(templates.render(template, **context)).to_arrow_table()


@functools.cache
def _instance() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1}).execute(_LOCK_DOWN)


@functools.lru_cache(maxsize=16)
def is_self_contained(select: str) -> bool:
    """Whether a query needs no table, file or setting. Any other mistake in it raises DuckDB's error."""
    scanned: set[str] = set()
    called: set[str] = set()

    def visit(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("type") == "LOGICAL_GET":
            scanned.add(node["qname"]["path"][-1])
        if node.get("expression_class") == "BOUND_FUNCTION":
            called.add(node["qname"]["path"][-1])
        return node

    with connect() as connection:
        serialized = connection.execute("SELECT json_serialize_plan(?)", [select]).fetchall()[0][0]
    plan = json.loads(serialized, object_hook=visit)
    if not plan["error"]:
        return scanned <= _GENERATORS and PLANNING_FUNCTION not in called
    is_locked_out = plan["error_type"] == "permission" or "has been locked" in plan["error_message"]
    if is_locked_out or plan.get("type") == "Table":
        return False
    raise duckdb.ProgrammingError(plan["error_message"])

"""Lets through only a statement that reads.

A read-only transaction guards the tables, but not files or settings. DuckDB can lock those only for
good, and for every connection to the file, so a statement is checked before it runs.
"""

import re

import duckdb

from knndb.common.errors import KnnError, listing
from knndb.storage.sandbox import PLANNING_FUNCTION
from knndb.storage.store import Store
from knndb.storage.tokens import Token, closing, joined, openings, tokenize

# DuckDB does not say which table functions have effects, so any that is not known to read is refused.
_READING_FUNCTION = re.compile(
    r"range|generate_series|unnest|repeat|repeat_row|json_each|json_tree|query_table|summary"  # rows
    r"|glob|sniff_csv|read_\w+|parquet_\w+"  # files
    r"|duckdb_\w+|pragma_\w+|pg_timezone_names|icu_calendar_names"  # the catalogue
)
_REMEDY = "Use knndb's commands to make changes."


def check_only_reads(store: Store, parser: duckdb.DuckDBPyConnection, sql: str) -> None:
    statements = parser.extract_statements(sql)
    tokens = _without_explain(tokenize(sql))
    if len(statements) != 1 or not _is_query(parser, joined(tokens)) or _nests_a_change(parser, tokens):
        raise KnnError(f"`sql` only reads, and takes one SELECT. {_REMEDY}")
    called = {before.name for before, _ in openings(tokens)}
    unsure = {name for name in called if not _READING_FUNCTION.fullmatch(name)}
    if not unsure:
        return
    refused = unsure & {*store.table_functions, PLANNING_FUNCTION}
    if refused:
        raise KnnError(f"`sql` only reads, and {listing(sorted(refused))} may do more. {_REMEDY}")


def _without_explain(tokens: list[Token]) -> list[Token]:
    """EXPLAIN ANALYZE runs its statement."""
    if not tokens or not tokens[0].is_("explain"):
        return tokens
    start = 2 if tokens[1].is_("analyze", "analyse") else 1
    has_options = tokens[start].is_("(") and tokens[start + 1].is_("analyze", "analyse", "format")
    if has_options:
        start = closing(tokens, start) + 1
    return tokens[start:]


def _is_query(parser: duckdb.DuckDBPyConnection, sql: str) -> bool:
    """DuckDB's grammar decides: only a query can stand in EXISTS."""
    return _parses(parser, f"SELECT EXISTS ({sql})")


def _nests_a_change(parser: duckdb.DuckDBPyConnection, tokens: list[Token]) -> bool:
    """As in WITH name AS (COPY ...)."""
    for before, opening in openings(tokens):
        if before.is_("as", "materialized"):
            body = joined(tokens[opening + 1 : closing(tokens, opening)])
            if not _is_query(parser, body) and _parses(parser, body):
                return True
    return False


def _parses(parser: duckdb.DuckDBPyConnection, sql: str) -> bool:
    try:
        return bool(parser.extract_statements(sql))
    except duckdb.ParserException:
        return False

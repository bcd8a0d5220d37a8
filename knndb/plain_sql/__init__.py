"""Writes a search as one plain SELECT over the public views. The SELECT itself is in sql/plain."""

from knndb.plain_sql.select import MOST_QUERIES, check_query_count, written
from knndb.plain_sql.stored_run import for_run

__all__ = ["MOST_QUERIES", "check_query_count", "for_run", "written"]

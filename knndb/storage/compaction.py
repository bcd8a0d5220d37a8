"""Rewrites a database without the space, or the data, of what was dropped."""

import shutil
from pathlib import Path

import duckdb

from knndb import templates
from knndb.storage import files
from knndb.storage.store import Store


def compact(store: Store, path: Path) -> None:
    """Closes the store. DELETE and VACUUM return no space, so a copy takes the file's place."""
    connection = store.connection
    with store.transaction():
        connection.execute(templates.render("store/forget"))
    connection.execute("CHECKPOINT")
    name, version = connection.execute(
        "SELECT database_name, tags['storage_version'] FROM duckdb_databases() WHERE database_name = current_database()"
    ).fetchall()[0]
    files.remove_drafts(path)
    with files.draft_beside(path) as draft:
        address = templates.text_literal(f"duckdb:{draft}")
        oldest = templates.text_literal(max(version.rstrip("+"), files.STORAGE_VERSION))
        connection.execute(f"ATTACH {address} AS _knndb_copy (STORAGE_VERSION {oldest})")
        try:
            connection.execute(f"""COPY FROM DATABASE "{name.replace('"', '""')}" TO _knndb_copy""")
            connection.execute("CHECKPOINT _knndb_copy")
        finally:
            connection.execute("DETACH DATABASE IF EXISTS _knndb_copy")
        shutil.copymode(path, draft)
        # Both files stay locked until the old one is closed, which removes any log under its name.
        with duckdb.connect(f"duckdb:{draft}", read_only=True):
            draft.replace(path)
            store.close()

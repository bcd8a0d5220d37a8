"""Rewrites a database without the space, or the data, of what was dropped."""

import shutil
from pathlib import Path

import duckdb

from knndb.common.errors import KnnError
from knndb.storage import files, opening, templates
from knndb.storage.store import Store


def size_on_disk(store: Store, path: Path) -> int:
    """With the log written into the file."""
    store.connection.execute("CHECKPOINT")
    return path.stat().st_size


def compact(store: Store, path: Path) -> None:
    """Closes the store. DELETE and VACUUM return no space, so a copy takes the file's place.

    Whoever still had the old file would go on writing to it, so nobody else may have it.
    """
    files.remove_drafts(path)
    if path.stat().st_nlink > 1:
        raise KnnError(f"{path} has a hard link, which would keep the old data. Remove the link, or compact a copy.")
    with store.handing_over(), opening.connect_alone(store.access, path) as connection:
        connection.begin()
        connection.execute(templates.render("store/forget"))
        connection.commit()
        connection.execute("CHECKPOINT")
        with files.draft_beside(path) as draft:
            files.copy_database(connection, draft)
            shutil.copymode(path, draft)
            # Both files stay locked until the old one is closed, which removes any log under its name.
            with duckdb.connect(f"duckdb:{draft}", read_only=True):
                draft.replace(path)
                connection.close()

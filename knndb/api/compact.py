"""`compact`."""

from knndb.api import leftovers
from knndb.api.workspace import Workspace
from knndb.common.errors import KnnError
from knndb.index.stored import build_index, stored_index
from knndb.storage import compaction, datasets, folders
from knndb.storage.store import Store


def compact(workspace: Workspace) -> tuple[int, int]:
    path = workspace.access.path
    if path is None:
        raise KnnError("A database in memory has no file to compact.")
    with workspace.using(writes=True) as store:
        before = compaction.size_on_disk(store, path)
        notes = leftovers.clear(store)
        some_stay = bool(folders.held_by(store, None))
        _rebuild_patched_indexes(workspace, store)
        compaction.compact(store, path)
        workspace.close()
    if some_stay:
        raise KnnError(f"The file is compacted, but {notes[-1]}")
    return before, path.stat().st_size


def _rebuild_patched_indexes(workspace: Workspace, store: Store) -> None:
    """Boxes never narrow, so they still hold the values of removed examples."""
    for name in datasets.names(store):
        index = stored_index(workspace.training(store, name))
        if index is not None and index.removed:
            with store.large_transaction():
                build_index(workspace.training(store, name))
            workspace.forget_datasets()

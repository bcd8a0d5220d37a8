"""The files that commands write: outputs, pictures, and the database's own."""

import contextlib
from pathlib import Path

from knndb.api.workspace import Workspace
from knndb.common.errors import KnnError
from knndb.index.stored import build_index, stored_index
from knndb.options.commands import FilePath
from knndb.pictures import Picture
from knndb.storage import compaction, datasets, sources
from knndb.storage.opening import NothingStoredError
from knndb.storage.store import Store


def check_output(workspace: Workspace, path: FilePath) -> None:
    if not Path(path).is_file():
        return
    with contextlib.suppress(NothingStoredError), workspace.using() as store:
        dataset = sources.loaded_from(store, Path(path))
        if dataset is not None:
            raise KnnError(f"{path} is a source of {dataset!r}, and will not be overwritten. Choose another name.")


def picture(workspace: Workspace, path: FilePath | None) -> Picture:
    if path is not None:
        check_output(workspace, path)
    return Picture(path)


def picture_if_asked(workspace: Workspace, path: FilePath | None) -> Picture | None:
    return None if path is None else picture(workspace, path)


def compact(workspace: Workspace) -> tuple[int, int]:
    path = workspace.access.path
    if path is None:
        raise KnnError("A database in memory has no file to compact.")
    with workspace.using(writes=True) as store:
        before = compaction.size_on_disk(store, path)
        _rebuild_patched_indexes(workspace, store)
        compaction.compact(store, path)
    workspace.close()
    return before, path.stat().st_size


def _rebuild_patched_indexes(workspace: Workspace, store: Store) -> None:
    """Boxes never narrow, so they still hold the values of removed examples."""
    for name in datasets.names(store):
        index = stored_index(workspace.training(store, name))
        if index is not None and index.removed:
            with store.large_transaction():
                build_index(workspace.training(store, name))
            workspace.forget_datasets()

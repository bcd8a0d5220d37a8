"""Keeps the outputs and pictures that commands write from replacing a dataset's source."""

import contextlib
from pathlib import Path

from knndb.api.workspace import Workspace
from knndb.common.errors import KnnError
from knndb.options.commands import FilePath
from knndb.pictures import Picture
from knndb.storage import sources
from knndb.storage.opening import NothingStoredError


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

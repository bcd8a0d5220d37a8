"""`backup`."""

import shutil
from pathlib import Path

from knndb.api import files
from knndb.api.workspace import Workspace
from knndb.common.errors import KnnError
from knndb.options.commands import Backup
from knndb.storage.files import copy_database, is_device_or_pipe, replacing


def backup(workspace: Workspace, call: Backup) -> int:
    target, own = Path(call.path).expanduser(), workspace.access.path
    with workspace.using() as store:
        _check_target(target, own, call.replace)
        files.check_output(workspace, target)
        store.need_views()
        with replacing(target) as draft, store.cursor() as cursor:
            copy_database(cursor, draft)
            if own is not None and not target.exists():
                shutil.copymode(own, draft)
    return target.stat().st_size


def _check_target(target: Path, own: Path | None, replace: bool) -> None:
    if own is not None and (target.resolve() == Path(f"{own}.wal") or (target.exists() and target.samefile(own))):
        raise KnnError(f"{target} is the database itself, or its log. Choose another name.")
    if is_device_or_pipe(target) or not target.resolve().parent.is_dir():
        raise KnnError(f"Cannot write {target}: a backup needs the name of a file, in a folder that exists.")
    if Path(f"{target.resolve()}.wal").exists():
        raise KnnError(f"{target}.wal holds changes that a program has made to {target}. Choose another name.")
    if target.exists() and not replace:
        raise KnnError(f"There is already a file {target}. Choose another name, or pass --replace.")

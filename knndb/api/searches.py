"""`classify`, `regress` and `neighbours`: the commands that make runs."""

from knndb.api import answering
from knndb.api.workspace import Workspace, check_name
from knndb.common.errors import UsageError
from knndb.options.commands import RunCall
from knndb.results.tables import Run


def run(workspace: Workspace, task: str, call: RunCall, shares: bool = False) -> Run:
    save = call.save and not call.no_save
    if call.run is not None:
        check_name("run", call.run)
        if not save:
            raise UsageError("--run names a stored run, so it does not go with --no-save.")
    with workspace.search(call, writes=save) as search:
        return answering.run(
            search, task, call.source, call.query, shares=shares, save=save, name=call.run, replace=call.replace
        )

"""`classify`, `regress` and `neighbours`: the commands that make runs."""

from knndb.api import answering
from knndb.api.workspace import Workspace, check_name
from knndb.common.errors import UsageError
from knndb.options.commands import RunCall
from knndb.prediction.tasks import Task
from knndb.results.tables import Run


def run(workspace: Workspace, task: Task, call: RunCall, shares: bool = False) -> Run:
    if call.run is not None:
        check_name("run", call.run)
        if not call.is_stored:
            raise UsageError("--run names a stored run, so it does not go with --no-save or --show-sql.")
    with workspace.searching(call, writes=call.is_stored) as search:
        model = search.fit(task)
        if call.show_sql:
            return answering.as_sql(search, model, call)
        return answering.run(search, model, call, shares)

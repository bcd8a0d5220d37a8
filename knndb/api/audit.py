"""`audit`."""

from knndb.api.searching import searching
from knndb.api.workspace import Workspace
from knndb.options.commands import Audit
from knndb.prediction.tasks import CLASSIFY
from knndb.reports.corrections import audited
from knndb.results.tables import Table
from knndb.validation.audit import duplicates, isolated, outvoted


def audit(workspace: Workspace, call: Audit) -> Table:
    with searching(workspace, call, needs_all="`audit`") as search:
        engine, training = search.engine, search.training
        notes: list[str] = []
        if call.check == "duplicates":
            suspects = duplicates(engine, training)
        elif call.check == "isolated":
            suspects = isolated(engine, training, search.settings, search.weights)
        else:
            search.check_task(CLASSIFY)
            suspects, notes = outvoted(engine, training, search.settings, search.weights)
        return audited(suspects, training, call.check, notes)

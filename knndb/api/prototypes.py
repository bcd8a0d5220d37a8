"""`prototypes`."""

from knndb.api.searching import searching
from knndb.api.workspace import Workspace, check_name, refuse_replacing
from knndb.common.errors import UsageError
from knndb.datasets import prototypes
from knndb.options.commands import MakePrototypes
from knndb.prediction.tasks import CLASSIFY
from knndb.reports.dataset import describe_prototypes
from knndb.results.named import PrototypesReport
from knndb.storage import datasets


def make(workspace: Workspace, call: MakePrototypes) -> PrototypesReport:
    check_name("dataset", call.new)
    if call.new == call.name:
        raise UsageError("The prototypes need a name of their own.")
    with searching(workspace, call, writes=True, needs_all="`prototypes`") as search:
        search.check_task(CLASSIFY)
        parent, store = search.training, search.training.store
        replaced = None
        if call.new in datasets.names(store):
            if not call.replace:
                raise refuse_replacing("dataset", call.new)
            replaced = workspace.training(store, call.new).dataset
        chosen = prototypes.choose(search.engine, parent, call.method, search.settings, search.weights)
        with store.transaction():
            made = prototypes.store_as(parent, call.new, chosen, replaced)
        return describe_prototypes(made, parent)

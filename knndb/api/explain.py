"""`explain`."""

import functools

from knndb.api import files
from knndb.api.workspace import Workspace, stored_name
from knndb.options.commands import Explain
from knndb.options.sources import as_list
from knndb.reports.explanation import describe
from knndb.results.named import ExplanationReport
from knndb.runs import explanation
from knndb.storage import runs


def explain(workspace: Workspace, call: Explain) -> ExplanationReport:
    picture = files.picture_if_asked(workspace, call.plot)
    name = stored_name(call.run)
    with workspace.using() as store:
        run = runs.find(store, name)
        training = workspace.training(store, run.dataset, run.version)
        found = explanation.explain(training, run, str(call.query))
    schema = found.schema
    asked_for = as_list(call.attribute or ())
    named = [name if name in found.terms else schema.attributes[schema.slots[name]].name for name in asked_for]
    if picture:
        picture.draw("explanation", found, call.neighbours)
    shown = call.neighbours, call.attributes, list(dict.fromkeys(named))
    return describe(found, *shown, page=functools.partial(_page, found, shown))


def _page(found: explanation.Explanation, shown: tuple[int, int | None, list[str]], whole: bool) -> str:
    from knndb.pages import case

    return case.page(found, *shown, whole)

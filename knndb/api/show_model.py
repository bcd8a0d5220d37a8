"""`models show`."""

from knndb.api import files
from knndb.api.searching import searching
from knndb.api.workspace import Workspace
from knndb.options.commands import Evaluate, ShowModel
from knndb.reports.model import describe
from knndb.results.named import ModelReport
from knndb.runs.importance import importances


def show(workspace: Workspace, call: ShowModel) -> ModelReport:
    picture = files.picture_if_asked(workspace, call.plot)
    # `evaluate` takes every option that a model can have.
    with searching(workspace, Evaluate(call.name, model=call.model), only_fits=True) as search:
        assert search.saved is not None
        model = search.fit(search.prediction(regress=False))
        report = describe(search.training.dataset.name, search.saved, model, importances(search.training, model))
        report.notes += search.notes
    if picture:
        picture.draw("model", report, model)
    return report

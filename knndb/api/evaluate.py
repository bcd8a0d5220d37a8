"""`evaluate`."""

from typing import Any

from knndb.api import answering, files
from knndb.api.searching import Search, searching
from knndb.api.workspace import Workspace
from knndb.common.errors import UsageError
from knndb.options.commands import Evaluate
from knndb.prediction.tasks import Prediction
from knndb.reports import answers
from knndb.reports.evaluation import describe
from knndb.results.named import ClassificationReport, RegressionReport
from knndb.validation import trials


def evaluate(workspace: Workspace, call: Evaluate) -> ClassificationReport | RegressionReport:
    if call.source is not None and (call.folds is not None or call.group is not None):
        raise UsageError("Score either on a file or by --folds and --group.")
    picture = files.picture_if_asked(workspace, call.plot)
    with searching(workspace, call) as search:
        trial = _trial(search, call)
        report = describe(trial, search.training)
    if picture:
        picture.draw("evaluation", report, trial)
    return report


def _trial(search: Search, call: Evaluate) -> trials.Trial:
    task = search.prediction(call.regress)
    if call.source is not None:
        return _trial_on_file(search, task, call.source)
    return trials.of_examples(
        search.engine, search.training, task, search.settings, search.weights, call.folds, call.group
    )


def _trial_on_file(search: Search, task: Prediction, source: Any) -> trials.Trial:
    training = search.training
    remarks = answers.Remarks(training, typed_in=False)
    scored = trials.OnFile(training, task)
    with answering.reading(search, source) as asked:
        labelled = filter(len, map(scored.labelled, answering.batches(search, asked)))
        for found in answering.answers(search, search.fit(task), None, labelled, asked.size):
            scored.add(found)
            remarks.add(found)
    return scored.trial(asked.notes + remarks.on_outliers())

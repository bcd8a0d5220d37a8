"""`evaluate`."""

import dataclasses
from typing import Any

from knndb.api import answering, files
from knndb.api.deciding import deciding
from knndb.api.running import check_new_run
from knndb.api.searching import Search, searching
from knndb.api.workspace import Workspace
from knndb.common.errors import KnnError, UsageError
from knndb.options.commands import Evaluate
from knndb.prediction.model import Answer, fit
from knndb.prediction.tasks import Prediction
from knndb.reports import answers
from knndb.reports.evaluation import describe
from knndb.results.named import ClassificationReport, RegressionReport
from knndb.runs.records import Origin
from knndb.runs.saving import RunWriter
from knndb.validation import calibrating, cross_calibration, held_out, trials
from knndb.validation.folds import Fold, Splitting
from knndb.validation.held_out import HeldOut


def evaluate(workspace: Workspace, call: Evaluate) -> ClassificationReport | RegressionReport:
    splitting = Splitting(call.folds, call.group, call.time)
    if call.source is not None and splitting != Splitting():
        raise UsageError("Score either on a file or by --folds, --group and --time.")
    picture = files.picture_if_asked(workspace, call.plot)
    needs_all = "`evaluate` without a file" if call.source is None else None
    with searching(workspace, call, call.run is not None, needs_all) as search:
        if call.run is not None:
            check_new_run(search, call.run, call.replace)
        task = search.prediction(call.regress)
        if call.source is None:
            trial = _on_examples(search, task, splitting, call.run)
        else:
            trial = _on_file(search, task, call.source, call.run)
        report = describe(trial, search.training, call.run)
    if call.run is not None:
        report.notes.append(f"Stored as run {call.run!r}. `runs show --wrong` lists its mistakes, to `explain`.")
    if picture:
        picture.draw("evaluation", report, trial, search.training)
    return report


def _on_file(search: Search, task: Prediction, source: Any, run: str | None) -> trials.Trial:
    training, model = search.training, search.fit(task)
    decided = deciding(search, model, wants_probabilities=True)
    remarks = answers.Remarks(training, typed_in=False)
    scored = trials.OnFile(training, task)
    with answering.reading(search, source) as asked, training.store.transaction():
        writer = None if run is None else RunWriter(training.store, training.dataset, run, decided.origin)
        labelled = filter(len, map(scored.labelled, answering.batches(search, asked)))
        for found in answering.answers(search, model, decided.policy, labelled, asked.size):
            scored.add(found)
            remarks.add(found)
            if writer is not None:
                writer.add(found)
        return scored.trial(decided.notes + asked.notes + remarks.on_outliers())


def _on_examples(search: Search, task: Prediction, splitting: Splitting, run: str | None) -> trials.Trial:
    training, engine, settings, weights = search.training, search.engine, search.settings, search.weights
    split = held_out.split(fit(task, training, settings, weights), splitting)
    origin = Origin(None if search.saved is None else search.saved.name, held_out=split.method)
    first_in_time: list[Fold] = []

    def on_each(fold: Fold, answer: Answer) -> None:
        if splitting.time is not None and not first_in_time:
            first_in_time.append(fold)
        if writer is not None:
            writer.add_fold(answer, training.examples.keys[fold.rows])

    with training.store.transaction():
        writer = None if run is None else RunWriter(training.store, training.dataset, run, origin)
        held = held_out.predict(engine, task, settings, weights, split.folds, on_each)
        held, notes = _decided(search, task, splitting, held, *first_in_time)
        if writer is not None:
            writer.add_votes(held.outcome)
    notes = split.notes + notes
    if training.keeps_parent_scales:
        notes.insert(0, trials.FLATTERED_PROTOTYPES)
    outcome = held.outcome
    return trials.Trial(
        task, held.settings, split.method, held.labels, held.targets, outcome.predictions, notes, outcome.scores
    )


def _decided(
    search: Search, task: Prediction, splitting: Splitting, held: HeldOut, first_in_time: Fold | None = None
) -> tuple[HeldOut, list[str]]:
    """As for a file, probabilities that no option asks for are left out where they cannot be had."""
    engine, settings = search.engine, search.settings
    if not (settings.needs_calibration or (task.has_classes and settings.calibrate is None)):
        return held, []
    try:
        before_all = None
        if first_in_time is not None:
            before_all = calibrating.on_sample(
                engine, held_out.refitted(engine, task, settings, search.weights, first_in_time)
            )
        by_fold = splitting.group is not None or splitting.time is not None
        outcome, notes = cross_calibration.decided(engine, task, search.training, held, before_all, by_fold)
    except KnnError:
        if settings.needs_calibration:
            raise
        return held, []
    return dataclasses.replace(held, outcome=outcome), notes

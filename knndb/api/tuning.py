"""`tune`, and the saving of what it chose."""

import dataclasses

from knndb.api import files
from knndb.api.searching import Search, searching
from knndb.api.workspace import Workspace, check_name, refuse_replacing
from knndb.common.arrays import floats
from knndb.common.errors import UsageError
from knndb.common.text import fold
from knndb.datasets import model_measures
from knndb.decisions import calibration
from knndb.decisions.costs import Costs
from knndb.decisions.evidence import Classes
from knndb.examples.stored import StoredTraining
from knndb.options.commands import Tune
from knndb.options.settings import Settings
from knndb.prediction.model import fit
from knndb.reports.tuning import describe
from knndb.results.named import TuningReport
from knndb.runs import outliers
from knndb.search.engine import Engine
from knndb.storage import models, weights
from knndb.validation import calibrating, rescaling, tuning
from knndb.validation.candidates import CandidateGrid
from knndb.validation.folds import Splitting
from knndb.validation.held_out import relearned
from knndb.validation.trials import FLATTERED_PROTOTYPES


def tune(workspace: Workspace, call: Tune) -> TuningReport:
    picture = files.picture_if_asked(workspace, call.plot)
    with searching(workspace, call, writes=call.save is not None) as search:
        grid = _grid(search, call)
        if call.save is not None:
            _check_free(search, call.save, call.replace)
        tuned = tuning.tune(_engine_for(search), grid, Splitting(call.folds, call.group, call.time))
        saved = None if call.save is None else _save(search, call.save, grid, tuned, call.group)
        sampling = _sampling_notes(search.training)
    report = describe(tuned, grid.score, saved, call.save)
    if search.training.keeps_parent_scales:
        report.notes.append(FLATTERED_PROTOTYPES)
    report.notes += sampling
    if picture:
        picture.draw("tuning", report)
    return report


def _engine_for(search: Search) -> Engine:
    """Each distance that is tried at once takes memory, and a cluster's driver is to need little."""
    if search.training.dataset.cluster is None:
        return search.engine
    return dataclasses.replace(search.engine, threads=1)


def _sampling_notes(training: StoredTraining) -> list[str]:
    sampled = training.sample().size
    if sampled >= training.labelled:
        return []
    cause = "A smaller --memory takes fewer" if training.dataset.cluster is None else "The rest are on the cluster"
    return [f"Tuned on {sampled:,} of {training.size:,} examples. {cause}."]


def _grid(search: Search, call: Tune) -> CandidateGrid:
    task = search.prediction(call.regress)
    score = call.score or ("cost" if search.settings.weighs_costs and task.has_classes else task.scores[0])
    if score not in task.scores:
        raise UsageError(f"--score {score} {'goes' if task.has_classes else 'does not go'} with --regress.")
    if call.equal_weights and search.settings.learns_distance:
        raise UsageError("--metric learned fits its weights, so it does not go with --equal-weights.")
    if search.settings.weighs_costs and task.has_classes:  # a mistake in them should not wait for the first search
        Costs.of(search.settings, search.training, Classes.of(search.training.classes))
    pinned = set(search.given)
    if call.equal_weights:
        pinned.add("weights")
    return CandidateGrid(search.training, task, score, search.settings, pinned, search.weights)


def _check_free(search: Search, name: str, replace: bool) -> None:
    """A model's learned weights are saved as a weight set of the same name."""
    check_name("model", name)
    store, dataset = search.training.store, search.training.dataset
    is_taken = any(model.name == name for model in models.read_all(store, dataset))
    if is_taken and not replace:
        raise refuse_replacing("model", name)
    if weights.exists(store, dataset, name) and "weights" not in search.given:
        if not replace:
            raise refuse_replacing("weight set", name)
        models.protect_weights(store, dataset, name, but_of=name)


def _save(search: Search, name: str, grid: CandidateGrid, tuned: tuning.Tuned, group: str | None) -> Settings:
    best = tuned.candidates[0]
    store, dataset, settings = search.training.store, search.training.dataset, best.settings.but(search=Settings.search)
    weight_set, learned = best.weights, None
    if settings.weights is None and best.weights.recipe is not None:
        values = relearned(search.engine, search.training.sample(), best.weights).values
        names = [each.name for each in dataset.schema.attributes if fold(each.name) in values]
        learned = weights.WeightSet(learned={each: values[fold(each)] for each in names}, recipe=best.weights.recipe)
        weight_set, settings = learned, settings.but(weights=name)
    slot = None if group is None else dataset.schema.slots[group]
    fitted = fit(grid.task, search.training, settings, weight_set, group=slot)
    held = rescaling.in_units_of(search.engine, fitted, tuned.held_out)
    calibrated = None
    if calibrating.is_possible(grid.task, search.training):
        calibrated = calibrating.Record(search.engine, grid.task, search.training, held).calibration()
    model = models.SavedModel(
        name=name,
        task=grid.task.name,
        settings=settings.chosen(),
        label=dataset.schema.conventions.label,
        attributes=[attribute.name for attribute in dataset.schema.attributes],
        scored_by=grid.score,
        score=tuned.score,
        baseline=tuned.baseline,
        fence=outliers.fence_for(floats(held.outcome.predictions["nearest"])),
        calibration=None if calibrated is None else calibration.as_json(calibrated),
    )
    with store.transaction():
        models.drop(store, dataset, name)
        if learned is not None:
            weights.write(store, dataset, name, learned)
        models.write(store, dataset, model)
        model_measures.write(search.training, name, fitted.measure, fitted.adjustment)
    return settings

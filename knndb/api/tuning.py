"""`tune`, and the saving of what it chose."""

import json

from knndb.api.workspace import Search, check_name, refuse_replacing
from knndb.errors import UsageError
from knndb.methods import tuning
from knndb.methods.scoring import LOWER_IS_BETTER
from knndb.methods.validation import refitted
from knndb.reports.tuning import describe
from knndb.results import Report
from knndb.settings import SCORES, Settings, check_choice
from knndb.storage import weights
from knndb.text import fold

_NOT_TUNED = ("radius", "prototypes", "engine")


def tune(
    search: Search,
    regress: bool,
    score: str | None,
    folds: int | None,
    group: str | None,
    equal_weights: bool,
    save: str | None,
    replace: bool,
) -> Report:
    score = score or ("rmse" if regress else "accuracy")
    check_choice("score", score, SCORES)
    if regress != (score in LOWER_IS_BETTER):
        raise UsageError(f"--score {score} {'does not go' if regress else 'goes'} with --regress.")
    if unsuited := [option for option in (*_NOT_TUNED, "memberships") if option in search.settings.chosen()]:
        raise UsageError(f"tune does not take --{unsuited[0]}. Score that with `evaluate`.")
    if save is not None:
        _check_free(search, save, replace)
    pinned = search.given | ({"weights"} if equal_weights else set())
    space = tuning.Space(
        search.training, "regress" if regress else "classify", score, search.settings, pinned, search.weights
    )
    tuned = tuning.tune(search.engine, space, folds, group)
    saved = None if save is None else _save(search, save, space, tuned.candidates[0])
    return describe(tuned, score, saved, save)


def _check_free(search: Search, name: str, replace: bool) -> None:
    """A model's learned weights are saved as a weight set of the same name."""
    check_name("model", name)
    store, dataset = search.training.store, search.training.dataset
    if store.select("models", dataset=dataset.key, name=name) and not replace:
        raise refuse_replacing("model", name)
    if weights.exists(store, dataset, name) and "weights" not in search.given and not replace:
        raise refuse_replacing("weight set", name)


def _save(search: Search, name: str, space: tuning.Space, best: tuning.Candidate) -> Settings:
    store, dataset, settings = search.training.store, search.training.dataset, best.settings
    learned = None
    if settings.weights is None and best.weights.recipe is not None:
        values = refitted(search.engine, search.training, best.weights)
        names = [each.name for each in dataset.schema.attributes if fold(each.name) in values]
        learned = weights.WeightSet(
            learned={each: values[fold(each)] for each in names}, recipe=best.weights.recipe
        )
        settings = settings.but(weights=name)
    with store.transaction():
        if learned is not None:
            weights.write(store, dataset, name, learned)
        store.delete("models", dataset=dataset.key, name=name)
        described = {"task": space.task, "scored_by": space.score, "score": float(best.score)}
        store.insert("models", dataset=dataset.key, name=name, settings=json.dumps(settings.chosen()), **described)
    return settings

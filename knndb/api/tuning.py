"""`tune`, and the saving of what it chose."""

from knndb.api.workspace import Search, check_name, refuse_replacing
from knndb.common.errors import UsageError
from knndb.common.text import fold
from knndb.options.settings import SCORES, Settings, check_choice
from knndb.reports.tuning import describe
from knndb.results.tables import Report
from knndb.storage import models, weights
from knndb.validation import tuning
from knndb.validation.held_out import refitted
from knndb.validation.scoring import LOWER_IS_BETTER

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
    regress = search.task("regress" if regress else None) == "regress"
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
    saved = None if save is None else _save(search, save, space, tuned)
    return describe(tuned, score, saved, save)


def _check_free(search: Search, name: str, replace: bool) -> None:
    """A model's learned weights are saved as a weight set of the same name."""
    check_name("model", name)
    store, dataset = search.training.store, search.training.dataset
    if store.select("models", dataset=dataset.key, name=name) and not replace:
        raise refuse_replacing("model", name)
    if weights.exists(store, dataset, name) and "weights" not in search.given:
        if not replace:
            raise refuse_replacing("weight set", name)
        models.protect_weights(store, dataset, name, but_of=name)


def _save(search: Search, name: str, space: tuning.Space, tuned: tuning.Tuned) -> Settings:
    best = tuned.candidates[0]
    store, dataset, settings = search.training.store, search.training.dataset, best.settings
    learned = None
    if settings.weights is None and best.weights.recipe is not None:
        values = refitted(search.engine, search.training, best.weights)
        names = [each.name for each in dataset.schema.attributes if fold(each.name) in values]
        learned = weights.WeightSet(learned={each: values[fold(each)] for each in names}, recipe=best.weights.recipe)
        settings = settings.but(weights=name)
    model = models.Model(
        name=name,
        task=space.task,
        settings=settings.chosen(),
        label=dataset.schema.conventions.label,
        attributes=[attribute.name for attribute in dataset.schema.attributes],
        scored_by=space.score,
        score=float(best.score),
        baseline=tuned.baseline,
        fence=tuned.fence,
    )
    with store.transaction():
        models.drop(store, dataset, name)
        if learned is not None:
            weights.write(store, dataset, name, learned)
        models.write(store, dataset, model)
    return settings

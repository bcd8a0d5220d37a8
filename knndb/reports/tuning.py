"""What `tune` found."""

import dataclasses
from typing import Any

from knndb.common.display import cell, count
from knndb.common.errors import listing
from knndb.options.settings import Settings
from knndb.reports import as_options
from knndb.results.tables import Report, Table, table_of
from knndb.validation.scoring import LOWER_IS_BETTER
from knndb.validation.tuning import KS, Candidate, Tuned

_RANKS_SHOWN = 10


def describe(tuned: Tuned, score: str, saved: Settings | None, model: str | None) -> Report:
    best = tuned.candidates[0]
    same_but_k = [each for each in tuned.candidates if _family(each) == _family(best)]
    curve = [
        {"k": each.settings.k, "error": each.score if score in LOWER_IS_BETTER else 1 - each.score}
        for each in sorted(same_but_k, key=lambda each: each.settings.k or 0)
    ]
    leaders: dict[object, Candidate] = {}
    for each in tuned.candidates:
        leaders.setdefault(_family(each), each)
    rows = [{"rank": rank, score: each.score} | _columns(each) for rank, each in enumerate(leaders.values(), start=1)]
    ranking, errors = table_of(rows, list(rows[0])), Table(table_of(curve, ("k", "error")))
    varied = [
        name
        for name in rows[0]
        if name in (score, "k", "vote") or (name != "rank" and len({row[name] for row in rows[:_RANKS_SHOWN]}) > 1)
    ]
    settings = (saved or best.settings).chosen()
    sections: list[str | Table] = [
        f"Best: {as_options(settings)}"
        + f", with weights learned by {_weights(best)}" * (saved is None and bool(best.weights.recipe)),
        f"It scored {cell(best.score)} ({score}) on {count(tuned.queries, 'example')} in {count(tuned.folds, 'fold')}; "
        f"always giving one answer scores {cell(tuned.baseline)}. "
        f"As the best of {len(tuned.candidates):,} settings, it may do a little worse on new cases.",
        f"Error ({error_name(score)}) for each k, with the other settings as in the best:",
        errors,
        "The leading settings, each at its best k:",
        Table(ranking.select(varied)[:_RANKS_SHOWN]),
        f"Saved. Use it with --model {model}." if model else "Add --save MODEL to keep these settings.",
    ]
    is_at_edge = best.settings.k == KS[-1] and len(curve) > 1
    notes = [f"k = {KS[-1]} is the largest that was tried; `evaluate -k` scores a larger one."] * is_at_edge
    if tuned.never_predicted:
        notes.append(_never_predicted(tuned.never_predicted, score))
    facts = {"settings": settings, "weights": _weights(best), "scored_by": score, "score": best.score, "model": model}
    return Report(
        ranking, facts | {"baseline": tuned.baseline, "errors": errors, "ranking": Table(ranking)}, sections, notes
    )


def _never_predicted(classes: list[str], score: str) -> str:
    remedy = "tune with --score balanced-accuracy" if score == "accuracy" else "add examples, or pin --balance"
    return f"These settings never predicted {listing(classes, 3)}. If that matters, {remedy}."


def error_name(score: str) -> str:
    return score if score in LOWER_IS_BETTER else f"1 - {score}"


def _family(candidate: Candidate) -> tuple[Settings, object]:
    return dataclasses.replace(candidate.settings, k=None), candidate.weights.recipe


def _weights(candidate: Candidate) -> str:
    recipe = candidate.weights.recipe
    if candidate.settings.weights or recipe is None:
        return candidate.settings.weights or "equal"
    return recipe.method + ("" if recipe.power == 1 else f"^{recipe.power:g}")


def _columns(candidate: Candidate) -> dict[str, Any]:
    options = {
        option: getattr(candidate.settings, option) for option in ("k", "vote", "metric", "scale", "vdm", "balance")
    }
    return options | {"weights": _weights(candidate)}

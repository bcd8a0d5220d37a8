"""What `tune` found."""

import pyarrow as pa

from knndb.common.display import cell, count
from knndb.common.errors import listing
from knndb.options.settings import Settings
from knndb.prediction.scoring import LOWER_IS_BETTER
from knndb.prediction.tasks import REGRESS
from knndb.reports import as_options
from knndb.results.named import TuningReport
from knndb.results.tables import Section, Table, table_of
from knndb.validation.candidates import ks_for
from knndb.validation.choosing import Candidate
from knndb.validation.tuning import Tuned

_RANKS_SHOWN = 10
_TUNED = ("k", "vote", "metric", "scale", "vdm", "balance", "adjust")


def describe(tuned: Tuned, score: str, saved: Settings | None, model: str | None) -> TuningReport:
    best = tuned.candidates[0]
    settings = (saved or best.settings).chosen()
    errors, ranking = _errors_by_k(tuned, score), _ranking(tuned, score)
    headline = f"Best: {as_options(settings)}"
    if saved is None and best.weights.recipe:
        headline += f", with weights learned by {_weights(best)}"
    sections: list[Section] = [
        headline,
        f"On {count(tuned.queries, 'held-out example')} in {count(tuned.folds, 'fold')}, it scored {cell(tuned.score)} "
        f"({score}); always giving one answer scores {cell(tuned.baseline)}.",
        *_on_luck(tuned),
        f"Error ({error_name(score)}) for each k, with the other settings as in the best:",
        errors,
        "The chosen settings, and any others at their best k:",
        _leaders(ranking, score),
        f"Saved. Use it with --model {model}." if model else "Add --save MODEL to keep these settings.",
    ]
    notes = list(tuned.notes)
    if best.settings.k == ks_for(score)[-1] and len(errors) > 1 and best.settings.vote != "exponential":
        notes.append(f"k = {best.settings.k} is the largest that was tried; `evaluate -k` scores a larger one.")
    if tuned.unanswered and score in REGRESS.scores:
        notes.append(f"The score leaves out {count(tuned.unanswered, 'held-out example')} without neighbours.")
    if tuned.never_predicted:
        notes.append(_never_predicted(tuned.never_predicted, score))
    return TuningReport(
        main=ranking,
        sections=sections,
        notes=notes,
        settings=settings,
        weights=_weights(best),
        scored_by=score,
        score=tuned.score,
        model=model,
        baseline=tuned.baseline,
        errors=errors,
        ranking=Table(ranking),
    )


def _on_luck(tuned: Tuned) -> list[str]:
    chosen = tuned.candidates[0]
    remarks = []
    if cell(tuned.score) != cell(chosen.score):
        remarks.append(
            f"That score is of choosing among {len(tuned.candidates):,} settings without the examples being scored. "
            "Those below helped to choose."
        )
    if tuned.screened_out:
        remarks.append(f"On the first of those examples, {count(tuned.screened_out, 'classic distance')} fell behind.")
    if tuned.is_outscored:
        remarks.append("Another k or setting scored better, but by no more than luck would explain.")
    return remarks


def _errors_by_k(tuned: Tuned, score: str) -> Table:
    family = _family(tuned.candidates[0])
    same_but_k = [each for each in tuned.candidates if _family(each) == family]
    same_but_k.sort(key=lambda each: each.settings.k or 0)
    errors = [each.score if score in LOWER_IS_BETTER else 1 - each.score for each in same_but_k]
    return Table(pa.table({"k": [each.settings.k for each in same_but_k], "error": errors}))


def _ranking(tuned: Tuned, score: str) -> pa.Table:
    """The best of each family, best first."""
    leaders: dict[object, Candidate] = {}
    for each in tuned.candidates:
        leaders.setdefault(_family(each), each)
    rows = []
    for rank, leader in enumerate(leaders.values(), start=1):
        options = {option: getattr(leader.settings, option) for option in _TUNED}
        rows.append({"rank": rank, score: leader.score, **options, "weights": _weights(leader)})
    return table_of(rows, list(rows[0]))


def _leaders(ranking: pa.Table, score: str) -> Table:
    """The first few, without the options that they all share."""
    first = ranking[:_RANKS_SHOWN].drop_columns("rank")
    shown = [name for name in first.column_names if name in (score, "k", "vote") or len(first[name].unique()) > 1]
    return Table(first.select(shown))


def _never_predicted(classes: list[str], score: str) -> str:
    remedy = "say what missing it costs, with --cost" if score == "accuracy" else "add examples"
    return f"These settings never predicted {listing(classes, 3)}. If that matters, {remedy}."


def error_name(score: str) -> str:
    return score if score in LOWER_IS_BETTER else f"1 - {score}"


def _family(candidate: Candidate) -> tuple[Settings, object]:
    """What the candidates that differ only in k have in common."""
    return candidate.settings.but(k=None), candidate.weights.recipe


def _weights(candidate: Candidate) -> str:
    recipe = candidate.weights.recipe
    if candidate.settings.weights:
        return candidate.settings.weights
    if candidate.settings.learns_distance:
        return "learned"
    if recipe is None:
        return "equal"
    return recipe.method if recipe.power == 1 else f"{recipe.method}^{recipe.power:g}"

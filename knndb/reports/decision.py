"""How a query's vote became its decision."""

from knndb.common.display import cell, percent
from knndb.common.errors import listing
from knndb.options.settings import Settings
from knndb.results.tables import Section, Table, table_of
from knndb.runs.explanation import Explanation

_CLASSES_SHOWN = 10


def votes_table(found: Explanation) -> Table:
    first = found.votes[0] if found.votes else {}
    decided = [name for name in ("probability", "expected_cost", "threshold") if first.get(name) is not None]
    if not Settings(**found.run.settings).weighs_costs and "expected_cost" in decided:
        decided.remove("expected_cost")
    return Table(table_of(found.votes, ("label", "score", "share", *decided)))


def of_votes(found: Explanation) -> list[Section]:
    """Of many classes, those that nobody voted for are left out."""
    if not found.votes:
        return []
    shown = max(_CLASSES_SHOWN, 1 + max((at for at, row in enumerate(found.votes) if row["score"]), default=0))
    return ["Votes:", votes_table(found)[:shown]]


def sentences(found: Explanation) -> list[str]:
    outcome, settings = found.outcome, Settings(**found.run.settings)
    said = []
    if outcome["probability"] is not None:
        said.append(
            f"Going by held-out examples, the chance of {outcome['prediction']} is {percent(outcome['probability'])}."
        )
    if settings.weighs_costs and outcome["expected_cost"] is not None:
        said.append(_on_costs(found))
    if outcome["referred"] is not None:
        said.append(_on_referral(found, cell(settings.refer)))
    if outcome["labels"] is not None:
        said.append(_on_labels(found, f"{settings.coverage or 0:.4g}"))
    if outcome["low"] is not None:
        often = f"{100 * (settings.coverage or 0):.4g}%"
        ends = f"{cell(outcome['low'])} to {cell(outcome['high'])}"
        said.append(f"Its range is {ends}. Such ranges hold the truth {often} of the time.")
    return said


def _on_costs(found: Explanation) -> str:
    chosen, *others = found.votes
    sentence = f"That answer has the least expected cost, {cell(chosen['expected_cost'])}"
    if not others:
        return f"{sentence}."
    runner_up = min(others, key=lambda row: row["expected_cost"])
    return f"{sentence}; {runner_up['label']} would cost {cell(runner_up['expected_cost'])}."


def _on_referral(found: Explanation, review: str) -> str:
    if found.outcome["outlier"]:
        return "It is referred to a person, as every outlier is."
    if found.outcome["referred"]:
        return f"It is referred to a person, whose review costs less: {review}."
    return f"It is not referred, since a review would cost {review}."


def _on_labels(found: Explanation, coverage: str) -> str:
    labels = [row["label"] for row in found.votes if row["in_labels"]]
    if not labels:
        return f"At a coverage of {coverage}, no class reaches its threshold: the case is typical of none."
    return f"At a coverage of {coverage}, it may be {listing(labels)}: each such class reaches its threshold."

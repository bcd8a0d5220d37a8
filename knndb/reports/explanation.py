"""One query beside its neighbours."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from knndb.common.display import cell, count
from knndb.reports import as_options
from knndb.reports.rival import describe_rival, shortened
from knndb.results.tables import Report, Table, table_of
from knndb.runs.explanation import Explanation, Row

_CONTRIBUTION = (
    "example",
    "attribute",
    "query_value",
    "example_value",
    "local_distance",
    "weight",
    "share",
    "contribution",
)
_MOST_LISTED = 5
_SHOWN_IN_FULL, _SHOWN_OF_MANY = 20, 10


def describe(found: Explanation, most_neighbours: int, most_attributes: int | None) -> Report:
    parts = {(row["example"], row["attribute"]): row for row in found.contributions}
    compared = [attribute.name for attribute in found.schema.attributes if attribute.compared]
    most_attributes = most_attributes or (_SHOWN_IN_FULL if len(compared) <= _SHOWN_IN_FULL else _SHOWN_OF_MANY)
    rows = [parts[each["example"], name] for each in found.neighbours for name in compared]
    contributions = table_of(rows, _CONTRIBUTION)
    settings = found.settings
    votes = Table(table_of(found.votes, ("label", "score", "share")))
    sections: list[str | Table] = [_headline(found), f"Searched with {as_options(settings)}."]
    if found.outcome["outlier"] and found.neighbours:
        sections.append(f"It is an outlier: {found.outcome['reason']}.")
    sections += [_warning(row) for row in found.warnings[:_MOST_LISTED]]
    sections += [f"… and {len(found.warnings) - _MOST_LISTED:,} more such values."] * (
        len(found.warnings) > _MOST_LISTED
    )
    if found.neighbours:
        sections += _side_by_side(found, parts, found.shown(most_neighbours), most_attributes)
    if found.votes:
        sections += ["Votes:", votes]
    rival = None
    if found.rival is not None:
        rival, separating = describe_rival(found, found.rival, parts)
        sections += separating
    facts: dict[str, Any] = {"run": found.run.name, "query": found.query} | found.outcome
    neighbours = [each | {"values": found.values[each["example"]]} for each in found.neighbours]
    facts |= {"settings": settings, "values": found.query_values, "warnings": found.warnings, "neighbours": neighbours}
    return Report(
        contributions, facts | {"contributions": Table(contributions), "votes": votes, "rival": rival}, sections
    )


def _headline(found: Explanation) -> str:
    outcome, subject = found.outcome, f"Query {found.query} of run {found.run.name!r}"
    neighbours = count(len(found.neighbours), "neighbour")
    actual = "" if outcome["actual"] is None else f" Its actual label is {outcome['actual']}."
    if outcome["prediction"] is None:
        return f"{subject} has {neighbours}{'' if found.neighbours else ', and no prediction'}.{actual}"
    if not found.neighbours:
        return f"{subject} has no neighbours, so it gets the largest class, {outcome['prediction']}.{actual}"
    grounds = "from" if outcome["confidence"] is None else f"by {outcome['confidence']:.0%} of the vote of"
    return f"{subject}: {cell(outcome['prediction'])}, {grounds} {neighbours}.{actual}"


def _warning(row: Row) -> str:
    value = "" if row["value"] is None else f" = {row['value']}"
    return f"Note: {row['attribute']}{value} is {row['problem']}."


def _side_by_side(
    found: Explanation, parts: dict[tuple[str, str], Row], shown: list[Row], most: int
) -> list[str | Table]:
    importance: dict[str, float] = defaultdict(float)
    for (_, attribute), part in parts.items():
        importance[attribute] += part["share"]
    chosen = sorted(importance, key=lambda name: (-importance[name], name))[:most]
    names = (
        [each.name for each in found.schema.attributes if each.name in chosen]
        if len(chosen) == len(importance)
        else chosen
    )
    kept = [each.name for each in found.schema.attributes if not each.compared][:most]

    def column(neighbour: Row) -> list[str]:
        values = found.values[neighbour["example"]]
        texts = [shortened(values[name]) for name in names]
        shares = [_percent(parts[neighbour["example"], name]) for name in names]
        cells = [f"{text:<{max(map(len, texts))}} {share:>3}" for text, share in zip(texts, shares, strict=True)]
        return [*(cell(neighbour[field]) for field in fields), "", *cells, *(shortened(values[name]) for name in kept)]

    fields = ["label", "distance"] + ["vote"] * (found.run.task != "neighbours")
    side = [*fields, "", *names, *(f"{name} (kept)" for name in kept)]
    query = [
        cell(found.outcome["actual"]),
        *[""] * len(fields),
        *(shortened(found.query_values[name]) for name in names + kept),
    ]
    table = pa.table([side, query, *map(column, shown)], names=["", "query", *(each["example"] for each in shown)])
    what = (
        "each attribute's share"
        if len(names) == len(importance)
        else f"the {len(names)} attributes of {len(importance):,} with the most share"
    )
    return [f"The query beside {_which(found, shown)}, with {what} of the distance:", Table(table, repeated=2)]


def _which(found: Explanation, shown: list[Row]) -> str:
    if shown == found.neighbours:
        return "its neighbours"
    if shown == found.neighbours[: len(shown)]:
        return f"its nearest {len(shown)} neighbours"
    return f"{len(shown)} of its neighbours, the nearest that won the vote among them"


def _percent(part: Row) -> str:
    if part["local_distance"] is None or not part["share"]:
        return ""
    return "<1%" if part["share"] < 0.005 else f"{part['share']:.0%}"

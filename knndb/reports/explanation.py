"""One query beside its neighbours."""

from collections import defaultdict

import pyarrow as pa

from knndb.common.display import cell, count
from knndb.prediction.tasks import TASKS
from knndb.reports import as_options
from knndb.reports.rival import Parts, describe_rival, shortened
from knndb.results.named import ExplanationReport
from knndb.results.tables import Section, Table, table_of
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


def describe(found: Explanation, most_neighbours: int, most_attributes: int | None) -> ExplanationReport:
    parts = {(row["example"], row["attribute"]): row for row in found.contributions}
    compared = [attribute.name for attribute in found.schema.attributes if attribute.compared]
    if most_attributes is None:
        most_attributes = _SHOWN_IN_FULL if len(compared) <= _SHOWN_IN_FULL else _SHOWN_OF_MANY
    rows = [parts[each["example"], name] for each in found.neighbours for name in compared]
    contributions = table_of(rows, _CONTRIBUTION)
    votes = Table(table_of(found.votes, ("label", "score", "share")))

    sections: list[Section] = [_headline(found), f"Searched with {as_options(found.run.settings)}.", *_warnings(found)]
    if found.neighbours:
        sections += _side_by_side(found, parts, found.shown(most_neighbours), most_attributes)
    if found.votes:
        sections += ["Votes:", votes]
    rival = None
    if found.rival is not None:
        rival, separating = describe_rival(found, found.rival, parts)
        sections += separating
    return ExplanationReport(
        main=contributions,
        sections=sections,
        run=found.run.name,
        query=found.query,
        settings=found.run.settings,
        values=found.query_values,
        warnings=found.warnings,
        neighbours=[dict(each, values=found.values[each["example"]]) for each in found.neighbours],
        contributions=Table(contributions),
        votes=votes,
        rival=rival,
        **found.outcome,
    )


def _headline(found: Explanation) -> str:
    headline = f"Query {found.query} of run {found.run.name!r}{_verdict(found)}."
    if found.outcome["actual"] is not None:
        headline += f" Its actual label is {found.outcome['actual']}."
    return headline


def _verdict(found: Explanation) -> str:
    prediction, confidence = found.outcome["prediction"], found.outcome["confidence"]
    neighbours = count(len(found.neighbours), "neighbour")
    if prediction is None:
        return f" has {neighbours}" if found.neighbours else f" has {neighbours}, and no prediction"
    if not found.neighbours:
        return f" has no neighbours, so it gets the largest class, {prediction}"
    if confidence is None:
        return f": {cell(prediction)}, from {neighbours}"
    return f": {cell(prediction)}, by {confidence:.0%} of the vote of {neighbours}"


def _warnings(found: Explanation) -> list[str]:
    warnings = []
    if found.outcome["outlier"] and found.neighbours:
        warnings.append(f"It is an outlier: {found.outcome['reason']}.")
    for row in found.warnings[:_MOST_LISTED]:
        value = "" if row["value"] is None else f" = {row['value']}"
        warnings.append(f"Note: {row['attribute']}{value} is {row['problem']}.")
    if len(found.warnings) > _MOST_LISTED:
        warnings.append(f"… and {len(found.warnings) - _MOST_LISTED:,} more such values.")
    return warnings


def _side_by_side(found: Explanation, parts: Parts, shown: list[Row], most: int) -> list[Section]:
    """A column for the query and for each neighbour: its own figures, a blank row, and then its values."""
    compared = [each.name for each in found.schema.attributes if each.compared]
    kept = [each.name for each in found.schema.attributes if not each.compared][:most]
    what = "each attribute's share"
    if len(compared) > most:
        what = f"the {most} attributes of {len(compared):,} with the most share"
        compared = _largest_share_first(parts)[:most]
    figures = ["label", "distance", "vote"] if TASKS[found.run.task].predicts else ["label", "distance"]

    row_names = [*figures, "", *compared, *(f"{name} (kept)" for name in kept)]
    query = [cell(found.outcome["actual"])] + [""] * len(figures)
    query += [shortened(found.query_values[name]) for name in compared + kept]
    columns = [row_names, query]
    for neighbour in shown:
        values = found.values[neighbour["example"]]
        column = [cell(neighbour[figure]) for figure in figures] + [""]
        column += _values_with_shares(values, [parts[neighbour["example"], name] for name in compared])
        column += [shortened(values[name]) for name in kept]
        columns.append(column)
    table = pa.table(columns, names=["", "query", *(each["example"] for each in shown)])
    return [f"The query beside {_which(found, shown)}, with {what} of the distance:", Table(table, repeated=2)]


def _largest_share_first(parts: Parts) -> list[str]:
    shares: dict[str, float] = defaultdict(float)
    for (_, attribute), part in parts.items():
        shares[attribute] += part["share"]
    return sorted(shares, key=lambda name: (-shares[name], name))


def _values_with_shares(values: dict[str, str | None], parts: list[Row]) -> list[str]:
    texts = [shortened(values[part["attribute"]]) for part in parts]
    width = max(map(len, texts))
    return [f"{text:<{width}} {_percent(part):>3}" for text, part in zip(texts, parts, strict=True)]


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

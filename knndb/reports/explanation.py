"""One query beside its neighbours."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import pyarrow as pa

from knndb.common.display import cell, count
from knndb.options.local_distances import SCORE
from knndb.options.settings import Settings
from knndb.prediction.tasks import TASKS
from knndb.reports import as_options, breakdowns, decision, in_common
from knndb.reports.rival import Parts, describe_rival, shortened, shown_value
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
_OF_SOME_TYPES = {"text": "in_common", "tags": "in_common", "location": "km"}
_SCORE_PART = ("example", "attribute", "query_points", "example_points", "contribution")
_MOST_LISTED = 5
_SHOWN_IN_FULL, _SHOWN_OF_MANY = 20, 10


def describe(
    found: Explanation,
    most_neighbours: int,
    most_attributes: int | None,
    named: Sequence[str],
    page: Callable[[bool], str],
) -> ExplanationReport:
    """`named` are the attributes to show, if the user chose them. `page` makes the same as HTML."""
    parts = found.parts
    rows = [parts[each["example"], name] for each in found.neighbours for name in found.terms]
    types = {found.schema.attributes[slot].type for slot in found.schema.compared}
    more_columns = dict.fromkeys(column for type_, column in _OF_SOME_TYPES.items() if type_ in types)
    contributions = table_of(rows, (*_CONTRIBUTION, *more_columns))

    sections: list[Section] = [_headline(found), *decision.sentences(found), _how(found), *_warnings(found)]
    if found.neighbours:
        shown, most = found.shown(most_neighbours), most_attributes or usual_count(found)
        sections += _side_by_side(found, parts, shown, most, named)
        sections += _the_rest(found, shown)
        sections += in_common.of_items(found, parts, shown, named)
        sections += breakdowns.of_score(found, shown, most, named)
        sections += breakdowns.of_adjustments(found, shown, most, named)
    sections += decision.of_votes(found)
    rival = None
    if found.rival is not None:
        rival, separating = describe_rival(found, found.rival, parts)
        sections += separating
    return ExplanationReport(
        main=contributions,
        sections=sections,
        page=page,
        run=found.run.name,
        query=found.query,
        settings=found.run.settings,
        values=found.query_values,
        warnings=found.warnings,
        neighbours=[dict(each, values=found.values[each["example"]]) for each in found.neighbours],
        contributions=Table(contributions),
        score_parts=Table(table_of(found.score_parts, _SCORE_PART)),
        adjustments=Table(table_of(found.adjustments, ("example", "attribute", "amount"))),
        votes=decision.votes_table(found),
        rival=rival,
        **found.outcome,
    )


def _headline(found: Explanation) -> str:
    headline = f"Query {found.query} of run {found.run.name!r}{_verdict(found)}."
    if found.outcome["actual"] is not None:
        headline += f" Its actual label is {found.outcome['actual']}."
    return headline


def _how(found: Explanation) -> str:
    model = f"the model {found.run.model!r}: " if found.run.model else ""
    return f"Searched with {model}{as_options(found.run.settings)}."


def _verdict(found: Explanation) -> str:
    prediction, confidence = found.outcome["prediction"], found.outcome["confidence"]
    neighbours = count(len(found.neighbours), "neighbour")
    if prediction is None:
        return f" has {neighbours}" if found.neighbours else f" has {neighbours}, and no prediction"
    if not found.neighbours:
        which = "the cheapest answer" if Settings(**found.run.settings).weighs_costs else "the largest class"
        return f" has no neighbours, so it gets {which}, {prediction}"
    if confidence is None:
        return f": {cell(prediction)}, from {neighbours}"
    by = "with" if Settings(**found.run.settings).weighs_costs else "by"
    return f": {cell(prediction)}, {by} {confidence:.0%} of the vote of {neighbours}"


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


def usual_count(found: Explanation) -> int:
    """A learned distance has more to show of each attribute, and tells which ones matter."""
    is_short = len(found.terms) <= _SHOWN_IN_FULL and not (found.score_parts or found.adjustments)
    return _SHOWN_IN_FULL if is_short else _SHOWN_OF_MANY


def _side_by_side(found: Explanation, parts: Parts, shown: list[Row], most: int, named: Sequence[str]) -> list[Section]:
    """A column for the query and for each neighbour: its own figures, a blank row, and then its values."""
    terms, what = terms_to_show(found, parts, most, named)
    kept = [each.name for each in found.schema.attributes if not (each.compared or each.part_of)]
    kept = [name for name in kept if name in named] if named else kept[:most]
    figures = ["label", "distance", "vote"] if TASKS[found.run.task].predicts else ["label", "distance"]

    row_names = [*figures, "", *terms, *(f"{name} (kept)" for name in kept)]
    query = [cell(found.outcome["actual"])] + [""] * len(figures)
    query += [shown_value(name, parts[shown[0]["example"], name]["query_value"]) for name in terms]
    query += [shortened(found.query_values[name]) for name in kept]
    columns = [row_names, query]
    for neighbour in shown:
        column = [cell(neighbour[figure]) for figure in figures] + [""]
        column += _values_with_shares([parts[neighbour["example"], name] for name in terms])
        column += [shortened(found.values[neighbour["example"]][name]) for name in kept]
        columns.append(column)
    table = pa.table(columns, names=["", "query", *(each["example"] for each in shown)])
    return [f"The query beside {_which(found, shown)}, with {what} of the distance:", Table(table, repeated=2)]


def terms_to_show(found: Explanation, parts: Parts, most: int, named: Sequence[str]) -> tuple[list[str], str]:
    """Their names, and the words for their shares."""
    compared = [name for name in found.terms if name != SCORE]
    score = found.terms[len(compared) :]
    if named:
        return [name for name in named if name in compared] + score, "these attributes' shares"
    if len(compared) <= most:
        return compared + score, "each attribute's share"
    if score:
        # Neighbours agree in what weighs most, so it has little share in their distances.
        heaviest = _largest_first(parts, compared, "weight")[:most]
        return heaviest + score, f"the heaviest {most} of {len(compared):,} attributes and their shares"
    largest = _largest_first(parts, compared, "share")[:most]
    return largest, f"the {most} attributes of {len(compared):,} with the most share"


def _largest_first(parts: Parts, names: list[str], figure: str) -> list[str]:
    totals: dict[str, float] = defaultdict(float)
    for (_, attribute), part in parts.items():
        totals[attribute] += part[figure]
    return sorted(names, key=lambda name: (-totals[name], name))


def _values_with_shares(parts: list[Row]) -> list[str]:
    texts = [in_common.kilometres(part) or shown_value(part["attribute"], part["example_value"]) for part in parts]
    width = max(map(len, texts), default=0)
    return [f"{text:<{width}} {share_of(part):>3}" for text, part in zip(texts, parts, strict=True)]


def _the_rest(found: Explanation, shown: list[Row]) -> list[str]:
    """What the neighbours that are not shown add up to."""
    rest = [each for each in found.neighbours if each not in shown and each["vote"]]
    if not rest:
        return []
    all_votes = sum(each["vote"] for each in found.neighbours)
    their_votes = sum(each["vote"] for each in rest)
    who = f"The other {len(rest):,} that voted have" if len(rest) > 1 else "The other one that voted has"
    opening = f"{who} {share_text(their_votes / all_votes)} of the vote"
    if found.run.settings["aggregate"] == "median":
        return [f"{opening}."]
    if not found.votes:
        label = "label_number" if rest[0]["adjusted"] is None else "adjusted"
        mean = sum(each["vote"] * each[label] for each in rest) / their_votes
        return [f"{opening}, for a mean of {cell(mean)}{' once adjusted' if label == 'adjusted' else ''}."]
    by_class: Counter[str] = Counter()
    for each in rest:
        by_class[each["label"]] += each["vote"]
    listed = [f"{share_text(votes / all_votes)} for {label}" for label, votes in by_class.most_common(_MOST_LISTED)]
    return [f"{opening}: {', '.join(listed)}{', …' if len(by_class) > _MOST_LISTED else '.'}"]


def _which(found: Explanation, shown: list[Row]) -> str:
    if shown == found.neighbours:
        return "its neighbours"
    if shown == found.neighbours[: len(shown)]:
        return f"its nearest {len(shown)} neighbours" if len(shown) > 1 else "its nearest neighbour"
    return f"{len(shown)} of its neighbours, the nearest that won the vote among them"


def share_of(part: Row) -> str:
    if part["local_distance"] is None or not part["share"]:
        return ""
    return share_text(part["share"])


def share_text(share: float) -> str:
    return "<1%" if share < 0.005 else f"{share:.0%}"

"""The nearest example of another class, beside the nearest of the class that won."""

import re

from knndb.common.display import cell, short
from knndb.options.local_distances import SCORE
from knndb.results.tables import Section, Table, table_of
from knndb.runs.explanation import Explanation, Row

Parts = dict[tuple[str, str], Row]  # the contributions, by example and attribute

_COLUMNS = ("attribute", "query", "neighbour", "rival", "extra_distance")
_MOST_LISTED = 5
_LONGEST_NUMBER, _LONGEST_TEXT = 12, 20
_DECIMAL = re.compile(r"-?\d*\.\d*")


def describe_rival(found: Explanation, rival: Row, parts: Parts) -> tuple[Row, list[Section]]:
    facts = {field: rival[field] for field in ("example", "label", "distance")}
    facts["values"] = found.values[rival["example"]]
    opening = f"The nearest example of another class is {_named(rival)}, at {cell(rival['distance'])}."
    if not found.winners:  # fuzzy memberships can elect a class that no neighbour has
        return {**facts, "compared_with": None, "separating": []}, [opening]
    ally = found.winners[0]
    separating = _differences(found, parts, ally, rival)
    facts.update(compared_with=ally["example"], separating=separating)
    if rival["rank"] is not None and rival["rank"] < ally["rank"]:
        listed = _differences(found, parts, ally, rival, where_better=True)
        heading = f"It was outvoted, though it is nearer than {_named(ally)}, because of these attributes:"
        return facts, [f"{opening} {heading}", _table(listed, ally, rival, "nearer by")]
    if not separating:
        return facts, [f"{opening} In no attribute does it match worse than {_named(ally)}."]
    heading = f"It matches worse than {_named(ally)} in these attributes:"
    if rival["rank"] == ally["rank"]:
        heading = f"It is as near as {_named(ally)}, and matches worse only in these attributes:"
    return facts, [f"{opening} {heading}", _table(separating, ally, rival, "extra distance")]


def _differences(found: Explanation, parts: Parts, ally: Row, rival: Row, where_better: bool = False) -> list[Row]:
    """The attributes in which the rival is farther from the query than the ally is, or nearer; most first."""
    rows = []
    for name in found.terms:
        ours, theirs = parts[ally["example"], name], parts[rival["example"], name]
        near, far = (theirs, ours) if where_better else (ours, theirs)
        extra = far["contribution"] - near["contribution"]
        if extra > 0 and (far["local_distance"] or 0) > (near["local_distance"] or 0):
            values = name, ours["query_value"], ours["example_value"], theirs["example_value"], extra
            rows.append(dict(zip(_COLUMNS, values, strict=True)))
    return sorted(rows, key=lambda row: -row["extra_distance"])


def _table(rows: list[Row], ally: Row, rival: Row, amount: str) -> Table:
    shown = [dict(row) for row in rows[:_MOST_LISTED]]
    for row in shown:
        for side in "query", "neighbour", "rival":
            row[side] = shown_value(row["attribute"], row[side])
    headings = ["attribute", "query", ally["example"], rival["example"], amount]
    return Table(table_of(shown, _COLUMNS).rename_columns(headings))


def _named(neighbour: Row) -> str:
    return f"{neighbour['example']} ({neighbour['label']})"


def shown_value(attribute: str, value: str | None) -> str:
    """A score of many classes is no one number, but it is not missing."""
    return "" if attribute == SCORE and value is None else shortened(value)


def shortened(value: str | None) -> str:
    """Computed values, such as a centroid's, have more digits than anyone reads."""
    if value is None:
        return "?"
    if len(value) > _LONGEST_NUMBER and _DECIMAL.fullmatch(value):
        return cell(float(value))
    return short(value, _LONGEST_TEXT)

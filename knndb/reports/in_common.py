"""What a query shares with its neighbours in words and tags, and how far they are on the ground."""

from collections.abc import Sequence

from knndb.common.display import short
from knndb.reports.rival import Parts
from knndb.results.tables import Section, Table, table_of
from knndb.runs.explanation import Explanation, Row

_MOST_ITEMS = 8
_LONGEST_VALUE, _LONGEST_QUERY = 48, 300


def of_items(found: Explanation, parts: Parts, shown: list[Row], named: Sequence[str]) -> list[Section]:
    sections: list[Section] = []
    for attribute in (found.schema.attributes[slot] for slot in found.schema.compared):
        name = attribute.name
        if not attribute.has_items or (named and name not in named):
            continue
        pairs = [parts[each["example"], name] for each in shown]
        if all(pair["in_common"] is None for pair in pairs):
            continue
        rows = [{"example": pair["example"], "value": _value(pair), "shared": _shared(pair)} for pair in pairs]
        what = "words" if attribute.type == "text" else "tags"
        table = table_of(rows, ("example", "value", "shared")).rename_columns(["", name, f"{what} in common"])
        sections += [f"The query's {name}: {short(pairs[0]['query_value'], _LONGEST_QUERY)}", Table(table)]
    return sections


def _value(pair: Row) -> str:
    return short(pair["example_value"] or "?", _LONGEST_VALUE)


def _shared(pair: Row) -> str:
    items = pair["in_common"] or []
    more = f" and {len(items) - _MOST_ITEMS} more" if len(items) > _MOST_ITEMS else ""
    return ", ".join(items[:_MOST_ITEMS]) + more


def kilometres(pair: Row) -> str | None:
    km = pair["km"]
    if km is None:
        return None
    return f"{km:,.0f} km" if km >= 100 else f"{km:.2f} km"

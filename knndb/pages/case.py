"""One query's answer and its reasons, for a reader who has never heard of nearest neighbours."""

import base64
import importlib.util
from collections.abc import Sequence
from typing import Any, NamedTuple

from knndb import pages
from knndb.common.display import short
from knndb.options.local_distances import SCORE
from knndb.options.settings import Settings
from knndb.pictures import Picture
from knndb.prediction.tasks import IMPUTE, TASKS
from knndb.reports import as_options, breakdowns, in_common
from knndb.reports.explanation import share_of, share_text, terms_to_show, usual_count
from knndb.reports.rival import Parts, shortened
from knndb.runs.explanation import Explanation, Row

_LONGEST_TEXT = 80
_MOST_CLASSES = 8


class Value(NamedTuple):
    text: str
    share: str = ""  # of the neighbour's distance, if it adds to that


class Line(NamedTuple):
    attribute: str
    own: str
    theirs: list[Value]


def page(
    found: Explanation, most_neighbours: int, most_attributes: int | None, named: Sequence[str], whole: bool
) -> str:
    context: dict[str, Any] = {
        "found": found,
        "outcome": found.outcome,
        "run": found.run,
        "label": _what_is_predicted(found),
        "predicts": TASKS[found.run.task].predicts,
        "settings": Settings(**found.run.settings),
        "options": as_options(found.run.settings),
        "votes": found.votes[:_MOST_CLASSES],
        "shown": [],
    }
    if found.neighbours:
        context.update(_comparison(found, most_neighbours, most_attributes or usual_count(found), named))
    return pages.render("case" if whole else "case_article", **context)


def _what_is_predicted(found: Explanation) -> str:
    """An imputation's query is named after its row and the attribute that it lacks."""
    if TASKS[found.run.task] is IMPUTE:
        return max((each.name for each in found.schema.attributes if found.query.endswith(f":{each.name}")), key=len)
    return found.schema.conventions.label or "label"


def _comparison(found: Explanation, most_neighbours: int, most: int, named: Sequence[str]) -> dict[str, Any]:
    shown = found.shown(most_neighbours)
    parts = found.parts
    terms, _ = terms_to_show(found, parts, most, named)
    all_votes = sum(each["vote"] or 0 for each in found.neighbours) or 1
    return {
        "shown": shown,
        "says": [share_text(each["vote"] / all_votes) if each["vote"] else "none" for each in shown],
        "say_of_the_rest": share_text(1 - sum(each["vote"] or 0 for each in shown) / all_votes),
        "lines": [_line(name, shown, parts) for name in terms],
        "lines_left_out": len(found.terms) - len(terms),
        "has_score": SCORE in terms,
        "in_common": in_common.of_items(found, parts, shown, named),
        "adjustments": breakdowns.of_adjustments(found, shown, most, named)[1:],
        "picture": _picture(found, most_neighbours),
    }


def _line(name: str, shown: list[Row], parts: Parts) -> Line:
    pairs = [parts[each["example"], name] for each in shown]
    theirs = [Value(in_common.kilometres(pair) or _text(pair, "example_value"), share_of(pair)) for pair in pairs]
    return Line("overall score" if name == SCORE else name, _text(pairs[0], "query_value"), theirs)


def _text(pair: Row, side: str) -> str:
    value = pair[side]
    if value is None:
        return "" if pair["attribute"] == SCORE else "unknown"
    is_number = pair[side.replace("value", "number")] is not None
    return shortened(value) if is_number else short(value, _LONGEST_TEXT)


def _picture(found: Explanation, most_neighbours: int) -> str | None:
    """As an address that holds the picture itself. None without the extra `plot`."""
    if importlib.util.find_spec("matplotlib") is None:
        return None
    svg = Picture(None).as_svg("explanation", found, most_neighbours)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"

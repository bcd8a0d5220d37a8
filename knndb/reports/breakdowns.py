"""A query's score and its neighbours' adjustments, attribute by attribute, in columns that add up."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from knndb.common.display import count
from knndb.options.local_distances import SCORE
from knndb.reports.rival import shortened
from knndb.results.tables import Section, Table
from knndb.runs.explanation import Explanation, Row

_SIGNIFICANT_DIGITS = 4
_SCORE_DECIMALS = 2


def of_score(found: Explanation, shown: list[Row], most: int, named: Sequence[str]) -> list[Section]:
    if not found.score_parts:
        return []
    is_one_number = found.score_parts[0]["query_points"] is not None
    if not is_one_number:
        heading = f"The score has points for each class. What each attribute adds to {SCORE} in the distance:"
        amounts = _Amounts(found.score_parts, "contribution", shown, most, named)
        columns = {each["example"]: amounts.column(each, _SCORE_DECIMALS) for each in shown}
        return [heading, _table([*amounts.rows, SCORE], list(columns.items()))]

    of_query = [dict(row, example="", example_points=row["query_points"]) for row in _of(found.score_parts, shown[0])]
    query = {"example": ""}
    amounts = _Amounts([*of_query, *found.score_parts], "example_points", [query, *shown], most, named)
    points = [("query", _beside(found.query_values, amounts.rows, amounts.column(query, _SCORE_DECIMALS)))]
    points += [(each["example"], amounts.column(each, _SCORE_DECIMALS)) for each in shown]
    meaning = "" if found.high_score_means is None else f", and more speak for {found.high_score_means}"
    return [f"The score is a sum of points{meaning}:", _table([*amounts.rows, SCORE], points)]


def of_adjustments(found: Explanation, shown: list[Row], most: int, named: Sequence[str]) -> list[Section]:
    """A valuer's grid: each neighbour's label, what is added for each way that it differs, and what that comes to."""
    if not found.adjustments:
        return []
    amounts = _Amounts(found.adjustments, "amount", shown, most, named)
    largest = max(abs(each[figure]) for each in shown for figure in ("label_number", "adjusted"))
    decimals = max(0, _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(largest or 1)))
    all_votes = sum(each["vote"] for each in found.neighbours)

    of_query = [shortened(found.query_values[name]) if name in found.query_values else "" for name in amounts.rows]
    columns = [("query", ["", *of_query, "", ""])]
    for each in shown:
        *steps, adjusted = amounts.column(each, decimals, start=each["label_number"])
        figures = [f"{each['label_number']:.{decimals}f}", *steps, adjusted, f"{each['vote'] / all_votes:.0%}"]
        columns.append((each["example"], _beside(found.values[each["example"]], ["", *amounts.rows], figures)))
    rows = ["label", *amounts.rows, "adjusted", "share of the vote"]
    return ["Each label, adjusted for how the query differs:", _table(rows, columns)]


class _Amounts:
    """The attributes that are named or have the largest amounts get a row each, and the others share one."""

    def __init__(self, parts: list[Row], figure: str, shown: list[Row], most: int, named: Sequence[str]) -> None:
        self._by_example = {
            each["example"]: {row["attribute"]: row[figure] for row in _of(parts, each)} for each in shown
        }
        sizes: dict[str, float] = defaultdict(float)
        for amounts in self._by_example.values():
            for attribute, amount in amounts.items():
                sizes[attribute] += abs(amount)
        largest_first = sorted(filter(sizes.get, sizes), key=lambda name: (-sizes[name], name))
        self._listed = [name for name in named if name in sizes] if named else largest_first[:most]
        others = len(set(largest_first).difference(self._listed))
        self.rows = [*self._listed, count(others, "other")] if others else self._listed

    def column(self, neighbour: Row, decimals: int, start: float = 0) -> list[str]:
        """Its amount in each row, and then their total with `start`."""
        amounts = self._by_example[neighbour["example"]]
        listed = [amounts[name] for name in self._listed]
        every = [*listed, math.fsum(amounts.values()) - math.fsum(listed)][: len(self.rows)]
        total = round(start + math.fsum(every), decimals) + 0.0  # adding 0 turns -0 into 0
        rounded = np.round(every, decimals)
        if len(rounded):  # the largest takes up the rounding, so that what is shown adds up
            rounded[np.abs(rounded).argmax()] += total - round(start, decimals) - rounded.sum()
        steps = [f"{step:+.{decimals}f}" if step else "" for step in rounded.round(decimals)]
        texts = [*steps, f"{total:.{decimals}f}"]
        return [text.rjust(max(map(len, texts))) for text in texts]


def _of(parts: list[Row], neighbour: Row) -> list[Row]:
    return [row for row in parts if row["example"] == neighbour["example"]]


def _beside(values: dict[str, str | None], names: list[str], figures: list[str]) -> list[str]:
    """Each figure after the value that earned it, where its row is an attribute's."""
    texts = [shortened(values[name]) if name in values else "" for name in names]
    texts += [""] * (len(figures) - len(texts))
    left, right = max(map(len, texts)), max(map(len, figures))
    return [f"{text:<{left}} {figure:>{right}}" for text, figure in zip(texts, figures, strict=True)]


def _table(row_names: list[str], columns: list[tuple[str, list[str]]]) -> Table:
    names, cells = zip(*columns, strict=True)
    return Table(pa.table([row_names, *cells], names=["", *names]), repeated=2 if names[0] == "query" else 1)

"""Gathers why one query of a stored run got its answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from knndb.columns.schema import Attribute, Schema
from knndb.columns.spelling import spelled, spelled_ends
from knndb.common.errors import unknown
from knndb.examples.stored import StoredTraining
from knndb.runs import rival as rivals
from knndb.storage import runs as stored_runs
from knndb.storage.store import Store

Row = dict[str, Any]


@dataclass(frozen=True)
class Explanation:
    run: Any  # its row of `runs`
    settings: Row
    schema: Schema
    query: str
    outcome: Row  # its prediction, if the run made one, and its actual label
    query_values: dict[str, str | None]
    neighbours: list[Row]
    votes: list[Row]
    rival: Row | None  # the nearest example of another class than the one predicted
    contributions: list[Row]  # for the neighbours and the rival
    values: dict[str, dict[str, str | None]]  # by example, then attribute
    warnings: list[Row]

    @property
    def winners(self) -> list[Row]:
        """The neighbours of the predicted class."""
        if self.run.task != "classify":
            return []
        return [each for each in self.neighbours if each["label"] == self.outcome["prediction"]]

    def shown(self, most: int) -> list[Row]:
        """The nearest neighbours, with at least half of the places for those that won the vote."""
        chosen = {each["example"] for each in self.winners[: (most + 1) // 2]}
        for each in self.neighbours:
            if len(chosen) < most:
                chosen.add(each["example"])
        return [each for each in self.neighbours if each["example"] in chosen]


def explain(training: StoredTraining, run: Any, query: str) -> Explanation:
    """`training` is the dataset as it was at the run."""
    store, schema = training.store, training.schema
    if not (found := store.select("queries", run=run.run, name=query)):
        raise unknown("query", query, store.report("query_names", run=run.run)["name"].to_pylist(), f"run {run.name!r}")
    asked = found[0]
    values, outcome = _query_values(schema, asked), _outcome(store, run, asked)
    neighbours = store.report("query_neighbours", run=run.name, query=query).to_pylist()
    contributions = store.report("query_contributions", run=run.name, query=query).to_pylist()
    keys = [row.example for row in store.select("neighbours", run=run.run, query=asked.query)]
    rival = None
    if run.task == "classify" and neighbours:
        rival = next((each for each in neighbours if each["label"] != outcome["prediction"]), None)
        as_given = values | {str(schema.conventions.label): asked.actual}
        if rival is None and (farther := rivals.search(training, run, query, as_given, outcome["prediction"])):
            rival, keys, contributions = farther.neighbour, [*keys, farther.key], contributions + farther.contributions
    votes = store.table("votes", run=run.run, query=asked.query).select(["label", "score", "share"]).to_pylist()
    votes.sort(key=lambda row: (row["label"] != outcome["prediction"], -row["score"], row["label"]))
    warnings = [
        {"attribute": attribute.name, "value": values[attribute.name], "problem": problem}
        for attribute, number in zip(schema.attributes, asked.numbers, strict=True)
        if attribute.compared and (problem := _problem(attribute, number))
    ]
    examples = _example_values(store, run, keys)
    settings = stored_runs.settings_of(run)
    return Explanation(
        run, settings, schema, query, outcome, values, neighbours, votes, rival, contributions, examples, warnings
    )


def _query_values(schema: Schema, asked: Any) -> dict[str, str | None]:
    texts = asked.texts or [None] * len(asked.numbers)
    return {
        attribute.name: text or spelled(attribute, np.array([number], float))[0].as_py()
        for attribute, text, number in zip(schema.attributes, texts, asked.numbers, strict=True)
    }


def _outcome(store: Store, run: Any, asked: Any) -> Row:
    predicted = next((row._asdict() for row in store.select("predictions", run=run.run, query=asked.query)), {})
    return {
        "prediction": predicted.get("label" if run.task == "classify" else "estimate"),
        "confidence": predicted.get("confidence"),
        "outlier": predicted.get("outlier"),
        "reason": predicted.get("reason"),
        "actual": asked.actual,
    }


def _example_values(store: Store, run: Any, keys: list[int]) -> dict[str, dict[str, str | None]]:
    values: dict[str, dict[str, str | None]] = {}
    for row in store.report("example_values", dataset=run.dataset, version=run.version, keys=keys or [0]).to_pylist():
        values.setdefault(row["example"], {})[row["attribute"]] = row["value"]
    return values


def _problem(attribute: Attribute, number: float | None) -> str | None:
    if number is None:
        return "missing"
    if attribute.has_words:
        return "never seen" if number < 0 else None
    ends = attribute.range or (attribute.summary.low, attribute.summary.high)
    if not (number < ends[0] or number > ends[1]):
        return None
    return f"out of range ({spelled_ends(attribute, ends)})"

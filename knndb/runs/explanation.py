"""Gathers why one query of a stored run got its answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knndb.columns.schema import Attribute, Schema
from knndb.columns.spelling import spelled, spelled_ends
from knndb.distances.measure import slots_counted
from knndb.examples.stored import StoredTraining
from knndb.options.local_distances import SCORE
from knndb.options.metrics import METRICS
from knndb.options.settings import Settings
from knndb.prediction.tasks import TASKS
from knndb.runs.saving import holes_for
from knndb.storage import runs as stored_runs
from knndb.storage.runs import StoredQuery, StoredRun
from knndb.storage.store import Store

Row = dict[str, Any]

_ABOUT_A_PREDICTION = (
    "confidence",
    "probability",
    "expected_cost",
    "referred",
    "labels",
    "low",
    "high",
    "outlier",
    "reason",
)


@dataclass(frozen=True)
class Explanation:
    run: StoredRun
    schema: Schema
    query: str
    outcome: Row  # its prediction, if the run made one, and its actual label
    query_values: dict[str, str | None]
    neighbours: list[Row]
    votes: list[Row]
    rival: Row | None  # the nearest example of another class than the one predicted
    contributions: list[Row]  # for the neighbours and the rival
    score_parts: list[Row]  # under a learned distance
    adjustments: list[Row]
    high_score_means: str | None  # in words, if the score is one number
    values: dict[str, dict[str, str | None]]  # by example, then attribute
    warnings: list[Row]

    @property
    def winners(self) -> list[Row]:
        """The neighbours of the predicted class."""
        if not self.votes:
            return []
        return [each for each in self.neighbours if each["label"] == self.outcome["prediction"]]

    @cached_property
    def terms(self) -> list[str]:
        """The names of all that a distance is made of."""
        counted = slots_counted(self.schema, METRICS[self.run.settings["metric"]])
        compared = [self.schema.attributes[slot].name for slot in counted]
        return [*compared, SCORE] if self.score_parts else compared

    @cached_property
    def parts(self) -> dict[tuple[str, str], Row]:
        """The contributions, by example and attribute."""
        return {(row["example"], row["attribute"]): row for row in self.contributions}

    def shown(self, most: int) -> list[Row]:
        """The nearest neighbours, with at least half of the places for those that won the vote."""
        chosen = {each["example"] for each in self.winners[: (most + 1) // 2]}
        for each in self.neighbours:
            if len(chosen) < most:
                chosen.add(each["example"])
        return [each for each in self.neighbours if each["example"] in chosen]


def explain(training: StoredTraining, run: StoredRun, query: str) -> Explanation:
    """`training` is the dataset as it was at the run."""
    store, schema = training.store, training.schema
    asked = stored_runs.find_query(store, run, query)
    values, outcome = _query_values(schema, asked), _outcome(asked)
    neighbours = store.report("query_neighbours", run=run.name, query=query).to_pylist()
    settings, which = Settings(**run.settings), {"run": run.name, "query": query}
    holes = holes_for(settings, schema)
    contributions = store.report("query_contributions", holes, **which).to_pylist()
    score_parts = store.report("query_score_parts", holes, **which).to_pylist() if settings.learns_distance else []
    adjustments = store.report("query_adjustments", holes, **which).to_pylist() if settings.adjust else []
    keys, rival = asked.neighbours, None
    if asked.votes:
        rival = next((each for each in neighbours if each["label"] != outcome["prediction"]), None)
    can_search = run.held_out is None and training.dataset.cluster is None
    if asked.neighbours and asked.votes and rival is None and TASKS[run.task].has_classes and can_search:
        from knndb.runs import rival as rivals  # only this needs the search, which is slow to import

        as_given = {each.name: values[each.name] for each in schema.attributes if not each.parts}
        as_given[str(schema.conventions.label)] = asked.actual
        farther = rivals.search(training, run, query, as_given, outcome["prediction"])
        if farther is not None:
            rival = farther.neighbour
            keys = [*keys, farther.key]
            contributions += farther.contributions
    return Explanation(
        run=run,
        schema=schema,
        query=query,
        outcome=outcome,
        query_values=values,
        neighbours=neighbours,
        votes=sorted(asked.votes, key=lambda row: (row["label"] != outcome["prediction"], -row["score"], row["label"])),
        rival=rival,
        contributions=contributions,
        score_parts=score_parts,
        adjustments=adjustments,
        high_score_means=_high_score_means(training, run) if score_parts else None,
        values=_example_values(store, run, keys),
        warnings=_warnings(schema, asked, values),
    )


def _high_score_means(training: StoredTraining, run: StoredRun) -> str | None:
    if TASKS[run.task].has_numbers_in(training):
        return f"a higher {training.schema.conventions.label}"
    classes = training.classes["label"].sort()
    return str(classes[1].as_py()) if len(classes) == 2 else None


def _query_values(schema: Schema, asked: StoredQuery) -> dict[str, str | None]:
    return {
        attribute.name: text or spelled(attribute, np.array([number], float))[0].as_py()
        for attribute, text, number in zip(schema.attributes, asked.texts, asked.numbers, strict=True)
    }


def _outcome(asked: StoredQuery) -> Row:
    predicted = asked.prediction
    label = predicted.get("label")
    return {
        "prediction": predicted.get("estimate") if label is None else label,
        **{name: predicted.get(name) for name in _ABOUT_A_PREDICTION},
        "actual": asked.actual,
    }


def _example_values(store: Store, run: StoredRun, keys: list[int]) -> dict[str, dict[str, str | None]]:
    rows = store.report("example_values", dataset=run.dataset_key, version=run.version, keys=keys or [0])
    values: dict[str, dict[str, str | None]] = {}
    for row in rows.to_pylist():
        values.setdefault(row["example"], {})[row["attribute"]] = row["value"]
    return values


def _warnings(schema: Schema, asked: StoredQuery, values: dict[str, str | None]) -> list[Row]:
    warnings = []
    for slot in schema.compared:
        attribute = schema.attributes[slot]
        problem = _problem(attribute, asked.numbers[slot])
        if problem is not None:
            warnings.append({"attribute": attribute.name, "value": values[attribute.name], "problem": problem})
    return warnings


def _problem(attribute: Attribute, number: float | None) -> str | None:
    if number is None:
        return "missing"
    if attribute.has_items or attribute.parts:
        return None
    if attribute.has_words:
        return "never seen" if number < 0 else None
    if attribute.parameter is not None:  # a cycle has no ends
        return None
    ends = attribute.range or (attribute.summary.low, attribute.summary.high)
    if not (number < ends[0] or number > ends[1]):
        return None
    return f"out of range ({spelled_ends(attribute, ends)})"

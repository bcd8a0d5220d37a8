"""Gathers why one query of a stored run got its answer."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.columns.column import Columns
from knndb.columns.rows import read_queries
from knndb.columns.schema import Attribute, Schema
from knndb.columns.spelling import spelled, spelled_ends
from knndb.columns.words import Words, text_array
from knndb.errors import unknown
from knndb.methods import records
from knndb.methods.prediction import answer
from knndb.methods.runs import with_centroid_keys
from knndb.options import ReadOptions
from knndb.readers import Sheet
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.search.stored import StoredTraining
from knndb.settings import Settings

Row = dict[str, Any]


@dataclass(frozen=True)
class Explanation:
    run: Any  # its row of `runs`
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


def explain(engine: Engine, training: StoredTraining, run: Any, query: str) -> Explanation:
    """`training` is the dataset as it was at the run."""
    store, schema = training.store, training.schema
    if not (found := store.select("queries", run=run.run, name=query)):
        raise unknown("query", query, store.report("query_names", run=run.run)["name"].to_pylist(), f"run {run.name!r}")
    asked = found[0]
    texts = asked.texts or [None] * len(asked.numbers)
    values = {
        attribute.name: text or spelled(attribute, np.array([number], float))[0].as_py()
        for attribute, text, number in zip(schema.attributes, texts, asked.numbers, strict=True)
    }
    predicted = next((row._asdict() for row in store.select("predictions", run=run.run, query=asked.query)), {})
    outcome = {
        "prediction": predicted.get("label" if run.task == "classify" else "estimate"),
        "confidence": predicted.get("confidence"),
        "outlier": predicted.get("outlier"),
        "actual": asked.actual,
    }
    neighbours = store.report("query_neighbours", run=run.name, query=query).to_pylist()
    contributions = store.report("query_contributions", run=run.name, query=query).to_pylist()
    keys = [row.example for row in store.select("neighbours", run=run.run, query=asked.query)]
    rival = None
    if run.task == "classify" and neighbours:
        rival = next((each for each in neighbours if each["label"] != outcome["prediction"]), None)
        if rival is None and (searched := _search_rival(engine, training, run, query, values, outcome["prediction"])):
            rival, key, more = searched
            keys, contributions = [*keys, key], contributions + more
    by_example: dict[str, dict[str, str | None]] = {}
    for row in store.report("example_values", dataset=run.dataset, version=run.version, keys=keys or [0]).to_pylist():
        by_example.setdefault(row["example"], {})[row["attribute"]] = row["value"]
    votes = sorted(
        store.select("votes", run=run.run, query=asked.query),
        key=lambda row: (row.label != outcome["prediction"], -row.score, row.label),
    )
    warnings = [
        {"attribute": attribute.name, "value": values[attribute.name], "problem": problem}
        for attribute, number in zip(schema.attributes, asked.numbers, strict=True)
        if attribute.compared and (problem := _problem(attribute, number))
    ]
    tallies = [{"label": row.label, "score": row.score, "share": row.share} for row in votes]
    return Explanation(
        run, schema, query, outcome, values, neighbours, tallies, rival, contributions, by_example, warnings
    )


def _problem(attribute: Attribute, number: float | None) -> str | None:
    if number is None:
        return "missing"
    if attribute.has_words:
        return "never seen" if number < 0 else None
    ends = attribute.range or (attribute.summary.low, attribute.summary.high)
    if not (number < ends[0] or number > ends[1]):
        return None
    return f"out of range ({spelled_ends(attribute, ends)})"


def _search_rival(
    engine: Engine, training: StoredTraining, run: Any, name: str, values: dict[str, str | None], prediction: str
) -> tuple[Row, int, list[Row]] | None:
    """Search as the run did, but among the other classes, and work out the contributions as the view does."""
    store = training.store
    recorded = Settings(**json.loads(run.settings) | {"engine": "duckdb", "search": "auto"})
    settings = recorded.for_voteless_search(1).but(ties="cut", where=recorded.where, prototypes=recorded.prototypes)
    if settings.where and "query.label" in settings.where.lower().replace(
        str(training.schema.conventions.label).lower(), "label"
    ):
        return None
    weights = {
        row["attribute"].casefold(): row["weight"] for row in store.report("run_weights", key=run.run).to_pylist()
    }
    sheet = Sheet(f"run {run.name!r}", list(values), [text_array([value]) for value in values.values()])
    rows = read_queries(Columns(sheet, ReadOptions(decimal="point")), training.schema, Words(), typed_in=True)
    rows.ids = text_array([name])
    queries = Queries.from_rows(rows).with_labels(text_array([prediction]))
    found = answer(engine, training, "neighbours", settings, weights, queries, other_class=True)
    if not len(found.outcome.ballots):
        return None
    tables = records.run_tables(found, training.dataset, rows.texts, run.name, run.run, 0)
    if settings.prototypes == "centroid":
        last = store.next_key("examples", "example", dataset=run.dataset, run=run.run) - 1
        tables["neighbours"] = with_centroid_keys(tables["neighbours"], last)
    with store.session() as session:
        for table, draft in tables.items():
            session.put(f"draft_{table}", draft)
        contributions: pa.Table = session.fetch("store/draft_contributions").drop_columns(["run", "query"])
    nearest = found.outcome.ballots.to_pylist()[0]
    rival = {
        "rank": None,
        "example": contributions["example"][0].as_py(),
        "label": nearest["label"],
        "distance": nearest["distance"],
        "vote": None,
    }
    return rival, tables["neighbours"]["example"][0].as_py(), contributions.to_pylist()

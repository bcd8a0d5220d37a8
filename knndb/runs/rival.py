"""Finds the nearest example of another class, for a query whose neighbours all agree."""

from dataclasses import dataclass
from typing import Any

from knndb.columns.column import Columns
from knndb.columns.rows import read_queries
from knndb.columns.words import text_array
from knndb.common.text import fold
from knndb.examples.stored import StoredTraining
from knndb.options.settings import Settings
from knndb.options.sources import ReadOptions
from knndb.prediction.answer import answer
from knndb.readers import Sheet
from knndb.runs import records
from knndb.runs.saving import draft_contributions, with_centroid_keys
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage import runs as stored_runs


@dataclass(frozen=True)
class Rival:
    key: int
    neighbour: dict[str, Any]  # as a row of the view `neighbours`
    contributions: list[dict[str, Any]]


def search(training: StoredTraining, run: Any, query: str, values: dict[str, str | None], label: str) -> Rival | None:
    """Search as the run did, and work out the contributions as the view does, from a run that is not stored."""
    store = training.store
    recorded = Settings(**stored_runs.settings_of(run)).but(engine="duckdb", search="auto")
    settings = recorded.for_voteless_search(1).but(ties="cut", where=recorded.where, prototypes=recorded.prototypes)
    used = store.report("run_weights", key=run.run).to_pylist()
    weights = {fold(row["attribute"]): row["weight"] for row in used}
    sheet = Sheet(f"run {run.name!r}", list(values), [text_array([value]) for value in values.values()])
    file = Columns(sheet, ReadOptions(decimal="point"))
    rows = read_queries(file, training.schema, training.class_words, typed_in=True)
    rows.ids = text_array([query])
    found = answer(Engine(store), training, "neighbours", settings, weights, Queries.from_rows(rows), but_class=label)
    if not len(found.outcome.ballots):
        return None
    tables = records.run_tables(found, training.dataset, rows.texts, run.name, run.run, measure=0)
    if settings.prototypes == "centroid":
        last = store.next_key("examples", "example", dataset=run.dataset, run=run.run) - 1
        tables["neighbours"] = with_centroid_keys(tables["neighbours"], last)
    contributions = draft_contributions(store, tables).drop_columns(["run", "query"]).to_pylist()
    nearest = found.outcome.ballots.select(["label", "distance"]).to_pylist()[0]
    neighbour = {"rank": None, "example": contributions[0]["example"], **nearest, "vote": None}
    return Rival(tables["neighbours"]["example"][0].as_py(), neighbour, contributions)

"""Finds the nearest example of another class, for a query whose neighbours all agree."""

from dataclasses import dataclass
from typing import Any

from knndb.columns.column import Columns
from knndb.columns.rows import read_queries
from knndb.columns.words import text_array
from knndb.distances import learned
from knndb.examples.stored import StoredTraining
from knndb.options.settings import Settings
from knndb.options.sources import ReadOptions
from knndb.prediction.model import fit
from knndb.prediction.tasks import NEIGHBOURS
from knndb.readers import Sheet
from knndb.runs.saving import as_if_stored
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage import runs as stored_runs
from knndb.storage.runs import StoredRun
from knndb.storage.weights import WeightSet


@dataclass(frozen=True)
class Rival:
    key: int
    neighbour: dict[str, Any]  # as a row of the view `neighbours`
    contributions: list[dict[str, Any]]


def search(
    training: StoredTraining, run: StoredRun, query: str, values: dict[str, str | None], label: str
) -> Rival | None:
    """Search as the run did, and work out the contributions as the view does, from a run that is not stored."""
    store = training.store
    recorded = Settings(**run.settings).but(engine="duckdb", search="auto")
    settings = recorded.for_voteless_search(1).but(ties="cut", where=recorded.where, prototypes=recorded.prototypes)
    kept = learned.read(store, run.dataset_key, training.schema, run=run.key) if settings.learns_distance else None
    model = fit(NEIGHBOURS, training, settings, WeightSet(stored_runs.weights_of(store, run)), kept)
    sheet = Sheet(f"run {run.name!r}", list(values), [text_array([value]) for value in values.values()])
    file = Columns(sheet, ReadOptions(decimal="point"))
    rows = read_queries(file, training.schema, training.class_words, typed_in=True)
    rows.ids = text_array([query])
    found = model.search(Engine(store), Queries.from_rows(rows), but_class=label)
    if not len(found.outcome.neighbours):
        return None
    (nearest,) = found.outcome.neighbours.to_pylist()
    key, centroids = nearest["example"], None
    if settings.prototypes == "centroid":
        centroids = stored_runs.centroids_of(store, run)
        key = int(centroids[key])
    parts = as_if_stored("contributions", store, training.dataset, found, centroids)
    contributions = parts.drop_columns(["run", "query"]).to_pylist()
    neighbour = {
        "rank": None,
        "example": contributions[0]["example"],
        "label": nearest["label"],
        "distance": nearest["distance"],
        "vote": None,
        "label_number": nearest["target"],
        "adjusted": None,
    }
    return Rival(key, neighbour, contributions)

"""How much each attribute matters to a model: its share in the distance between two examples taken at random."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from knndb.examples.stored import StoredTraining
from knndb.options.local_distances import SCORE
from knndb.prediction.model import Answer, Model
from knndb.prediction.tasks import NEIGHBOURS
from knndb.prediction.voting import Outcome
from knndb.runs.saving import as_if_stored
from knndb.search import finder
from knndb.search.queries import Queries

_PAIRS = 1000


def importances(training: StoredTraining, model: Model) -> list[dict[str, str | float]]:
    """Each attribute, its importance and its weight, most important first. Its part in any score counts as its own."""
    store, dataset, pairs = training.store, training.dataset, _random_pairs(training, model)
    totals: dict[str, float] = defaultdict(float)
    weights = {}
    for row in as_if_stored("contributions", store, dataset, pairs).to_pylist():
        if row["attribute"] != SCORE or model.measure.score is None:
            totals[row["attribute"]] += row["weight"] * (row["local_distance"] or 0) ** model.measure.power
            weights[row["attribute"]] = row["weight"]
    if model.measure.score is not None:
        parts = as_if_stored("score_parts", store, dataset, pairs).group_by("attribute")
        for row in parts.aggregate([("contribution", "sum")]).to_pylist():
            totals[row["attribute"]] += max(0, row["contribution_sum"])
    whole = sum(totals.values()) or 1
    names = sorted(totals, key=lambda name: (-round(totals[name] / whole, 9), name))
    return [{"attribute": name, "importance": totals[name] / whole, "weight": weights[name]} for name in names]


def _random_pairs(training: StoredTraining, model: Model) -> Answer:
    """Each of some examples, with the next by the draw as if it were its neighbour."""
    examples = training.first_drawn(_PAIRS)
    by_draw = np.argsort(examples.draws)
    ones = np.ones(len(examples), np.int32)
    columns = {
        "query": by_draw,
        "rank": ones,
        "place": ones,
        "example": examples.keys[np.roll(by_draw, 1)],
        "label": examples.labels,
        "target": examples.targets,
        "distance": ones,
    }
    queries = Queries.of(training, examples, leave_out=False)
    pairs = Outcome(pa.table(columns).cast(finder.NEIGHBOURS))
    return Answer(NEIGHBOURS, model.settings, training, model.measure, queries, pairs)

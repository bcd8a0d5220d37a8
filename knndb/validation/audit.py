"""Finds examples that deserve a second look."""

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Ints, whole
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.model import fit
from knndb.prediction.tasks import CLASSIFY, NEIGHBOURS
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage.weights import WeightSet
from knndb.validation import held_out


def outvoted(engine: Engine, training: Training, settings: Settings, weights: WeightSet) -> tuple[pa.Table, list[str]]:
    """The examples that are predicted wrongly when held out, and notes on how they were."""
    split = held_out.split(fit(CLASSIFY, training, settings, weights))
    found = held_out.predict(engine, CLASSIFY, settings, weights, split.folds)
    votes = {
        "ballots": found.outcome.neighbours,
        "scores": found.outcome.scores,
        "predicted": found.outcome.predictions,
    }
    return _suspects(engine, training, "labels", audited=_audited(training, found.rows), **votes), split.notes


def duplicates(engine: Engine, training: Training) -> pa.Table:
    rows = np.flatnonzero(training.examples.is_labelled)
    twins = pa.array(training.examples.fingerprints(training.schema.compared_with_parts)[rows])
    return _suspects(engine, training, "duplicates", audited=_audited(training, rows).append_column("twins", twins))


def isolated(engine: Engine, training: Training, settings: Settings, weights: WeightSet) -> pa.Table:
    rows = np.arange(training.size)
    queries = Queries.from_examples(training, rows, leave_out=True)
    found = fit(NEIGHBOURS, training, settings, weights).search(engine, queries)
    return _suspects(engine, training, "isolated", audited=_audited(training, rows), ballots=found.outcome.neighbours)


def _audited(training: Training, rows: Ints) -> pa.Table:
    examples = training.examples
    return pa.table(
        {"query": np.arange(len(rows)), "example": examples.keys[rows], "label": examples.labels.take(rows)}
    )


def _suspects(engine: Engine, training: Training, check: str, **tables: pa.Table) -> pa.Table:
    with engine.store.session() as session:
        for name, table in tables.items():
            session.put(name, table)
        suspects = session.fetch(f"audit/{check}")
    return suspects.set_column(0, "example", training.names(whole(suspects["example"]).to_numpy()))

"""Finds examples that deserve a second look."""

import numpy as np
import pyarrow as pa

from knndb.arrays import Ints, whole
from knndb.methods.prediction import answer
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.search.training import Training
from knndb.settings import Settings


def audit(engine: Engine, training: Training, check: str, settings: Settings, weights: dict[str, float]) -> pa.Table:
    examples = training.examples
    rows = np.arange(training.size) if check == "isolated" else np.flatnonzero(examples.is_labelled)
    if check == "duplicates":
        tables = {
            "audited": _audited(training, rows).append_column(
                "twins", pa.array(examples.fingerprints(training.schema.compared)[rows])
            )
        }
    else:
        task = "classify" if check == "labels" else "neighbours"
        found = answer(engine, training, task, settings, weights, Queries.from_examples(training, rows, leave_out=True))
        tables = {"audited": _audited(training, rows), "ballots": found.outcome.ballots}
        if check == "labels":
            tables |= {"scores": found.outcome.scores, "predicted": found.outcome.predictions}
    with engine.store.session() as session:
        for name, table in tables.items():
            session.put(name, table)
        suspects = session.fetch(f"audit/{check}")
    return suspects.set_column(0, "example", training.names(whole(suspects["example"]).to_numpy()))


def _audited(training: Training, rows: Ints) -> pa.Table:
    examples = training.examples
    return pa.table(
        {"query": np.arange(len(rows)), "example": examples.keys[rows], "label": examples.labels.take(rows)}
    )

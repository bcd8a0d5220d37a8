"""What a calibration is fitted from: each query's vote, as a row of numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, floats, whole
from knndb.prediction.scoring import class_codes
from knndb.prediction.tasks import Prediction
from knndb.prediction.voting import Outcome
from knndb.storage.session import Session

DOUBTS = ("spread", "nearest", "size")


@dataclass(frozen=True, eq=False)
class Classes:
    labels: pa.Array  # in ascending order
    priors: Floats

    @classmethod
    def of(cls, counted: pa.Table) -> "Classes":
        """From a training's `classes`."""
        counted = counted.sort_by("label")
        sizes = floats(counted["size"])
        return cls(whole(counted["label"]), sizes / sizes.sum())

    def __len__(self) -> int:
        return len(self.labels)

    def spread_out(self, scores: pa.Table, column: str, queries: int) -> Floats:
        """A column of an outcome's scores, with a row for each query and a column for each class."""
        matrix = np.zeros((queries, len(self)))
        matrix[scores["query"].to_numpy(), class_codes(scores["label"], self.labels)] = floats(scores[column])
        return matrix


def evidence(session: Session, task: Prediction, classes: Classes, outcome: Outcome) -> Floats:
    """Each class's share; or the estimate and its `DOUBTS`, which are NaN for a query without neighbours."""
    if task.has_classes:
        return classes.spread_out(outcome.scores, "share", len(outcome.predictions))
    found = doubts(session, outcome).sort_by("query")
    return np.column_stack([floats(found[name]) for name in ("estimate", *DOUBTS)])


def doubts(session: Session, outcome: Outcome) -> pa.Table:
    session.put("ballots", outcome.neighbours)
    session.put("predictions", outcome.predictions)
    return session.fetch("decide/doubt", is_adjusted="adjusted" in outcome.neighbours.column_names)

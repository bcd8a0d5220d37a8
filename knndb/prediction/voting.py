"""From neighbours to predictions. The steps are in sql/vote, and the vote rules in its rules.sql."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Mask
from knndb.options.settings import Settings
from knndb.storage.session import Session


@dataclass(frozen=True)
class Outcome:
    ballots: pa.Table  # the neighbours, with their votes
    scores: Any  # a table of each class's score and share; None for regression
    predictions: pa.Table  # a row for each query, in order


def vote(
    session: Session,
    task: str,
    settings: Settings,
    neighbours: pa.Table,
    classes: pa.Table,
    is_blank: Mask,
    own_labels: pa.Array | None = None,
    memberships: pa.Table | None = None,
) -> Outcome:
    """`own_labels` are those of queries that are examples left out, which must not count as training."""
    neighbours_each = np.bincount(neighbours["query"].to_numpy(), minlength=len(is_blank))
    has_outliers = not neighbours_each.all()
    if has_outliers or own_labels is not None or task == "regress":
        session.put("asked", _asked(is_blank, own_labels))
    session.put("neighbours", neighbours)
    session.put("classes", classes)
    ballots = session.fetch("vote/ballots", settings=settings)
    session.put("ballots", ballots)
    if task == "regress":
        return Outcome(ballots, None, _in_order(session.fetch("vote/regress", settings=settings)))
    if memberships is not None:
        session.put("memberships", memberships)
    scores = session.fetch("vote/scores", settings=settings)
    session.put("scores", scores)
    predictions = session.fetch("vote/classify", leaves_out=own_labels is not None, has_outliers=has_outliers)
    return Outcome(ballots, scores, _in_order(predictions))


def _asked(is_blank: Mask, own_labels: pa.Array | None) -> pa.Table:
    asked = pa.table({"query": np.arange(len(is_blank), dtype=np.int32), "is_blank": is_blank})
    return asked if own_labels is None else asked.append_column("own_label", own_labels)


def _in_order(predictions: pa.Table) -> pa.Table:
    return predictions.take(np.argsort(predictions["query"].to_numpy()))

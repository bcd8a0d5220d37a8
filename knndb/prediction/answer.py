"""Answers queries: settles k, finds the neighbours, and has them vote."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.errors import KnnError, UsageError
from knndb.distances.measure import Measure, fit
from knndb.examples.training import Training
from knndb.options.settings import DEFAULT_K, EXTRA_TIES, Settings
from knndb.prediction import centres
from knndb.prediction.voting import Outcome, vote
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request


@dataclass(frozen=True)
class Answer:
    task: str  # classify, regress or neighbours
    settings: Settings  # with k settled
    searched: Training  # the examples, or their prototypes
    measure: Measure
    queries: Queries
    outcome: Outcome


def answer(
    engine: Engine,
    training: Training,
    task: str,
    settings: Settings,
    weights: Mapping[str, float],
    queries: Queries,
    but_class: str | None = None,
) -> Answer:
    check_task(training, task, settings)
    measure = fit(training, settings, weights)
    searched = training
    if settings.prototypes is not None:
        searched = training.stand_ins(centres.find(engine, training, measure, settings.prototypes))
    available = (searched.size if task == "neighbours" else searched.labelled) - (queries.own is not None)
    settings = settings.but(k=_settled_k(settings, available))
    request = dataclasses.replace(request_for(settings, task), but_class=but_class)
    neighbours = finder.find(engine, searched, measure, queries, request)
    if task == "neighbours":
        return Answer(task, settings, searched, measure, queries, Outcome(neighbours, None, None))
    memberships = keller_memberships(engine, searched, measure, settings, neighbours)
    own_labels = None if queries.own is None else queries.labels
    with engine.store.session() as session:
        is_blank = finder.blank(queries, measure)
        outcome = vote(session, task, settings, neighbours, training.classes, is_blank, own_labels, memberships)
    return Answer(task, settings, searched, measure, queries, outcome)


def request_for(settings: Settings, task: str) -> Request:
    most = settings.k and settings.k + (EXTRA_TIES if settings.ties == "all" else 0)
    return Request(
        settings.k, most, settings.radius, task != "neighbours", settings.where, scan=settings.search == "scan"
    )


def check_task(training: Training, task: str, settings: Settings) -> None:
    if task == "regress" and (settings.balance or settings.prototypes or settings.memberships != "crisp"):
        raise UsageError("--balance, --prototypes and --memberships need classes, so they do not go with regression.")
    if task != "regress" and settings.aggregate != "mean":
        raise UsageError("--aggregate goes with regression.")
    if (task != "neighbours" or settings.prototypes) and not training.labelled:
        raise KnnError("This dataset has no labelled examples. Load it with --label COL, or use `neighbours`.")
    if task == "regress" and len(words := training.classes.filter(pc.invert(training.classes["is_number"]))):
        raise KnnError(
            f"Regression needs labels that are numbers, and {pc.min(words['label']).as_py()!r} is not plainly one. "
            "Use `classify`, correct the label, or load again with --decimal."
        )


def _settled_k(settings: Settings, available: int) -> int | None:
    what = "prototypes" if settings.prototypes else "examples to search"
    if available < (settings.k or 1):
        raise KnnError(f"k is {settings.k or 1}, but there are only {available} {what}. Lower -k.")
    if settings.k is None and settings.radius is None:
        return 1 if settings.prototypes else min(DEFAULT_K, available)
    return settings.k


def keller_memberships(
    engine: Engine, training: Training, measure: Measure, settings: Settings, neighbours: pa.Table
) -> pa.Table | None:
    """For just the examples that are somebody's neighbour, from their own k neighbours."""
    if settings.memberships != "keller":
        return None
    keys = np.unique(neighbours["example"].to_numpy())
    members = Queries.of(training, training.take(keys), leave_out=True)
    own = settings.but(k=settings.k or DEFAULT_K, radius=None, where=None)
    found = finder.find(engine, training, measure, members, request_for(own, "classify"))
    with engine.store.session() as session:
        session.put("members", pa.table({"query": np.arange(len(keys)), "example": keys, "label": members.labels}))
        session.put("neighbours", found)
        return session.fetch("vote/memberships")

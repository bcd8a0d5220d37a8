"""Chooses k, the vote rule and the distance by validation."""

import dataclasses
import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import floats
from knndb.common.threads import blas_threads
from knndb.options.settings import Settings
from knndb.prediction import voting
from knndb.prediction.model import request_for
from knndb.runs import outliers
from knndb.search.engine import Engine
from knndb.storage.weights import WeightSet
from knndb.validation import held_out
from knndb.validation.candidates import CandidateGrid
from knndb.validation.folds import Fold, Folds

_FOLDS = 5
_FINALISTS = 4
_VALIDATION_QUERIES = 4000
_TRAINING_EXAMPLES = 100_000


@dataclass(frozen=True)
class Candidate:
    settings: Settings
    weights: WeightSet
    score: float


@dataclass(frozen=True)
class Tuned:
    candidates: list[Candidate]  # best first
    queries: int
    folds: int
    baseline: float  # the score of always giving one answer
    never_predicted: list[str]  # the classes that the best settings gave no held-out example
    fence: float | None


def tune(engine: Engine, space: CandidateGrid, fold_count: int | None, group: str | None) -> Tuned:
    space.task.check(space.training, space.base)
    space = dataclasses.replace(space, training=space.training.sample())
    contest = _Contest(Engine(engine.store, threads=1), space, _folds(space, fold_count, group))
    with blas_threads(1):
        # The sort is stable, so among equals the simpler setting, which comes first, stays first.
        ranked = sorted(_candidates(engine, contest), key=contest.loss)
    best = ranked[0]
    predictions = held_out.predict(engine, space.task, best.settings, best.weights, contest.folds).outcome.predictions
    one_answer = space.task.one_answer(space.training.examples, space.score)
    return Tuned(
        candidates=ranked,
        queries=len(predictions),
        folds=len(contest.folds),
        baseline=contest.score(pa.repeat(one_answer, len(predictions))),
        never_predicted=_never_predicted(contest.labels, predictions) if space.task.has_classes else [],
        fence=outliers.fence_for(floats(predictions["nearest"])),
    )


def _folds(space: CandidateGrid, count: int | None, group: str | None) -> list[Fold]:
    """No more folds than it takes to hold out enough examples."""
    split = Folds(space.training, space.task, count, group, default_count=_FOLDS)
    folds, room = [], _VALIDATION_QUERIES
    for number in range(split.count):
        if room > 0:
            folds.append(split.fold(number, room, _TRAINING_EXAMPLES))
            room -= len(folds[-1].queries)
    return folds


def _candidates(engine: Engine, contest: "_Contest") -> list[Candidate]:
    """Screens every distance with one vote rule and a few k, then tries the best with all of them."""
    space = contest.space
    distances, votes = list(space.distances()), space.votes()
    ks = space.ks(min(fold.training.size for fold in contest.folds))
    found: list[list[Candidate]] = [[] for _ in distances]
    if len(distances) > _FINALISTS:
        screen = functools.partial(contest.run, ks=ks[::2], votes=votes[-1:])
        found = list(engine.map(screen, distances, "Trying distances"))
    losses = [min(map(contest.loss, candidates), default=0) for candidates in found]
    finalists = sorted(range(len(distances)), key=losses.__getitem__)[:_FINALISTS]
    in_full = functools.partial(contest.run, ks=ks, votes=votes)
    finals = list(engine.map(in_full, [distances[at] for at in finalists], "Trying votes"))
    for at, candidates in zip(finalists, finals, strict=True):
        found[at] = candidates
    return list(itertools.chain.from_iterable(found))


def _never_predicted(labels: pa.Array, predictions: pa.Table) -> list[str]:
    return sorted(set(pc.unique(labels).to_pylist()) - set(pc.unique(predictions["label"]).to_pylist()))


class _Contest:
    """Scores settings on the same held-out examples."""

    def __init__(self, engine: Engine, space: CandidateGrid, folds: list[Fold]) -> None:
        self._engine, self.space, self.folds = engine, space, folds
        self.labels = pa.concat_arrays([fold.queries.labels for fold in folds])
        self._targets = np.concatenate([fold.queries.targets for fold in folds])

    def score(self, predicted: pa.Array) -> float:
        return self.space.task.summary(self.labels, self._targets, predicted)[self.space.score.replace("-", "_")]

    def loss(self, candidate: Candidate) -> float:
        """Rounded, so that scores that differ only by rounding are equal."""
        loss = self.space.task.loss(candidate.score)
        return math.inf if math.isnan(loss) else float(f"{loss:.10g}")

    def run(self, distance: tuple[Settings, WeightSet], ks: list[int], votes: list[dict[str, Any]]) -> list[Candidate]:
        """One search in each fold serves every k and every vote rule."""
        (settings, weights), task = distance, self.space.task
        widest = settings.but(k=ks[-1])
        ties = (request_for(widest, task).most or 0) - ks[-1]
        with self._engine.store.session() as session:
            by_fold = held_out.polls(self._engine, task, widest, weights, self.folds)
            polls = [voting.for_every_k(session, poll, ks, ties) for _, poll in by_fold]
            candidates = []
            for rule in votes:
                ruled = settings.but(**rule)
                outcomes = [task.vote(session, dataclasses.replace(poll, settings=ruled)) for poll in polls]
                predicted = pa.concat_tables([each.predictions for each in outcomes])[task.column]
                for position, k in enumerate(ks):
                    score = self.score(predicted.take(np.arange(position, len(predicted), len(ks))))
                    candidates.append(Candidate(ruled.but(k=k), weights, score))
        return candidates

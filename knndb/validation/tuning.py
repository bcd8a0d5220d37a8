"""Chooses k, the vote rule and the distance by validation."""

import dataclasses
import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knndb.common.arrays import Floats, floats
from knndb.common.threads import blas_threads
from knndb.distances.measure import Measure
from knndb.options.settings import EXTRA_TIES
from knndb.prediction import voting
from knndb.prediction.voting import Outcome, Poll
from knndb.search.engine import Engine
from knndb.storage.session import Session
from knndb.validation import choosing, held_out
from knndb.validation.candidates import CandidateGrid, Distance
from knndb.validation.choosing import Candidate
from knndb.validation.folds import FEW_FOLDS, Fold, Folds, Splitting
from knndb.validation.held_out import HeldOut
from knndb.validation.judging import judge_for

_FINALISTS = 2
_SCREENING_KS, _SCREENING_QUERIES = (1, 3, 5, 9, 16, 28), 500


@dataclass(frozen=True)
class Tuned:
    candidates: list[Candidate]  # the chosen one, and then the others, best first
    score: float  # of choosing so, with each example left out of the choice among the candidates
    is_outscored: bool  # whether another candidate scored better, though not clearly
    screened_out: int  # distances that were dropped before they met all the held-out examples
    queries: int
    unanswered: int  # of them, those that had no neighbour under the chosen settings
    folds: int
    baseline: float  # the score of always giving one answer
    never_predicted: list[str]  # the classes that the chosen settings gave no held-out example
    held_out: HeldOut  # under the chosen settings
    notes: list[str]


class _Entry(NamedTuple):
    """One search in each fold serves every k and every way to vote."""

    distance: Distance
    ks: list[int]
    votes: list[dict[str, Any]]
    queries: int  # how many of the held-out examples it is tried on


def tune(engine: Engine, grid: CandidateGrid, splitting: Splitting) -> Tuned:
    grid.task.check(grid.training, grid.base)
    grid = dataclasses.replace(grid, training=grid.training.sample())
    folds = Folds(grid.training, grid.task, splitting, FEW_FOLDS)
    contest = _Contest(engine, grid, folds.enough())
    with blas_threads(1):
        candidates = _candidates(contest)
    judge, favourite = contest.judge, _favourite(candidates)
    chosen = choosing.choice(judge, candidates, favourite, np.arange(len(judge.actual)))
    # The sort is stable, so among equals the simpler setting, which comes first, stays first.
    ranked = sorted(candidates, key=lambda each: (each is not chosen, judge.loss(each.score)))
    return Tuned(
        candidates=ranked,
        score=choosing.score_of_choosing(judge, candidates, favourite),
        is_outscored=any(judge.loss(each.score) < judge.loss(chosen.score) for each in candidates),
        screened_out=len(grid.distances()) - len({_distance_of(each) for each in candidates}),
        queries=len(judge.actual),
        unanswered=int(np.isnan(chosen.nearest).sum()),
        folds=len(contest.folds),
        baseline=judge.baseline(),
        never_predicted=judge.never_predicted(chosen.verdicts),
        notes=folds.notes,
        held_out=contest.held_out_by(chosen),
    )


def _candidates(contest: "_Contest") -> list[Candidate]:
    """Classic distances are screened first. Only one that is then ahead gets every k, vote and held-out example."""
    grid, judge = contest.grid, contest.judge
    ks, held_out_count = grid.ks(min(fold.training.size for fold in contest.folds)), len(judge.actual)
    in_full = [_Entry(each, ks, grid.votes(each.settings), held_out_count) for each in grid.distances()]
    has_learned = any(entry.distance.settings.learns_distance for entry in in_full)
    screened_on = min(held_out_count, _SCREENING_QUERIES) if has_learned else held_out_count
    entries = [_for_screening(grid, entry, screened_on) for entry in in_full]
    found = contest.run(entries, "Trying distances")

    losses = [min(choosing.loss_on(judge, each, np.arange(screened_on)) for each in candidates) for candidates in found]
    leaders = sorted(range(len(entries)), key=losses.__getitem__)[: 1 if has_learned else _FINALISTS]
    finalists = [at for at in leaders if entries[at] != in_full[at]]
    for at, candidates in zip(finalists, contest.run([in_full[at] for at in finalists], "Trying votes"), strict=True):
        found[at] = candidates
    return [each for each in itertools.chain.from_iterable(found) if len(each.verdicts) == held_out_count]


def _for_screening(grid: CandidateGrid, entry: _Entry, queries: int) -> _Entry:
    if entry.distance.settings.learns_distance:
        return entry
    few_ks = [k for k in entry.ks if k in _SCREENING_KS] or entry.ks
    return _Entry(entry.distance, few_ks, [grid.screening_vote(entry.distance.settings)], queries)


def _favourite(candidates: list[Candidate]) -> Candidate | None:
    """The learned distance as it was learned: with the exponential vote of many neighbours, unbalanced if it may be."""
    learned = [each for each in candidates if each.settings.learns_distance and each.settings.vote == "exponential"]
    return max(learned, key=lambda each: (not each.settings.balance, each.settings.k), default=None)


def _distance_of(candidate: Candidate | Distance) -> tuple[object, ...]:
    return *candidate.settings.distance_options.values(), candidate.weights.recipe


def _for_every_k(session: Session, poll: Poll, ks: list[int]) -> Poll:
    return voting.for_every_k(session, poll, ks, ties=EXTRA_TIES if poll.settings.ties == "all" else 0)


class _Contest:
    """Scores settings on the same held-out examples."""

    def __init__(self, engine: Engine, grid: CandidateGrid, folds: list[Fold]) -> None:
        self._engine, self.grid, self.folds = engine, grid, folds
        # The latest for each distance, in the fold that has each first row.
        self._searches: dict[tuple[object, ...], tuple[Poll, Measure]] = {}
        self.judge = judge_for(grid, np.concatenate([fold.rows for fold in folds]))

    def run(self, entries: list[_Entry], doing: str) -> list[list[Candidate]]:
        """Each entry's candidates: for each way to vote, one for each k."""
        folds_of = [self._folds_for(entry.queries) for entry in entries]
        jobs = [(entry, fold) for entry, folds in zip(entries, folds_of, strict=True) for fold in folds]
        results = iter(list(self._engine.map(lambda job: self._predictions(*job), jobs, doing)) if jobs else [])
        return [
            self._scored(entry, [next(results) for _ in folds]) for entry, folds in zip(entries, folds_of, strict=True)
        ]

    def held_out_by(self, chosen: Candidate) -> HeldOut:
        parts = []
        with self._engine.store.session() as session:
            for fold in self.folds:
                poll, measure = self._searches[*_distance_of(chosen), fold.rows[0]]
                poll = dataclasses.replace(
                    _for_every_k(session, poll, [chosen.settings.k or 1]), settings=chosen.settings
                )
                parts.append((fold.rows, fold.queries, self.grid.task.vote(session, poll), measure))
        return HeldOut.joined(chosen.settings, parts)

    def _folds_for(self, queries: int) -> list[Fold]:
        """With just the first so many of the held-out examples."""
        folds = []
        for fold in self.folds:
            first = np.arange(min(queries, len(fold.rows)))
            if len(first):
                folds.append(dataclasses.replace(fold, queries=fold.queries.take(first), rows=fold.rows[first]))
            queries -= len(first)
        return folds

    def _predictions(self, entry: _Entry, fold: Fold) -> list[Outcome]:
        """For each way to vote, the outcome for each query and k, without its many neighbours."""
        (settings, weights), task = entry.distance, self.grid.task
        engine = Engine(self._engine.store, threads=1)
        model = held_out.refitted(engine, task, settings.but(k=entry.ks[-1]), weights, fold)
        poll = model.poll(engine, model.search(engine, fold.queries))
        self._searches[*_distance_of(entry.distance), fold.rows[0]] = poll, model.measure
        with engine.store.session() as session:
            poll = _for_every_k(session, poll, entry.ks)
            polls = [dataclasses.replace(poll, settings=settings.but(**vote)) for vote in entry.votes]
            return [dataclasses.replace(task.vote(session, each), neighbours=None) for each in polls]

    def _scored(self, entry: _Entry, by_fold: list[list[Outcome]]) -> list[Candidate]:
        (settings, weights), candidates = entry.distance, []
        for vote, outcomes in zip(entry.votes, zip(*by_fold, strict=True), strict=True):
            outcome = held_out.joined(outcomes)
            nearest: Floats = floats(outcome.predictions["nearest"])[:: len(entry.ks)]
            for k, verdicts in zip(
                entry.ks, self.judge.verdicts(outcome, settings.but(**vote), len(entry.ks)), strict=True
            ):
                score = self.judge.score(verdicts, slice(entry.queries))
                candidates.append(Candidate(settings.but(k=k, **vote), weights, verdicts, nearest, score))
        return candidates

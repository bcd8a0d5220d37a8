"""Chooses k, the vote rule and the distance by validation."""

import dataclasses
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb import limits
from knndb.arrays import Floats, floats
from knndb.errors import KnnError
from knndb.methods import scoring
from knndb.methods.folds import Fold, Folds
from knndb.methods.prediction import check_task, request_for
from knndb.methods.validation import refitted
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.measure import fit
from knndb.search.training import Training
from knndb.search.voting import vote
from knndb.settings import Settings
from knndb.storage.weights import Recipe, WeightSet

KS = (1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 37, 50)
VALIDATION_QUERIES = 4000
_TRAINING_EXAMPLES = 100_000
_SMOOTHING = 2.0


@dataclass(frozen=True)
class Candidate:
    settings: Settings
    weights: WeightSet
    score: float
    merit: float  # what it is ranked by; higher is better


@dataclass(frozen=True)
class Tuned:
    candidates: list[Candidate]  # best first
    queries: int
    folds: int


@dataclass(frozen=True)
class Space:
    """What is searched: every option but those that the user pinned."""

    training: Training
    task: str
    score: str
    base: Settings
    pinned: Collection[str]
    weights: WeightSet

    def _either(self, option: str, values: list[object]) -> list[object]:
        return [getattr(self.base, option)] if option in self.pinned else values

    def distances(self) -> Iterator[tuple[Settings, WeightSet]]:
        """Simplest first."""
        attributes = [self.training.schema.attributes[slot] for slot in self.training.schema.compared]
        nominal = sum(each.type == "nominal" and not each.distance for each in attributes)
        has_scales = (
            any(not (each.has_words or each.distance) for each in attributes)
            and self.base.metric != "hamming"
        )
        can_vdm = (
            self.task == "classify" and 0 < nominal * len(self.training.classes) <= limits.CLASS_SHARE_COLUMNS
        )
        can_vdm &= self.base.metric not in ("hamming", "hvdm")
        recipes = [Recipe("mutual-info", self.task == "regress", power) for power in (0.5, 1.0)]
        weight_sets = [self.weights]
        if "weights" not in self.pinned and len(attributes) > 1:
            weight_sets += [WeightSet(recipe=recipe) for recipe in recipes]
        scales = ["range", "std", "rank"] + ["none"] * (not any(each.has_words for each in attributes))
        for weights, vdm, scale, metric in itertools.product(
            weight_sets,
            self._either("vdm", [False, True] if can_vdm else [False]),
            self._either("scale", list(scales) if has_scales else [None]),
            self._either("metric", ["mixed", "euclidean"]),
        ):
            smoothing = self._either("smoothing", [_SMOOTHING if vdm else 0.0])[0]
            yield self.base.but(metric=metric, scale=scale, vdm=vdm, smoothing=smoothing), weights

    def votes(self) -> list[dict[str, object]]:
        rules = self._either("vote", ["majority", "dudani", "inverse", "fuzzy"])
        balances = self._either(
            "balance", [False, True] if self.score in ("balanced-accuracy", "macro-f1") else [False]
        )
        return [{"vote": rule, "balance": balance} for balance in balances for rule in rules]

    def ks(self, available: int) -> list[int]:
        if self.base.k is not None and self.base.k > available:
            raise KnnError(
                f"k is {self.base.k}, but a fold has only {available} examples to search. Lower -k."
            )
        return [self.base.k] if self.base.k else [k for k in KS if k <= max(1, available // 2)]


def tune(engine: Engine, space: Space, fold_count: int | None, group: str | None) -> Tuned:
    check_task(space.training, space.task, space.base)
    split = Folds(space.training, fold_count, group, regress=space.task == "regress")
    folds: list[Fold] = []
    while (
        len(folds) < split.count
        and (room := VALIDATION_QUERIES - sum(len(each.queries) for each in folds)) > 0
    ):
        folds.append(split.fold(len(folds), room, _TRAINING_EXAMPLES))
    ks = space.ks(min(fold.training.size for fold in folds))
    quiet = Engine(engine.store, threads=1)

    def try_distance(distance: tuple[Settings, WeightSet]) -> list[Candidate]:
        return _candidates(quiet, space, folds, ks, *distance)

    with finder.blas_threads(1):
        candidates = [
            each for found in engine.map(try_distance, list(space.distances()), "Tuning") for each in found
        ]
    # The sort is stable, so among equals the simpler setting, which was tried first, stays first.
    candidates.sort(key=lambda candidate: -round(candidate.merit, 12))
    return Tuned(candidates, sum(len(fold.queries) for fold in folds), len(folds))


def _candidates(
    engine: Engine, space: Space, folds: list[Fold], ks: list[int], settings: Settings, weights: WeightSet
) -> list[Candidate]:
    """One search in each fold serves every k and every vote rule."""
    request = request_for(settings.but(k=ks[-1]), space.task)
    found, blanks, first = [], [], 0
    for fold in folds:
        measure = fit(fold.training, settings, refitted(engine, fold.training, weights))
        neighbours = finder.find(engine, fold.training, measure, fold.queries, request)
        found.append(neighbours.set_column(0, "query", pc.add(neighbours["query"], first)))
        blanks.append(finder.blank(fold.queries, measure))
        first += len(fold.queries)
    candidates = []
    with engine.store.session() as session:
        session.put("found", pa.concat_tables(found))
        repeated = session.fetch("vote/every_k", ks=ks, extra=(request.most or 0) - ks[-1])
        is_blank = np.repeat(np.concatenate(blanks), len(ks))
        for rule in space.votes():
            voted = settings.but(**rule)
            # The folds are stratified, so the classes' sizes are in the same proportion in each.
            outcome = vote(session, space.task, voted, repeated, space.training.classes, is_blank)
            scores = _scores(space, folds, outcome.predictions, len(ks))
            merits = _smoothed(-scores if space.score in scoring.LOWER_IS_BETTER else scores)
            candidates += [
                Candidate(voted.but(k=k), weights, score, merit)
                for k, score, merit in zip(ks, scores, merits, strict=True)
            ]
    return candidates


def _scores(space: Space, folds: list[Fold], predictions: pa.Table, ks: int) -> Floats:
    if space.task == "regress":
        targets = np.concatenate([fold.queries.targets for fold in folds])
        summaries = [
            scoring.regression_summary(targets, each)
            for each in floats(predictions["estimate"]).reshape(-1, ks).T
        ]
    else:
        classes = space.training.examples.classes
        actual = scoring.class_codes(pa.concat_arrays([fold.queries.labels for fold in folds]), classes)
        predicted = scoring.class_codes(predictions["label"], classes).reshape(-1, ks).T
        summaries = [scoring.ClassScores(classes, actual, each).summary() for each in predicted]
    return np.array([summary[space.score.replace("-", "_")] for summary in summaries])


def _smoothed(scores: Floats) -> Floats:
    """A k is judged together with those beside it, so that one lucky k does not win."""
    padded = np.pad(np.nan_to_num(scores, nan=-np.inf), 1, mode="edge")
    smoothed: Floats = (padded[:-2] + 2 * padded[1:-1] + padded[2:]) / 4
    return smoothed

"""Chooses k, the vote rule and the distance by validation."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common import limits
from knndb.common.arrays import Ints, Mask, floats
from knndb.common.errors import KnnError
from knndb.distances.measure import fit, is_plain_number
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.answer import check_task, request_for
from knndb.prediction.voting import vote
from knndb.runs import outliers
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.storage.weights import Recipe, WeightSet
from knndb.validation import held_out, scoring
from knndb.validation.folds import Fold, Folds

KS = (1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 37, 50)
_FOLDS = 5
_FINALISTS = 4
_VALIDATION_QUERIES = 4000
_TRAINING_EXAMPLES = 100_000
_SMOOTHING = 2.0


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


@dataclass(frozen=True)
class Space:
    """What is searched: every option but those that the user pinned."""

    training: Training
    task: str
    score: str
    base: Settings
    pinned: Collection[str]
    weights: WeightSet

    def loss(self, candidate: Candidate) -> float:
        loss = candidate.score if self.score in scoring.LOWER_IS_BETTER else -candidate.score
        return math.inf if math.isnan(loss) else float(f"{loss:.10g}")

    def _either(self, option: str, values: list[object]) -> list[object]:
        return [getattr(self.base, option)] if option in self.pinned else values

    def distances(self) -> Iterator[tuple[Settings, WeightSet]]:
        """Simplest first."""
        attributes = [self.training.schema.attributes[slot] for slot in self.training.schema.compared]
        nominal = sum(each.type == "nominal" and not each.distance for each in attributes)
        has_scales = any(map(is_plain_number, attributes)) and self.base.metric != "hamming"
        can_vdm = self.task == "classify" and 0 < nominal * len(self.training.classes) <= limits.CLASS_SHARE_COLUMNS
        can_vdm &= self.base.metric not in ("hamming", "hvdm")
        recipes = [Recipe("mutual-info", self.task == "regress", power) for power in (0.5, 1.0)]
        weight_sets = [self.weights]
        if "weights" not in self.pinned and len(attributes) > 1:
            weight_sets += [WeightSet(recipe=recipe) for recipe in recipes]
        scales = ["robust", "std", "rank"]
        if any(each.summary.has_wild_values for each in attributes):
            scales.append("range")
        if not any(each.has_words for each in attributes):
            scales.append("none")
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
            raise KnnError(f"k is {self.base.k}, but a fold has only {available} examples to search. Lower -k.")
        return [self.base.k] if self.base.k else [k for k in KS if k <= max(1, available // 2)]


def tune(engine: Engine, space: Space, fold_count: int | None, group: str | None) -> Tuned:
    """Screens every distance with one vote rule and a few k, then tries the best with all of them."""
    check_task(space.training, space.task, space.base)
    space = dataclasses.replace(space, training=space.training.sample())
    split = Folds(space.training, fold_count, group, space.task == "regress", default_count=_FOLDS)
    folds: list[Fold] = []
    while len(folds) < split.count and (room := _VALIDATION_QUERIES - sum(len(each.queries) for each in folds)):
        folds.append(split.fold(len(folds), room, _TRAINING_EXAMPLES))
    ks, votes = space.ks(min(fold.training.size for fold in folds)), space.votes()
    trials = _Trials(Engine(engine.store, threads=1), space, folds)
    distances = list(space.distances())
    with finder.blas_threads(1):
        found: list[list[Candidate]] = [[] for _ in distances]
        if len(distances) > _FINALISTS:
            screen = functools.partial(trials.run, ks=ks[::2], votes=votes[-1:])
            found = list(engine.map(screen, distances, "Trying distances"))
        best = [min(map(space.loss, each), default=0) for each in found]
        finalists = sorted(range(len(distances)), key=best.__getitem__)[:_FINALISTS]
        in_full = functools.partial(trials.run, ks=ks, votes=votes)
        for at, candidates in zip(
            finalists, list(engine.map(in_full, [distances[at] for at in finalists], "Trying votes")), strict=True
        ):
            found[at] = candidates
    # The sorts are stable, so among equals the simpler setting, which comes first, stays first.
    ranked = sorted(itertools.chain.from_iterable(found), key=space.loss)
    winner = held_out.predict(engine, space.task, ranked[0].settings, ranked[0].weights, folds)
    predictions = winner.outcome.predictions
    never_predicted = [] if space.task == "regress" else _never_predicted(space.training, winner)
    fence = outliers.fence_for(floats(predictions["nearest"]))
    return Tuned(ranked, len(predictions), len(folds), _baseline(space, winner.rows), never_predicted, fence)


def _never_predicted(training: Training, found: held_out.HeldOut) -> list[str]:
    actual = set(pc.unique(training.examples.labels.take(found.rows)).to_pylist())
    return sorted(actual.difference(pc.unique(found.outcome.predictions["label"]).to_pylist()))


def _baseline(space: Space, rows: Ints) -> float:
    """The score of always answering the largest class, or the number that is best for the score."""
    examples = space.training.examples
    if space.task == "regress":
        usual = np.nanmedian(examples.targets) if space.score == "mae" else np.nanmean(examples.targets)
        return scoring.regression_summary(examples.targets[rows], np.full(len(rows), usual))[space.score]
    largest = np.bincount(examples.class_codes[examples.is_labelled]).argmax()
    scores = scoring.ClassScores(examples.classes, examples.class_codes[rows], np.full(len(rows), largest))
    return scores.summary()[space.score.replace("-", "_")]


@dataclass(frozen=True)
class _Trials:
    engine: Engine
    space: Space
    folds: list[Fold]

    def run(
        self, distance: tuple[Settings, WeightSet], ks: list[int], votes: list[dict[str, object]]
    ) -> list[Candidate]:
        """One search in each fold serves every k and every vote rule."""
        (settings, weights), space = distance, self.space
        request = request_for(settings.but(k=ks[-1]), space.task)
        found, blanks = [], list[Mask]()
        for fold in self.folds:
            measure = fit(fold.training, settings, held_out.refitted(self.engine, fold.training, weights))
            found.append(finder.find(self.engine, fold.training, measure, fold.queries, request))
            blanks.append(finder.blank(fold.queries, measure))
        candidates = []
        with self.engine.store.session() as session:
            session.put("found", held_out.numbered_on(found, [len(fold.queries) for fold in self.folds]))
            repeated = session.fetch("vote/every_k", ks=ks, extra=(request.most or 0) - ks[-1])
            is_blank = np.repeat(np.concatenate(blanks), len(ks))
            for rule in votes:
                voted = settings.but(**rule)
                # The folds are stratified, so the classes' sizes are in the same proportion in each.
                outcome = vote(session, space.task, voted, repeated, space.training.classes, is_blank)
                scores = self._scores(outcome.predictions, len(ks))
                candidates += [Candidate(voted.but(k=k), weights, score) for k, score in zip(ks, scores, strict=True)]
        return candidates

    def _scores(self, predictions: pa.Table, ks: int) -> list[float]:
        if self.space.task == "regress":
            targets = np.concatenate([fold.queries.targets for fold in self.folds])
            estimates = floats(predictions["estimate"]).reshape(-1, ks).T
            summaries = [scoring.regression_summary(targets, each) for each in estimates]
        else:
            classes = self.space.training.examples.classes
            actual = scoring.class_codes(pa.concat_arrays([fold.queries.labels for fold in self.folds]), classes)
            predicted = scoring.class_codes(predictions["label"], classes).reshape(-1, ks).T
            summaries = [scoring.ClassScores(classes, actual, each).summary() for each in predicted]
        return [summary[self.space.score.replace("-", "_")] for summary in summaries]

"""Fewer examples that classify as well: Hart's condensing and Wilson's editing."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints, Mask, floats, mask
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.model import Answer, Model, fit
from knndb.prediction.tasks import CLASSIFY
from knndb.prediction.voting import Outcome
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request
from knndb.storage.weights import WeightSet
from knndb.validation import held_out

WILSON_K = 3
_SMALLEST_BLOCK = 16
_FIRST_STRETCH = 8  # examples judged for each wrong one that is looked for
_MANY_NEWCOMERS = 0.1  # of the kept examples; to find whom more would affect takes as long as to judge all again


def edit(engine: Engine, training: Training, settings: Settings, weights: WeightSet) -> Ints:
    """Wilson: the rows whose neighbours agree with their label. All are judged before any is removed."""
    settings = settings.but(k=settings.k or min(WILSON_K, max(1, training.labelled - 1)))
    split = held_out.split(fit(CLASSIFY, training, settings, weights))
    judged = held_out.predict(engine, CLASSIFY, settings, weights, split.folds)
    is_wrong = _is_wrong(judged.outcome, training.examples.labels.take(judged.rows))
    return np.sort(judged.rows[~is_wrong])


def condense(engine: Engine, training: Training, settings: Settings, weights: WeightSet) -> Ints:
    """Hart: add each example that 1-NN on those kept so far gets wrong, until a whole pass adds none.

    Hart leaves the order open. Here it is the draw's, except that an example waits for the next pass
    if one just added may have put it right, which lets one search serve a whole block.
    """
    examples = training.examples
    rows = np.flatnonzero(examples.is_labelled)
    rows = rows[np.argsort(examples.draws[rows])]
    kept, others = rows[:1], _Verdicts(engine, training, settings, weights, rows[1:])
    while True:
        wrong = others.first_wrong(kept, max(_SMALLEST_BLOCK, len(kept)))
        if not len(wrong):
            return np.sort(kept)
        added = wrong[_independent(engine, training, others.measure, others.rows[wrong], others.nearest[wrong])]
        kept = np.r_[kept, others.rows[added]]
        others.hand_over(added, kept=len(kept))


class _Verdicts:
    """What 1-NN on the kept examples makes of the others. Each is judged only when its turn comes, and again only
    if an example added since may have changed its verdict."""

    def __init__(self, engine: Engine, training: Training, settings: Settings, weights: WeightSet, rows: Ints) -> None:
        self._engine, self._training, self._weights = engine, training, weights
        self._settings = settings.for_voteless_search(1)
        self.measure = fit(CLASSIFY, training, self._settings, weights).measure
        self.rows, self.nearest = rows, np.full(len(rows), np.inf)
        self._is_judged, self._is_wrong, self._is_contested = np.zeros((3, len(rows)), bool)

    def first_wrong(self, kept: Ints, count: int) -> Ints:
        """Their positions in `rows`."""
        so_far = self._training.with_examples(self._training.examples.take(np.sort(kept)))
        model = fit(CLASSIFY, so_far, self._settings, self._weights)
        end = _FIRST_STRETCH * count
        while True:
            self._judge(model, np.flatnonzero(~self._is_judged[:end]))
            wrong = np.flatnonzero(self._is_wrong[:end])
            if len(wrong) >= count or end >= len(self.rows):
                return wrong[:count]
            end *= 2

    def _judge(self, model: Model, positions: Ints) -> None:
        if not len(positions):
            return
        queries = Queries.from_examples(self._training, self.rows[positions], leave_out=False)
        judged = model.predict(self._engine, queries)
        predictions = judged.outcome.predictions
        self.nearest[positions] = np.nan_to_num(floats(predictions["nearest"]), nan=np.inf)
        self._is_wrong[positions] = _is_wrong(judged.outcome, queries.labels) & ~_has_kept_twin(judged)
        # The sizes of the classes settle a tied vote, and they change with every example that is added.
        self._is_contested[positions] = floats(predictions["confidence"]) != 1
        self._is_judged[positions] = True

    def hand_over(self, added: Ints, kept: int) -> None:
        """These are now among so many kept examples."""
        newcomers = self.rows[added]
        self.rows, self.nearest = np.delete(self.rows, added), np.delete(self.nearest, added)
        flags = self._is_judged & ~self._is_contested, self._is_wrong, self._is_contested
        self._is_judged, self._is_wrong, self._is_contested = np.delete(flags, added, axis=1)
        if len(added) > _MANY_NEWCOMERS * kept:
            self._is_judged[:] = False
        else:
            self._is_judged[self._within_reach_of(newcomers)] = False

    def _within_reach_of(self, newcomers: Ints) -> Ints:
        """The judged examples to which one of these is as near as their nearest kept one."""
        training, judged = self._training, np.flatnonzero(self._is_judged)
        members = training.with_examples(training.examples.take(np.sort(newcomers)))
        queries = Queries.from_examples(training, self.rows[judged], leave_out=False)
        request = Request(None, None, self.nearest[judged].clip(max=1e300))
        near = finder.find(self._engine, members, self.measure, queries, request)
        reached: Ints = judged[near["query"].to_numpy()]
        return reached


def _is_wrong(outcome: Outcome, labels: pa.Array) -> Mask:
    return mask(pc.not_equal(outcome.predictions["label"], labels))


def _has_kept_twin(judged: Answer) -> Mask:
    """Copies with conflicting labels cannot all be got right; one of each label is enough."""
    neighbours = judged.outcome.neighbours
    same = pc.equal(neighbours["label"], judged.queries.labels.take(neighbours["query"]))
    twins = neighbours["query"].filter(pc.and_(same, pc.equal(neighbours["distance"], 0))).to_numpy()
    return np.bincount(twins, minlength=len(judged.queries)) > 0


def _independent(engine: Engine, training: Training, measure: Measure, block: Ints, nearest: Floats) -> Mask:
    """In turn, the examples of a block that have none added before them as near as their nearest kept one."""
    members = training.with_examples(training.examples.take(np.sort(block)))
    queries = Queries.from_examples(training, block, leave_out=True)
    near = finder.find(engine, members, measure, queries, Request(None, None, nearest.clip(max=1e300))).sort_by("query")
    turns = np.argsort(block)[members.examples.rows_of(near["example"].to_numpy())]
    ends = np.searchsorted(near["query"].to_numpy(), np.arange(len(block) + 1))
    added = np.zeros(len(block), bool)
    for turn in range(len(block)):
        added[turn] = not added[turns[ends[turn] : ends[turn + 1]]].any()
    return added

"""Fewer examples that classify as well: Hart's condensing and Wilson's editing."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints, Mask, floats, mask
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.model import Answer, fit
from knndb.prediction.tasks import CLASSIFY
from knndb.prediction.voting import Outcome
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request
from knndb.storage.weights import WeightSet
from knndb.validation import held_out

WILSON_K = 3
_SMALLEST_BLOCK = 16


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
    kept, others = rows[:1], rows[1:]
    while len(others):
        so_far = training.with_examples(examples.take(np.sort(kept)))
        queries = Queries.from_examples(training, others, leave_out=False)
        judged = fit(CLASSIFY, so_far, settings.for_voteless_search(1), weights).predict(engine, queries)
        nearest = np.nan_to_num(floats(judged.outcome.predictions["nearest"]), nan=np.inf)
        is_wrong = _is_wrong(judged.outcome, queries.labels)
        wrong = np.flatnonzero(is_wrong & ~_has_kept_twin(judged))[: max(_SMALLEST_BLOCK, len(kept))]
        if not len(wrong):
            break
        added = wrong[_independent(engine, training, judged.measure, others[wrong], nearest[wrong])]
        kept, others = np.r_[kept, others[added]], np.delete(others, added)
    return np.sort(kept)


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

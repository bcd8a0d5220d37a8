"""Fewer examples that classify as well: Hart's condensing and Wilson's editing."""

from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from knndb.arrays import Floats, Ints, Mask, floats, mask
from knndb.methods.prediction import Answer, answer
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.measure import Measure
from knndb.search.queries import Queries, Request
from knndb.search.training import Training
from knndb.settings import Settings

WILSON_K = 3
_SMALLEST_BLOCK = 16


def edit(engine: Engine, training: Training, settings: Settings, weights: Mapping[str, float]) -> Ints:
    """Wilson: the rows whose neighbours agree with their label. All are judged before any is removed."""
    rows = np.flatnonzero(training.examples.is_labelled)
    settings = settings.but(k=settings.k or min(WILSON_K, max(1, len(rows) - 1)))
    judged = answer(
        engine, training, "classify", settings, weights, Queries.from_examples(training, rows, leave_out=True)
    )
    return rows[~_is_wrong(judged)]


def condense(engine: Engine, training: Training, settings: Settings, weights: Mapping[str, float]) -> Ints:
    """Hart: add each example that 1-NN on those kept so far gets wrong, until a whole pass adds none.

    Hart leaves the order open. Here it is the draw's, except that an example waits for the next pass
    if one just added may have put it right, which lets one search serve a whole block.
    """
    examples = training.examples
    rows = np.flatnonzero(examples.is_labelled)
    rows = rows[np.argsort(examples.draws[rows])]
    kept, others = rows[:1], rows[1:]
    while len(others):
        store = training.stand_ins(examples.take(np.sort(kept)))
        queries = Queries.from_examples(training, others, leave_out=False)
        judged = answer(engine, store, "classify", settings.for_voteless_search(1), weights, queries)
        nearest = np.nan_to_num(floats(judged.outcome.predictions["nearest"]), nan=np.inf)
        wrong = np.flatnonzero(_is_wrong(judged) & ~_has_kept_twin(judged))[: max(_SMALLEST_BLOCK, len(kept))]
        if not len(wrong):
            break
        added = wrong[_independent(engine, training, judged.measure, others[wrong], nearest[wrong])]
        kept, others = np.r_[kept, others[added]], np.delete(others, added)
    return np.sort(kept)


def _is_wrong(judged: Answer) -> Mask:
    return mask(pc.not_equal(judged.outcome.predictions["label"], judged.queries.labels))


def _has_kept_twin(judged: Answer) -> Mask:
    """Copies with conflicting labels cannot all be got right; one of each label is enough."""
    ballots = judged.outcome.ballots
    same = pc.equal(ballots["label"], judged.queries.labels.take(ballots["query"]))
    twins = ballots["query"].filter(pc.and_(same, pc.equal(ballots["distance"], 0))).to_numpy()
    return np.bincount(twins, minlength=len(judged.queries)) > 0


def _independent(engine: Engine, training: Training, measure: Measure, block: Ints, nearest: Floats) -> Mask:
    """In turn, the examples of a block that have none added before them as near as their nearest kept one."""
    members = training.stand_ins(training.examples.take(np.sort(block)))
    queries = Queries.from_examples(training, block, leave_out=True)
    near = finder.find(engine, members, measure, queries, Request(None, None, nearest.clip(max=1e300))).sort_by("query")
    turns = np.argsort(block)[members.examples.rows_of(near["example"].to_numpy())]
    ends = np.searchsorted(near["query"].to_numpy(), np.arange(len(block) + 1))
    added = np.zeros(len(block), bool)
    for turn in range(len(block)):
        added[turn] = not added[turns[ends[turn] : ends[turn + 1]]].any()
    return added

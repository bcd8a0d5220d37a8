"""Learns attribute weights from the labels: mutual information, ReliefF and RReliefF, and NCA."""

import numpy as np

from knndb.common.arrays import Floats, Ints, spread_sample
from knndb.common.errors import KnnError
from knndb.distances.local.pairwise import Pairwise
from knndb.distances.measure import Measure, fit
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.tasks import CLASSIFY, REGRESS
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request
from knndb.storage.weights import Recipe

_INFORMATION_SAMPLE = 200_000
_NEIGHBOURS_SAMPLE, _ROWS_AT_ONCE = 10_000, 256
_SHUFFLES = 4
_MOST_BINS = 16
_RELIEF_SAMPLE, _RELIEF_K = 1000, 10
_MOST_CLASSES = 200


class NothingLearnedError(KnnError):
    pass


def learn(engine: Engine, training: Training, recipe: Recipe) -> dict[str, float]:
    """Weights by attribute name, the largest being 1."""
    scores = training.remember((recipe.method, recipe.regress), lambda: _scores(engine, training.sample(), recipe))
    if not (scores > 1e-12).any():
        raise NothingLearnedError("No attribute tells anything about the label, so every weight would be 0.")
    weights = (np.where(scores > 1e-12, scores, 0) / scores.max()) ** recipe.power
    names = [training.schema.attributes[slot].name for slot in training.schema.compared]
    return dict(zip(names, weights.round(6).tolist(), strict=True))


def _scores(engine: Engine, training: Training, recipe: Recipe) -> Floats:
    task = REGRESS if recipe.regress else CLASSIFY
    task.check(training, Settings())
    if recipe.method == "nca":
        from knndb import learning

        by_slot = learning.learn_weights(training, fit(training, Settings(), {}), recipe.regress)
        return np.array([by_slot[slot] for slot in training.schema.compared])
    rows = np.flatnonzero(training.examples.is_labelled)
    rows = rows[np.argsort(training.examples.draws[rows])]
    if recipe.method == "mutual-info":
        return _mutual_information(training, rows[:_INFORMATION_SAMPLE], recipe.regress)
    relief = _rrelieff if recipe.regress else _relieff
    return relief(engine, training, rows, fit(training, Settings(), {}))


def _mutual_information(training: Training, rows: Ints, regress: bool) -> Floats:
    """Less what shuffled labels score, so that an attribute gains nothing just by having many values."""
    examples, bins = training.examples, int(np.clip(np.sqrt(len(rows)) / 2, 2, _MOST_BINS))
    labels = _binned(examples.targets[rows], bins) if regress else examples.class_codes[rows].astype(np.int64)
    shuffled = [np.random.default_rng(seed).permutation(labels) for seed in range(_SHUFFLES)]
    scores = []
    for slot in training.schema.compared:
        attribute = training.schema.attributes[slot]
        if attribute.has_items or attribute.parts:
            scores.append(_information_in_neighbours(training, slot, rows, labels))
            continue
        values = _binned(examples.cells[rows, slot], len(rows) if attribute.has_words else bins)
        # The two marginal entropies are the same after a shuffle, so only the joint one matters.
        by_chance = np.mean([_joint_entropy(values, each) for each in shuffled])
        scores.append(by_chance - _joint_entropy(values, labels))
    return np.array(scores)


def _information_in_neighbours(training: Training, slot: int, rows: Ints, labels: Ints) -> float:
    """Values that seldom repeat have no bins. The label of the example that is nearest in this attribute stands in."""
    (local,) = (each for each in fit(training, Settings(), {}).locals if each.slot == slot)
    assert isinstance(local, Pairwise)
    rows, labels = rows[:_NEIGHBOURS_SAMPLE], labels[:_NEIGHBOURS_SAMPLE]
    is_known = ~np.isnan(training.examples.cells[rows, slot])
    if is_known.sum() < 2:
        return 0.0
    known, labels = training.cases.take(rows[is_known]), labels[is_known]
    nearest = []
    for number, apart in enumerate(local.comparer(training, known).blocks(known, _ROWS_AT_ONCE)):
        np.fill_diagonal(apart[:, number * _ROWS_AT_ONCE :], np.inf)
        nearest.append(apart.argmin(axis=1))
    told = labels[np.concatenate(nearest)]
    shuffled = [np.random.default_rng(seed).permutation(labels) for seed in range(_SHUFFLES)]
    by_chance = np.mean([_joint_entropy(told, each) for each in shuffled])
    return float(is_known.mean() * (by_chance - _joint_entropy(told, labels)))


def _binned(numbers: Floats, bins: int) -> Ints:
    """Bins of about equal count, or one for each value if there are few. Missing values share one more."""
    known = np.sort(numbers[~np.isnan(numbers)])
    edges = np.unique(known)
    if len(edges) > bins:
        edges = np.unique(known[spread_sample(len(known), bins)])
        # A value that fills many bins alone, such as 0, must not hide all those above it.
        after_least = np.searchsorted(known, edges[[0]], side="right").clip(max=len(known) - 1)
        edges = np.union1d(edges, known[after_least])
    return np.where(np.isnan(numbers), 0, np.searchsorted(edges, numbers, side="right"))


def _joint_entropy(values: Ints, labels: Ints) -> float:
    shares = np.unique(values * (labels.max() + 1) + labels, return_counts=True)[1] / len(values)
    return float(-(shares * np.log2(shares)).sum())


def _relieff(engine: Engine, training: Training, rows: Ints, measure: Measure) -> Floats:
    """Kononenko: the mean difference to the nearest misses of each class, less that to the nearest hits."""
    codes = training.examples.class_codes
    priors = np.bincount(codes[rows]) / len(rows)
    if not 1 < len(priors) <= _MOST_CLASSES:
        raise KnnError(
            f"ReliefF needs from 2 to {_MOST_CLASSES} classes, not {len(priors):,}. For a number, pass --regress."
        )
    sample, scores = rows[:_RELIEF_SAMPLE], np.zeros(len(training.schema.compared))
    for code, prior in enumerate(priors):
        owners, others = _nearest(engine, training, measure, sample, np.flatnonzero(codes == code))
        own = codes[sample[owners]]
        pull = np.where(own == code, -1, prior / (1 - priors[own])) / np.bincount(owners)[owners]
        scores += pull @ _differences(training, measure, sample[owners], others)
    return scores / len(sample)


def _rrelieff(engine: Engine, training: Training, rows: Ints, measure: Measure) -> Floats:
    """Robnik-Šikonja and Kononenko: P(attribute differs | label differs) - P(attribute differs | label same)."""
    targets, sample = training.examples.targets, rows[:_RELIEF_SAMPLE]
    owners, others = _nearest(engine, training, measure, sample, np.sort(rows))
    apart = np.abs(targets[sample[owners]] - targets[others]) / (np.ptp(targets[rows]) or 1)
    differences = _differences(training, measure, sample[owners], others)
    if not 0 < apart.sum() < len(apart):
        return np.zeros(differences.shape[1])
    scores: Floats = apart @ differences / apart.sum() - (1 - apart) @ differences / (1 - apart).sum()
    return scores


def _nearest(engine: Engine, training: Training, measure: Measure, sample: Ints, among: Ints) -> tuple[Ints, Ints]:
    """Pairs of a position in `sample` and the row of one of its neighbours."""
    members = training if len(among) == training.size else training.with_examples(training.examples.take(among))
    queries = Queries.from_examples(training, sample, leave_out=True)
    found = finder.find(engine, members, measure, queries, Request(_RELIEF_K, _RELIEF_K))
    found = found.sort_by([("query", "ascending"), ("place", "ascending")])
    return found["query"].to_numpy(), training.examples.rows_of(found["example"].to_numpy())


def _differences(training: Training, measure: Measure, firsts: Ints, seconds: Ints) -> Floats:
    """Relief's own diff(): from 0 to 1 for each pair and attribute, and the usual one where a value is missing."""
    local_of = {local.slot: local for local in measure.locals}
    columns = []
    for slot in training.schema.compared:
        local, numbers = local_of[slot], training.examples.cells[:, slot]
        if isinstance(local, Pairwise):
            apart: Floats = _compared(training, local, firsts, seconds) + 0 * (numbers[firsts] + numbers[seconds])
        else:
            apart = local.between(numbers[firsts, None], numbers[seconds, None])
        is_known = ~np.isnan(apart)
        usual = apart[is_known].mean() if is_known.any() else 0
        columns.append(np.where(is_known, apart, usual))
    return np.array(columns).T


def _compared(training: Training, local: Pairwise, firsts: Ints, seconds: Ints) -> Floats:
    if not len(firsts):
        return np.empty(0)
    asked, rows = np.unique(firsts, return_inverse=True)
    among, columns = np.unique(seconds, return_inverse=True)
    [apart] = local.comparer(training, training.cases.take(among)).blocks(training.cases.take(asked), len(asked))
    return apart[rows, columns]

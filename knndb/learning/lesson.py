"""What is to be learned, and the steps in order."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from knndb.common import limits
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.common.threads import blas_threads
from knndb.distances.learned import Adjustment, Learned
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.learning import nca, points
from knndb.learning.parts import Group, own_part
from knndb.learning.points import Points
from knndb.learning.sample import Sample, drawn_from
from knndb.learning.terms import AttributeTerm, ScoreTerm
from knndb.options.local_distances import SCORE

# An attribute that earns few points may still matter with others, so its weight starts only a little lower.
_FAITH_IN_POINTS = 0.15


@dataclass(frozen=True)
class Lesson:
    """Equal lessons on the same examples give the same result."""

    slots: tuple[int, ...]  # the attributes that count, by name
    labels_are_numbers: bool
    adjusts: bool
    group: int | None = None  # the slot of an attribute whose value ties examples together
    start: Measure | None = None  # to learn a distance: each attribute's usual local distance
    set_weights: frozenset[str] = frozenset()  # the folded names of the attributes whose weight stays as in `start`


def learn(training: Training, lesson: Lesson) -> Learned:
    sample = _sample(training, lesson.slots, lesson.labels_are_numbers, lesson.group)
    # A product that threads divide between them may round in another way.
    with blas_threads(1):
        additive = points.fit(sample, lesson.slots)
        measure, adjusting = None, 1.0
        if lesson.start is not None:
            measure, adjusting = _distance(sample, lesson, lesson.start, additive)
    if not lesson.adjusts:
        return Learned(measure)
    effects = additive.additive.times(np.array([[adjusting * sample.unit]]))
    return Learned(measure, Adjustment(effects, sample.in_percent, stops_at_0=not sample.has_negative_labels))


def learn_weights(training: Training, start: Measure, labels_are_numbers: bool) -> dict[int, float]:
    """For the local distances of `start` as they are, by slot. One that tells no examples apart weighs 0."""
    sample = _sample(training, tuple(start.own_slots), labels_are_numbers, group=None)
    varying = [local for local in start.active if any(len(np.unique(sample.cells[:, at])) > 1 for at in local.slots)]
    weights = dict.fromkeys(start.own_slots, 0.0)
    if varying:
        with blas_threads(1):
            fitted = nca.fit(sample, [Group(None, [own_part(sample, local, prior=1.0)]) for local in varying])
        weights.update({local.slot: float(own[0]) for local, own in zip(varying, fitted.weights, strict=True)})
    return weights


def _sample(training: Training, slots: tuple[int, ...], labels_are_numbers: bool, group: int | None) -> Sample:
    if len(slots) > limits.LEARNED_ATTRIBUTES:
        raise KnnError(
            f"Learning takes at most {limits.LEARNED_ATTRIBUTES:,} attributes, and there are {len(slots):,}. "
            "Give the others weight 0, or use another metric without --adjust."
        )
    return drawn_from(training, slots, labels_are_numbers, group)


def _distance(sample: Sample, lesson: Lesson, start: Measure, additive: Points) -> tuple[Measure, float]:
    """The measure, and what share of the difference in effects a label is best moved by under it."""
    if sample.schema.slots.get(SCORE) is not None:
        raise KnnError(f"A learned distance has a term named {SCORE!r}. Rename the column that has this name too.")

    def set_weight(local: LocalDistance) -> float | None:
        is_set = fold(sample.schema.attributes[local.slot].name) in lesson.set_weights
        return local.weight if is_set else None

    points_of = dict(additive.additive.parts)
    every_term = {
        each.slot: AttributeTerm(sample, each, len(start.active), points_of.get(each.slot)) for each in start.active
    }
    terms = {slot: term for slot, term in every_term.items() if len(term.group.priors)}
    if not terms:
        return start, 1.0
    score = ScoreTerm(additive)
    groups = []
    for usual in start.active:
        if usual.slot in terms:
            promise = additive.importances.get(usual.slot, 1.0) ** _FAITH_IN_POINTS
            groups.append(dataclasses.replace(terms[usual.slot].group, total=set_weight(usual), promise=promise))
    if score.group.fixed:
        groups.append(score.group)
    fitted = nca.fit(sample, groups, additive.sums_by_fold[:, :, 0] if lesson.adjusts else None)

    weights_of = dict(zip(terms, fitted.weights, strict=False))
    locals_: list[LocalDistance] = []
    for usual in start.locals:
        if usual.slot in terms:
            locals_ += terms[usual.slot].local_distances(weights_of[usual.slot])
        else:
            locals_.append(dataclasses.replace(usual, weight=set_weight(usual) or 0.0))
    learned_score = score.score(fitted.weights[-1]) if score.group.fixed else None
    return dataclasses.replace(start, locals=tuple(locals_), score=learned_score), fitted.adjusting

"""One prototype for each class: its centroid or its medoid."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np

from knndb.columns.parts import own_numbers
from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, Ints, Mask
from knndb.distances import registry
from knndb.distances.local.base import LocalDistance
from knndb.distances.local.compound import Compound
from knndb.distances.measure import Measure, usual_kind
from knndb.examples.batch import Examples
from knndb.examples.hashing import ContentHasher, draws_of
from knndb.examples.training import Training
from knndb.index.layout import wide_locals
from knndb.options.settings import TOLERANCE
from knndb.search import finder, strategy
from knndb.search.batch import QueryBatch
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request

_TRIED_EARLY = 32
_SMALL_CLASS, _SMALL_CLASSES_AT_ONCE = 400, 200


def find(engine: Engine, training: Training, measure: Measure, method: str) -> Examples:
    if method == "centroid":
        return training.remember(("centroids", measure), lambda: _centroids(training, measure))
    return training.remember(("medoids", measure), lambda: _medoids(engine, training, measure))


def _members(examples: Examples) -> Sequence[Ints]:
    order = np.argsort(examples.class_codes, kind="stable")
    starts = np.searchsorted(examples.class_codes[order], np.arange(len(examples.classes)))
    _unlabelled, *classes = np.split(order, starts)
    return classes


def _centroids(training: Training, measure: Measure) -> Examples:
    """Their keys are negative, since they are no stored examples."""
    examples, attributes = training.examples, training.schema.attributes
    members = _members(examples)
    fitted = {local.slot: type(local) for local in reversed(measure.locals)}  # of two, the first is its own
    cells = np.empty((len(members), len(attributes)))
    for slot, attribute in enumerate(attributes):
        distance = fitted.get(slot) or registry.class_of(usual_kind(attribute))
        if issubclass(distance, Compound) and not fitted.keys() & training.schema.parts(slot):
            parts = training.schema.parts(slot)
            cells[:, parts] = [
                _centre_of_parts(distance, examples.cells[rows, parts.start : parts.stop]) for rows in members
            ]
        elif not attribute.parts and (attribute.part_of is None or slot in fitted):
            cells[:, slot] = [_centre(distance, attribute, examples.cells[rows, slot]) for rows in members]
    for slot in training.schema.compounds:
        cells[:, slot] = own_numbers(attributes[slot], cells[:, training.schema.parts(slot)])
    keys = np.arange(-len(cells), 0, dtype=np.int32)
    targets = examples.targets[[rows[0] for rows in members]]
    draws = draws_of(ContentHasher(training.schema).of(cells, examples.classes), copies=1)
    return Examples(keys, cells, examples.classes, targets, draws)


def _centre(distance: type[LocalDistance], attribute: Attribute, numbers: Floats) -> float:
    known = np.sort(numbers[~np.isnan(numbers)])
    return distance.centre(attribute, known) if len(known) else np.nan


def _centre_of_parts(distance: type[Compound], parts: Floats) -> Floats:
    known = parts[~np.isnan(parts).any(axis=1)]
    return distance.centre_of_parts(known[np.lexsort(known.T[1::-1])]) if len(known) else parts[0] * np.nan


def _medoids(engine: Engine, training: Training, measure: Measure) -> Examples:
    without_cluster = Engine(engine.store, engine.progress, threads=engine.threads)
    examples, rows, small = training.examples, [], []
    can_share_a_scan = not (measure.skip or measure.with_lists or wide_locals(measure, training))
    for members in _members(examples):
        if can_share_a_scan and len(members) <= _SMALL_CLASS:
            small.append(members)
        else:
            one_class = training.with_examples(examples.take(members))
            rows.append(members[_medoid(without_cluster, one_class, measure)])
    for first in range(0, len(small), _SMALL_CLASSES_AT_ONCE):
        classes = small[first : first + _SMALL_CLASSES_AT_ONCE]
        rows += _medoids_by_one_scan(without_cluster, training, measure, classes)
    return examples.take(np.sort(rows))


def _medoids_by_one_scan(engine: Engine, training: Training, measure: Measure, classes: list[Ints]) -> list[int]:
    """A small class takes longer to plan a search for than to scan."""
    rows = np.sort(np.concatenate(classes))
    members, positions = training.with_examples(training.examples.take(rows)), np.arange(len(rows))
    everyone = Queries.from_examples(members, positions, leave_out=False)
    shortlist = strategy.choose(engine, members, measure, everyone, Request(None, None, scan=True, same_class=True))
    means = np.empty(len(rows))
    for done, found in finder.in_batches(engine, shortlist, positions, QueryBatch.mean_distances, len(rows)):
        means[done] = found
    draws = training.examples.draws
    return [own[_least(means[np.searchsorted(rows, own)], draws[own])] for own in classes]


def _least(means: Floats, draws: Ints) -> int:
    best = np.flatnonzero(means <= means.min() * (1 + TOLERANCE))
    return int(best[np.argmin(draws[best])])


def _medoid(engine: Engine, members: Training, measure: Measure) -> int:
    """Ever tighter floors under the examples' mean distances rule most of them out before SQL works any out."""
    everyone = Queries.from_examples(members, np.arange(members.size), leave_out=False)
    others = members
    if measure.is_linear and not measure.skip and measure.score is None and measure.slots == measure.own_slots:
        # A sum of terms has the same mean however the columns are paired up, and sorted ones make thin boxes.
        sorted_cells = np.sort(members.examples.cells, axis=0)
        others = members.with_examples(dataclasses.replace(members.examples, cells=sorted_cells))
    shortlist = strategy.choose(engine, others, measure, everyone, Request(None, None), may_sample=False)
    means = np.full(members.size, np.inf)

    def work_out(rows: Ints, step: Callable[[QueryBatch], Floats], into: Floats, batch: int) -> None:
        if not len(rows):
            return
        for done, found in finder.in_batches(engine, shortlist, rows, step, batch):
            into[done] = found

    waiting = np.flatnonzero(members.examples.copy_numbers(measure.slots) == 1)
    if measure.skip:
        waiting = waiting[_has_most_in_common(members.examples, measure)[waiting]]
    for level in shortlist.mean_floor_levels():
        floors = np.zeros(members.size)
        work_out(waiting, functools.partial(QueryBatch.mean_floors, level=level), floors, 8192)
        likeliest, waiting = np.split(waiting[np.argsort(floors[waiting])], [_TRIED_EARLY])
        work_out(likeliest, QueryBatch.mean_distances, means, shortlist.largest_scan)
        waiting = waiting[floors[waiting] <= means.min() * (1 + 1e-6)]
    work_out(waiting, QueryBatch.mean_distances, means, shortlist.largest_scan)
    return _least(means, members.examples.draws)


def _has_most_in_common(examples: Examples, measure: Measure) -> Mask:
    """A mean leaves out the pairs that share no attribute, so only those with the fewest such pairs compete."""
    known = ~np.isnan(examples.cells[:, measure.own_slots])
    patterns, pattern_of, sizes = np.unique(np.packbits(known, axis=1), axis=0, return_inverse=True, return_counts=True)
    partners = np.array([sizes[(patterns & pattern).any(axis=1)].sum() for pattern in patterns])
    is_best: Mask = (partners == partners.max())[pattern_of.ravel()]
    return is_best

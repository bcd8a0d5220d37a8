"""One prototype for each class: its centroid or its medoid."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

import numpy as np

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, Ints, Mask
from knndb.distances.measure import Measure
from knndb.examples.batch import Examples, draws_for
from knndb.examples.training import Training
from knndb.options.settings import TOLERANCE
from knndb.search import finder, strategy
from knndb.search.batch import Batch
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request

_TRIED_EARLY = 32


def find(engine: Engine, training: Training, measure: Measure, method: str) -> Examples:
    if method == "centroid":
        return training.remember(("centroids", measure), lambda: _centroids(training, measure))
    return training.remember(("medoids", measure), lambda: _medoids(engine, training, measure))


def _members(examples: Examples) -> Sequence[Ints]:
    order = np.argsort(examples.class_codes, kind="stable")
    return np.split(order, np.searchsorted(examples.class_codes[order], np.arange(len(examples.classes))))[1:]


def _centroids(training: Training, measure: Measure) -> Examples:
    """Their keys are negative, since they are no stored examples."""
    examples, attributes = training.examples, training.schema.attributes
    members = _members(examples)
    by_overlap = {local.slot for local in measure.locals if local.kind == "overlap"}
    cells = np.empty((len(members), len(attributes)))
    for slot, attribute in enumerate(attributes):
        cells[:, slot] = [_centre(attribute, examples.cells[rows, slot], slot in by_overlap) for rows in members]
    keys = np.arange(-len(cells), 0, dtype=np.int32)
    targets = examples.targets[[rows[0] for rows in members]]
    return Examples(keys, cells, examples.classes, targets, draws_for(training.schema, cells, examples.classes, keys))


def _centre(attribute: Attribute, numbers: Floats, is_by_overlap: bool) -> float:
    known = np.sort(numbers[~np.isnan(numbers)])
    if not len(known):
        return np.nan
    if attribute.type == "nominal" or is_by_overlap or attribute.distance:
        return _mode(attribute, known)
    if attribute.type == "ordinal":
        return float(known[(len(known) - 1) // 2])
    return float(known[0] + (known - known[0]).mean())


def _mode(attribute: Attribute, known: Floats) -> float:
    """Among equally frequent values, the least number or the first word by name."""
    values, counts = np.unique(known, return_counts=True)
    modes = values[counts == counts.max()]
    if attribute.type != "nominal":
        return float(modes[0])
    words = attribute.words.keys.take(modes.astype(int)).to_pylist()
    return float(modes[words.index(min(words))])


def _medoids(engine: Engine, training: Training, measure: Measure) -> Examples:
    local = Engine(engine.store, engine.progress, threads=engine.threads)
    examples = training.examples
    rows = [
        members[_medoid(local, training.stand_ins(examples.take(members)), measure)] for members in _members(examples)
    ]
    return examples.take(np.sort(rows))


def _medoid(engine: Engine, members: Training, measure: Measure) -> int:
    """Ever tighter floors under the examples' mean distances rule most of them out before SQL works any out."""
    everyone = Queries.from_examples(members, np.arange(members.size), leave_out=False)
    others = members
    if measure.form == "sum" and measure.power == 1 and not measure.skip:
        # A sum of terms has the same mean however the columns are paired up, and sorted ones make thin boxes.
        others = members.stand_ins(dataclasses.replace(members.examples, cells=np.sort(members.examples.cells, axis=0)))
    shortlist = strategy.choose(engine, others, measure, everyone, Request(None, None), pilot=False)
    means = np.full(members.size, np.inf)

    def work_out(rows: Ints, step: Callable[[Batch], Floats], into: Floats, batch: int) -> None:
        for done, found in finder.in_batches(engine, shortlist, rows, step, batch) if len(rows) else ():
            into[done] = found

    waiting = np.flatnonzero(members.examples.copy_numbers(local.slot for local in measure.active) == 1)
    if measure.skip:
        waiting = waiting[_has_most_in_common(members.examples, measure)[waiting]]
    for level in shortlist.mean_floor_levels():
        floors = np.zeros(members.size)
        work_out(waiting, functools.partial(Batch.mean_floors, level=level), floors, 8192)
        likeliest, waiting = np.split(waiting[np.argsort(floors[waiting])], [_TRIED_EARLY])
        work_out(likeliest, Batch.mean_distances, means, shortlist.largest_scan)
        waiting = waiting[floors[waiting] <= means.min() * (1 + 1e-6)]
    work_out(waiting, Batch.mean_distances, means, shortlist.largest_scan)
    best = np.flatnonzero(means <= means.min() * (1 + TOLERANCE))
    return int(best[np.argmin(members.examples.draws[best])])


def _has_most_in_common(examples: Examples, measure: Measure) -> Mask:
    """A mean leaves out the pairs that share no attribute, so only those with the fewest such pairs compete."""
    known = ~np.isnan(examples.cells[:, [local.slot for local in measure.active]])
    patterns, pattern_of, sizes = np.unique(np.packbits(known, axis=1), axis=0, return_inverse=True, return_counts=True)
    partners = np.array([sizes[(patterns & pattern).any(axis=1)].sum() for pattern in patterns])
    is_best: Mask = (partners == partners.max())[pattern_of.ravel()]
    return is_best

"""Finds the queries that are unlike the examples. Each is judged by itself, whatever the others hold."""

import dataclasses
import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled_ends
from knndb.common.arrays import Floats, Ints, floats, mask
from knndb.examples.stored import StoredTraining
from knndb.examples.training import Training
from knndb.options.local_distances import SCORE
from knndb.prediction.model import Answer
from knndb.runs import saving
from knndb.search import finder

# A value is far out beyond a margin of this many ranges: the fewer the examples, the wider.
_NARROWEST_MARGIN, _WIDEST_MARGIN = 0.5, 3.0
_FALSE_ALARMS = 0.001
# A model's fence stands this many times as far out as this quantile of held-out examples' nearest distances.
_FENCE_FACTOR, _FENCE_QUANTILE = 2, 0.99


def fence_for(nearest: Floats) -> float | None:
    """`nearest` is each held-out example's distance to its nearest neighbour, or NaN if it has none."""
    known = nearest[~np.isnan(nearest)]
    return _FENCE_FACTOR * float(np.quantile(known, _FENCE_QUANTILE)) if len(known) else None


def marked(found: Answer, training: StoredTraining, fence: float | None) -> Answer:
    """The answer with `outlier` set for every kind of outlier, and a `reason` for each."""
    predictions = found.outcome.predictions
    reasons: dict[int, str] = {}
    is_blank = finder.blank(found.queries, found.measure)
    for row in np.flatnonzero(mask(predictions["outlier"])).tolist():
        reasons[row] = "no known value" if is_blank[row] else "no neighbours"
    if fence is not None:
        reasons.update(_beyond_fence(found, training, fence))
    for slot, rows in reversed(far_out(found, training).items()):
        attribute = training.schema.attributes[slot]
        reasons.update(
            dict.fromkeys(rows, f"{attribute.name} far outside {spelled_ends(attribute, usual_ends(attribute))}")
        )
    by_query = np.full(len(predictions), None)
    by_query[list(reasons)] = list(reasons.values())
    reason = pa.array(by_query, pa.string())
    predictions = predictions.drop_columns("outlier").append_column("outlier", reason.is_valid())
    outcome = dataclasses.replace(found.outcome, predictions=predictions.append_column("reason", reason))
    return dataclasses.replace(found, outcome=outcome)


def far_out(found: Answer, training: Training) -> dict[int, Ints]:
    """For each attribute that has any, the queries whose value is far from every example's."""
    if found.measure.form == "cosine":  # only a query's direction counts
        return {}
    slots = sorted({local.slot for local in found.measure.active if local.flags_far_values})
    slots = [slot for slot in slots if training.schema.attributes[slot].summary.known]
    rows = {slot: _far_values(training, slot, found.queries.cells[:, slot], len(slots)) for slot in slots}
    for location in (local.slot for local in found.measure.active if local.kind == "location"):
        rows.update(_far_places(training, location, found.queries.cells, len(slots) + 2))
    return {slot: far for slot, far in rows.items() if len(far)}


def _far_places(training: Training, location: int, cells: Floats, attributes: int) -> dict[int, Ints]:
    """A longitude must be far however it is counted, so that the date line sets nothing apart."""
    if not training.schema.attributes[location].summary.known:
        return {}
    latitude, longitude = training.schema.parts(location)
    far = {slot: _far_values(training, slot, cells[:, slot], attributes) for slot in (location, latitude, longitude)}
    return {latitude: far[latitude], longitude: np.intersect1d(far[longitude], far[location])}


def usual_ends(attribute: Attribute) -> tuple[float, float]:
    """The range of the examples without their wild values, widened to any that was declared."""
    low, high = attribute.summary.usual_low, attribute.summary.usual_high
    declared_low, declared_high = attribute.range or (low, high)
    return min(low, declared_low), max(high, declared_high)


def _far_values(training: Training, slot: int, values: Floats, attributes: int) -> Ints:
    attribute = training.schema.attributes[slot]
    low, high = usual_ends(attribute)
    if low == high:  # a constant has no scale to be far on
        return np.empty(0, int)
    margin = _margin(attribute.summary.known, attributes) * (high - low)
    rows = np.flatnonzero((values < low - margin) | (values > high + margin))
    if len(rows) and attribute.summary.has_wild_values:
        wild = floats(training.wild_values(slot)["number"])
        wild_nearby = np.searchsorted(wild, values[rows] + margin) - np.searchsorted(wild, values[rows] - margin)
        rows = rows[wild_nearby == 0]
    return rows


def _margin(examples: int, attributes: int) -> float:
    """Under an exponential tail, a value passes the largest of n by m ranges once in n^(1 + m) times."""
    ranges = math.log(attributes / _FALSE_ALARMS) / math.log(max(examples, 2)) - 1
    return min(max(ranges, _NARROWEST_MARGIN), _WIDEST_MARGIN)


def _beyond_fence(found: Answer, training: StoredTraining, fence: float) -> dict[int, str]:
    """Each reason names the attribute that adds most to the distance from the nearest neighbour."""
    neighbours = found.outcome.neighbours
    nearest = neighbours.filter(pc.and_(pc.equal(neighbours["place"], 1), pc.greater(neighbours["distance"], fence)))
    if not len(nearest):
        return {}
    only_those = dataclasses.replace(found, outcome=dataclasses.replace(found.outcome, neighbours=nearest))
    with training.in_a_store(only_those.neighbour_keys) as held:
        parts = saving.as_if_stored("contributions", held.store, held.dataset, only_those)
    parts = parts.filter(pc.not_equal(parts["attribute"], SCORE))
    rising = parts.sort_by([("share", "ascending"), ("attribute", "descending")])
    largest = dict(zip(rising["query"].to_pylist(), rising["attribute"].to_pylist(), strict=True))
    rows = nearest["query"].to_pylist()
    names = found.queries.names().take(rows).to_pylist()
    return {row: f"far from its neighbours, most in {largest[name]}" for row, name in zip(rows, names, strict=True)}

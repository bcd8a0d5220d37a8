"""How far a run's queries are from its examples, attribute by attribute."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import special

from knndb.common.arrays import Floats, Ints
from knndb.distances.bags import bags_in
from knndb.distances.frequent import common_values, position_among
from knndb.distances.local.vector import Vector
from knndb.examples.cases import Cases

MOST_CASES = 20_000
_BINS, _MOST_WORDS = 10, 30
# An attribute has drifted if so large a share of the queries is out of place, and chance would seldom do that.
_LEAST_SHIFT, _FALSE_ALARMS = 0.1, 0.01


def drift(examples: Cases, queries: Cases) -> list[dict[str, Any]]:
    """Each compared attribute, its shift and whether it has drifted; the largest shift first."""
    rows, compared = [], examples.schema.compared
    for slot in compared:
        before, after = _counts(examples, queries, slot)
        shift, chance = _compared(before, after, len(examples), len(queries))
        has_drifted = shift >= _LEAST_SHIFT and chance < _FALSE_ALARMS / len(compared)
        rows.append({"attribute": examples.schema.attributes[slot].name, "shift": shift, "drifted": has_drifted})
    return sorted(rows, key=lambda row: (not row["drifted"], -row["shift"], row["attribute"]))


def _compared(before: Floats, after: Floats, examples: int, queries: int) -> tuple[float, float]:
    """The total variation between two histograms, and the chance of a χ² as large between so many cases."""
    shares, other_shares = before / before.sum(), after / after.sum()
    pooled = (examples * shares + queries * other_shares) / (examples + queries)
    is_used = pooled > 0
    chi_squared = ((shares - other_shares)[is_used] ** 2 / pooled[is_used]).sum() / (1 / examples + 1 / queries)
    chance = special.chdtrc(max(is_used.sum() - 1, 1), chi_squared)
    return float(np.abs(shares - other_shares).sum() / 2), float(chance)


def _counts(examples: Cases, queries: Cases, slot: int) -> list[Floats]:
    """Both sides' histograms. Each bin should expect a few queries, or χ² would cry wolf."""
    attribute, bins = examples.schema.attributes[slot], int(np.clip(len(queries) // 10, 2, _MOST_WORDS))
    if attribute.has_items:
        return _item_counts(examples, queries, slot, bins)
    cells = np.concatenate([each.cells[:, slot : slot + 1 + attribute.parts] for each in (examples, queries)])
    if attribute.has_codes:
        places = _by_word(cells[:, 0], len(examples), bins)
    elif attribute.type == "location":
        places = 6 * _by_quantile(cells[:, 1], len(examples), min(bins, 3)) + _by_quantile(
            cells[:, 2], len(examples), min(bins, 3)
        )
    else:
        numbers = _towards_the_middle(cells[:, 1:], len(examples)) if attribute.parts else cells[:, 0]
        places = _by_quantile(numbers, len(examples), min(bins, _BINS))
    return [np.bincount(each, minlength=places.max() + 1).astype(float) for each in np.split(places, [len(examples)])]


def _by_quantile(numbers: Floats, examples: int, bins: int) -> Ints:
    """The examples come first. Gaps have the bin 0."""
    known = numbers[:examples][~np.isnan(numbers[:examples])]
    if not len(known):
        return np.where(np.isnan(numbers), 0, 1)
    edges = np.unique(np.quantile(known, np.arange(1, bins) / bins, method="lower"))
    # An odd place is on an edge. That is a bin of its own if many have the value, as they may have 0.
    places = np.searchsorted(edges, numbers, "left") + np.searchsorted(edges, numbers, "right")
    is_common = np.array([np.mean(known == edge) > 1 / (2 * bins) for edge in edges])
    places -= (places % 2 == 1) & ~is_common[(places // 2).clip(max=len(edges) - 1)]
    return np.where(np.isnan(numbers), 0, places + 1)


def _by_word(codes: Floats, examples: int, bins: int) -> Ints:
    """Each common word has a bin; so have the gaps, and all the other words together."""
    common, _ = common_values(codes[:examples], bins)
    return np.where(np.isnan(codes), 0, position_among(common, codes) + 2)


def _towards_the_middle(vectors: Floats, examples: int) -> Floats:
    directions = Vector.directions(vectors)
    cosines: Floats = directions @ np.nansum(directions[:examples], axis=0)
    return cosines


def _item_counts(examples: Cases, queries: Cases, slot: int, bins: int) -> list[Floats]:
    """How many have each common item; then the other items together, and the empty bags."""
    sides = [bags_in(examples, slot), bags_in(queries, slot)]
    counted = pa.table({"item": sides[0].items, "holders": sides[0].holders()})
    commonest = pc.sort_indices(counted, [("holders", "descending"), ("item", "ascending")])[:bins]
    histograms = []
    for bags in sides:
        common = bags.over(sides[0].items.take(commonest)).sign().sum(axis=0)
        histograms.append(np.r_[common, bags.sizes.sum() - common.sum(), np.sum(bags.sizes == 0)].astype(float))
    return histograms

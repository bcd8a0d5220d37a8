"""The definitions of docs/methods.md, written plainly in NumPy. It shares no code with knndb."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

TOLERANCE = 1e-9
SCALES = {"mixed": "robust", "gower": "range", "heom": "range", "hvdm": "4std"}
POWERS = {"euclidean": 2, "heom": 2, "hvdm": 2}


@dataclass
class Data:
    """Columns by name: numbers with NaN for a gap, or objects with None."""

    columns: dict
    labels: np.ndarray
    levels: dict = field(default_factory=dict)
    ranges: dict = field(default_factory=dict)
    formulas: dict = field(default_factory=dict)  # for a column with a distance of its own, that of two values

    def rows(self):
        rows = [{name: column[at] for name, column in self.columns.items()} for at in range(len(self.labels))]
        return [{**row, "label": label} for row, label in zip(rows, self.labels, strict=True)]


def is_gap(value):
    return value is None or (isinstance(value, float) and np.isnan(value))


def without_wild_values(known):
    """Grow a range from the median, one nearest value at a time, until it is most of them and cut off."""
    values = np.unique(known)
    first = last = np.searchsorted(values, np.sort(known)[(len(known) - 1) // 2])
    while len(known) >= 20 and (first > 0 or last < len(values) - 1):
        below = values[first] - values[first - 1] if first > 0 else np.inf
        above = values[last + 1] - values[last] if last < len(values) - 1 else np.inf
        if min(below, above) > 5 * (values[last] - values[first]) and last - first + 1 >= 5:
            rest = known[(known >= values[first]) & (known <= values[last])]
            if len(rest) >= 0.6 * len(known):
                return rest
        first, last = (first - 1, last) if below <= above else (first, last + 1)
    return known


def numeric_distance(values, query, scaling, declared, unit_gap):
    known = values[~np.isnan(values)]
    if scaling == "robust":
        known, scaling = without_wild_values(known), "range"
    low, high = declared or (known.min(), known.max())
    if scaling == "rank":
        distinct = np.unique(known)
        middles = (
            np.searchsorted(np.sort(known), distinct) + np.searchsorted(np.sort(known), distinct, "right") - 1
        ) / 2
        quantiles = middles / max(len(known) - 1, 1)
        apart = np.abs(np.interp(values, distinct, quantiles) - np.interp(query, distinct, quantiles))
        return np.where(np.isnan(values + query), np.nan, apart), 1
    deviation = (known - known.min()).std()
    scale = {"none": 1, "range": high - low, "std": deviation, "4std": 4 * deviation}[scaling]
    if scale == 0:
        return 0 * (values - query), 1
    far_end = 0 if np.isnan(query) else max(query - min(low, known.min()), max(high, known.max()) - query)
    return np.abs(values - query) / scale, 1 if unit_gap else max(high - low, far_end) / scale


def value_differences(values, labels, query, is_hvdm, smoothing):
    classes = sorted({label for label in labels if label is not None})
    pairs = Counter((value, label) for value, label in zip(values, labels, strict=True) if None not in (value, label))
    overall = np.array([sum(n for (_, label), n in pairs.items() if label == each) for each in classes]) / pairs.total()

    def shares(value):
        counts = np.array([pairs[value, each] for each in classes]) + smoothing * overall
        return counts / counts.sum() if counts.sum() else overall * (not is_hvdm)

    apart = {value: shares(value) - shares(query) for value in set(values)}
    size = {value: np.sqrt((it**2).sum()) if is_hvdm else np.abs(it).sum() / 2 for value, it in apart.items()}
    return np.array([size[value] for value in values])


def by_formula(formula, values, query):
    if is_gap(query):
        return np.full(len(values), np.nan)
    apart = {value: np.nan if is_gap(value) else formula(query, value) for value in set(values)}
    return np.array([apart[value] for value in values])


def local_distance(data, name, query, metric, scale, vdm, smoothing):
    """The distances where both values are known, NaN elsewhere, and the distance of a gap."""
    values = data.columns[name]
    if name in data.formulas and metric != "hamming":
        return by_formula(data.formulas[name], values.tolist(), query), 1
    if values.dtype != object:
        if metric == "hamming":
            return np.where(np.isnan(values + query), np.nan, values != query), 1
        scaling = scale or SCALES.get(metric, "none")
        return numeric_distance(values, query, scaling, data.ranges.get(name), metric in ("heom", "hvdm"))
    if query is None:
        return np.full(len(values), np.nan), 1
    if name in data.levels and metric != "hamming":
        position = {level: at for at, level in enumerate(data.levels[name])}
        apart = np.array([abs(position.get(value, 0) - position[query]) for value in values]) / (len(position) - 1)
    elif vdm or metric == "hvdm":
        apart = value_differences(values, data.labels, query, metric == "hvdm", smoothing)
    else:
        apart = 1.0 * (values != query)
    return np.where(np.equal(values, None), np.nan, apart), 1


def distances(
    data, query, metric="mixed", p=2, scale=None, missing=None, average=False, vdm=False, smoothing=0, weights=None
):
    """From one query to every example; NaN for a pair with nothing in common."""
    weight = {name: (weights or {}).get(name, 1) for name in data.columns}
    names = [name for name in data.columns if weight[name]]
    if all(is_gap(query[name]) for name in names):
        return np.full(len(data.labels), np.nan)
    w = np.array([weight[name] for name in names])[:, None]
    if metric == "cosine":
        examples, asked = (
            np.array([data.columns[name] for name in names]),
            np.array([[query[name]] for name in names]),
        )
        lengths = np.sqrt((w * examples**2).sum(0) * (w * asked**2).sum())
        found = 1 - (w * examples * asked).sum(0) / np.where(lengths, lengths, 1)
        return np.where((found < 1e-14) | (examples == asked).all(0), 0, found)
    skip = (missing or ("skip" if metric == "gower" else "far")) == "skip"
    local = [local_distance(data, name, query[name], metric, scale, vdm, smoothing) for name in names]
    d = np.array([apart if skip else np.where(np.isnan(apart), gap, apart) for apart, gap in local])
    used = (w * ~np.isnan(d)).sum(0)
    used = np.where(used, used, np.nan)
    if metric == "chebyshev":
        return np.nan_to_num(w * d).max(0) + 0 * used
    power = p if metric == "minkowski" else POWERS.get(metric, 1)
    mean = np.nansum(w * d**power, 0) / used
    return (mean if average or metric in ("mixed", "gower") else mean * w.sum()) ** (1 / power)


def neighbours(found, k=None, radius=None):
    """The rows of the neighbours, ties included, nearest first."""
    rows = np.flatnonzero(~np.isnan(found))
    rows = rows[np.argsort(found[rows], kind="stable")]
    if radius is not None:
        rows = rows[found[rows] <= radius * (1 + TOLERANCE)]
    if k is not None and len(rows) > k:
        rows = rows[found[rows] <= found[rows[k - 1]] * (1 + TOLERANCE)]
    return rows


def votes(d, rule="majority", fuzzifier=2):
    if rule == "majority" or (rule == "dudani" and d.max() <= d.min() * (1 + TOLERANCE)):
        return np.ones(len(d))
    if rule == "dudani":
        return (d.max() - d) / (d.max() - d.min())
    return 1.0 * (d == 0) if d.min() == 0 else 1 / d ** (1 if rule == "inverse" else 2 / (fuzzifier - 1))


def classify(labels, rows, d, weights, memberships=None):
    """The winner and each class's share."""
    sizes, scores = Counter(label for label in labels if label is not None), Counter()
    for row, weight in zip(rows, weights, strict=True):
        for label, membership in (memberships[row] if memberships else {labels[row]: 1}).items():
            scores[label] += weight * membership
    tied = [label for label in scores if scores[label] >= max(scores.values()) * (1 - TOLERANCE)]
    nearest = {
        label: min((each for row, each in zip(rows, d, strict=True) if labels[row] == label), default=np.inf)
        for label in tied
    }
    tied = [label for label in tied if nearest[label] <= min(nearest.values()) * (1 + TOLERANCE)]
    return min(tied, key=lambda label: (-sizes[label], label)), {
        label: scores[label] / scores.total() for label in scores
    }


def keller(labels, row, own_neighbours):
    memberships = Counter({labels[row]: 0.51})
    for other in own_neighbours:
        memberships[labels[other]] += 0.49 / len(own_neighbours)
    return memberships


def weighted_median(values, weights):
    order = np.argsort(values)
    values, so_far = values[order], np.cumsum(weights[order]) / weights.sum()
    return (values[so_far >= 0.5 - TOLERANCE][0] + values[so_far > 0.5 + TOLERANCE][0]) / 2


def nearest_ten(points, row, among):
    """Their rows, and their range-scaled differences from `row` in each attribute."""
    others = np.setdiff1d(among, [row])
    differences = np.abs(points[others] - points[row]) / np.ptp(points, axis=0)
    best = np.argsort(differences.sum(1))[:10]
    return others[best], differences[best]


def relieff(points, labels):
    priors, scores = np.bincount(labels) / len(labels), 0
    for row, own in enumerate(labels):
        for label, prior in enumerate(priors):
            mean = nearest_ten(points, row, np.flatnonzero(labels == label))[1].mean(0)
            scores += -mean if label == own else mean * prior / (1 - priors[own])
    return scores / len(points)


def rrelieff(points, targets):
    label_differs = attribute_differs = both_differ = 0
    for row, target in enumerate(targets):
        others, differences = nearest_ten(points, row, np.arange(len(points)))
        apart = np.abs(targets[others] - target) / np.ptp(targets)
        label_differs += apart.mean()
        attribute_differs += differences.mean(0)
        both_differ += apart @ differences / 10
    return both_differ / label_differs - (attribute_differs - both_differ) / (len(points) - label_differs)

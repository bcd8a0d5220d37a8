"""Works a metric out for a set of examples: each attribute's kind of distance, weight, scale and gap."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from knndb.columns.schema import Attribute
from knndb.common import limits
from knndb.common.arrays import Floats
from knndb.common.errors import KnnError, listing
from knndb.common.text import fold
from knndb.examples.training import Tally, Training
from knndb.options.settings import METRICS, Settings

CLASS_SHARE_KINDS = ("vdm", "hvdm")


@dataclass(frozen=True)
class Local:
    """One attribute's part in a distance; sql/distance.sql says what each field does."""

    slot: int
    kind: str  # difference, rank, overlap, edit, table, vdm or hvdm
    weight: float
    scale: float = 1.0
    gap: float | None = 1.0
    low: float | None = None
    high: float | None = None
    # For rank, the distinct values and their quantiles. For vdm and hvdm, each word's class shares,
    # and a last row for words never seen.
    lookup: tuple[Floats, Floats] | None = field(default=None, compare=False, repr=False)

    def stand_ins(self, numbers: Floats) -> Floats:
        """A row of coordinates for each number, NaN where it is missing."""
        assert self.lookup is not None
        known, coordinates = self.lookup
        if self.kind == "rank":
            found: Floats = np.interp(numbers, known, coordinates)[:, None]
        else:
            codes = np.where((numbers >= 0) & (numbers < len(known)), numbers, -1)
            found = coordinates[codes.astype(np.int64)]
        found[np.isnan(numbers)] = np.nan
        return found


@dataclass(frozen=True)
class Measure:
    """Equal measures on the same examples give equal distances, so one can name what was built for it."""

    metric: str
    form: str  # sum, largest or cosine
    power: float
    average: bool
    skip: bool
    smoothing: float
    locals: tuple[Local, ...]  # by attribute name, so that no sum depends on the order of the columns

    @cached_property
    def active(self) -> list[Local]:
        return [local for local in self.locals if local.weight > 0]

    @cached_property
    def all_weight(self) -> float:
        return math.fsum(local.weight for local in self.locals)

    @property
    def divisor(self) -> float:
        return self.all_weight if self.average else 1.0

    def columns(self, local: Local) -> list[str]:
        """The names of the columns that a search compares for an attribute."""
        if local.kind in CLASS_SHARE_KINDS and local.lookup is not None:
            return [f"c{local.slot}_{position}" for position in range(local.lookup[1].shape[1])]
        return [f"c{local.slot}" if local.kind == "rank" or self.form == "cosine" else f"a{local.slot}"]

    def coordinates(self, cells: Floats) -> dict[str, Floats]:
        """Those columns' values."""
        found: dict[str, Floats] = {}
        for local in self.active:
            numbers = cells[:, local.slot]
            values = [numbers] if local.lookup is None else local.stand_ins(numbers).T
            found.update(zip(self.columns(local), values, strict=True))
        return self._to_unit_length(found) if self.form == "cosine" else found

    def _to_unit_length(self, found: dict[str, Floats]) -> dict[str, Floats]:
        squares = np.zeros(len(next(iter(found.values()))))
        for local, values in zip(self.active, found.values(), strict=True):
            squares += np.fmax(local.weight * (values / local.scale) ** 2, 0)
        lengths = np.where(squares > 0, np.sqrt(squares), 1)
        return {name: values / lengths for name, values in found.items()} | {"is_zero": 1.0 * (squares == 0)}

    def stretch(self, local: Local) -> float:
        """How far one unit of an attribute's columns moves an example, for the index to be shaped by."""
        return float(local.weight ** (1 / self.power) / local.scale)


def fit(training: Training, settings: Settings, weights: Mapping[str, float]) -> Measure:
    metric, attributes = METRICS[settings.metric], training.schema.attributes
    slots = sorted(training.schema.compared, key=lambda slot: fold(attributes[slot].name))
    weight_of = {slot: float(weights.get(fold(attributes[slot].name), 1)) for slot in slots}
    if not any(weight_of.values()):
        raise KnnError("Every attribute has weight 0, so there is nothing to compare.")
    weighted = [attributes[slot] for slot in slots if weight_of[slot] > 0]
    if settings.metric == "cosine" and (others := [each.name for each in weighted if each.has_words or each.distance]):
        raise KnnError(f"cosine compares numbers only. Give weight 0 to {listing(others)}, or use another metric.")
    if settings.uses_class_shares:
        _check_classes(training, sum(attribute.type == "nominal" for attribute in weighted))
    skip = (settings.missing or metric.missing) == "skip"
    gap = None if skip else 1.0
    if settings.metric == "cosine":  # the terms of known values are of unit vectors, whatever the weights' size
        gap = math.sqrt(len(weighted) / math.fsum(weight_of.values()))
    return Measure(
        settings.metric,
        {"chebyshev": "largest", "cosine": "cosine"}.get(settings.metric, "sum"),
        1.0 if math.isinf(settings.power) else settings.power,
        metric.average or settings.average,
        skip,
        settings.smoothing,
        tuple(_local(training, slot, weight_of[slot], settings, gap) for slot in slots),
    )


def _check_classes(training: Training, nominal_attributes: int) -> None:
    if nominal_attributes and not len(training.classes):
        raise KnnError("Value differences (--vdm, hvdm) come from class labels, and this dataset has none.")
    if nominal_attributes * len(training.classes) > limits.CLASS_SHARE_COLUMNS:
        raise KnnError(
            f"Value differences (--vdm, hvdm) need a few classes, but the label has {len(training.classes):,} values. "
            f"The limit is {limits.CLASS_SHARE_COLUMNS:,} for classes times nominal attributes."
        )


def _local(training: Training, slot: int, weight: float, settings: Settings, gap: float | None) -> Local:
    attribute = training.schema.attributes[slot]
    if settings.metric == "hamming" or attribute.distance:
        return Local(slot, "overlap" if settings.metric == "hamming" else str(attribute.distance), weight, gap=gap)
    if attribute.type == "ordinal":
        return Local(slot, "difference", weight, len(attribute.words) - 1.0, gap)
    if attribute.type == "nominal":
        if not (settings.uses_class_shares and weight):
            return Local(slot, "overlap", weight, gap=gap)
        kind = "hvdm" if settings.metric == "hvdm" else "vdm"
        shares = _class_shares(training.tally(slot), len(attribute.words), kind, settings.smoothing)
        return Local(slot, kind, weight, gap=gap, lookup=(np.arange(len(attribute.words), dtype=float), shares))
    scaling = settings.scale or METRICS[settings.metric].scale
    if math.isnan(attribute.summary.low):
        return Local(slot, "difference", weight, gap=gap)
    if scaling == "rank":
        numbers, quantiles = _quantiles(training.tally(slot))
        return Local(slot, "rank", weight, 1.0 if len(numbers) > 1 else math.inf, gap, lookup=(numbers, quantiles))
    return _difference(attribute, slot, weight, scaling, gap, METRICS[settings.metric].unit_gap)


def _difference(
    attribute: Attribute, slot: int, weight: float, scaling: str, gap: float | None, unit_gap: bool
) -> Local:
    summary = attribute.summary
    least, greatest = (summary.usual_low, summary.usual_high) if scaling == "robust" else (summary.low, summary.high)
    low, high = attribute.range or (least, greatest)
    scales = {"none": 1.0, "std": summary.deviation, "4std": 4 * summary.deviation}
    scale = high - low if scaling in ("range", "robust") else scales[scaling]
    if scale == 0:
        return Local(slot, "difference", weight, math.inf, gap)
    if gap is None or unit_gap:
        return Local(slot, "difference", weight, scale, gap)
    # Examples may lie outside a declared range, and a gap must not be nearer than they are.
    return Local(slot, "difference", weight, scale, (high - low) / scale, min(low, least), max(high, greatest))


def _quantiles(tally: Tally) -> tuple[Floats, Floats]:
    """Each distinct value's mean position among the sorted values, from 0 to 1."""
    numbers, inverse = np.unique(tally.numbers, return_inverse=True)
    counts = np.bincount(inverse, tally.counts)
    return numbers, (np.cumsum(counts) - (counts + 1) / 2) / max(counts.sum() - 1, 1)


def _class_shares(tally: Tally, words: int, kind: str, smoothing: float) -> Floats:
    """P(class | word). Smoothing adds that many examples, divided as the classes are overall."""
    classes, labelled = len(tally.classes), tally.class_codes >= 0
    cells = tally.numbers[labelled].astype(np.int64) * classes + tally.class_codes[labelled]
    counts = np.bincount(cells, tally.counts[labelled], (words + 1) * classes).reshape(-1, classes)
    overall = counts.sum(0) / counts.sum() if counts.any() else np.full(classes, 1 / classes)
    counts = counts + smoothing * overall
    totals = counts.sum(1, keepdims=True)
    never_seen = 0 * overall if kind == "hvdm" else overall
    shares: Floats = np.where(totals > 0, counts / np.where(totals > 0, totals, 1), never_seen)
    return shares

"""Works a metric out for a set of examples: a local distance for each attribute, and how they combine."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knndb.columns.schema import Attribute, Schema
from knndb.common import limits
from knndb.common.arrays import Floats, side_by_side
from knndb.common.errors import KnnError, listing
from knndb.common.text import fold
from knndb.distances import registry
from knndb.distances.local.base import Fitting, LocalDistance
from knndb.distances.local.pairwise import Pairwise
from knndb.distances.score import Score
from knndb.examples.cases import Cases
from knndb.examples.training import Training
from knndb.options.local_distances import WITH_LISTS
from knndb.options.metrics import METRICS, Metric
from knndb.options.settings import Settings


@dataclass(frozen=True)
class Measure:
    """Equal measures on the same examples give equal distances, so one can name what was built for it."""

    metric: str
    form: str  # sum, largest or cosine
    power: float
    average: bool
    skip: bool
    smoothing: float
    # Under a learned metric, an attribute may have two: its own local distance, and a curve.
    locals: tuple[LocalDistance, ...]  # by attribute name, so that no sum depends on the order of the columns
    score: Score | None = None

    @cached_property
    def active(self) -> list[LocalDistance]:
        return [local for local in self.locals if local.weight > 0]

    @cached_property
    def terms(self) -> list[LocalDistance]:
        """All that adds to a distance."""
        return self.active if self.score is None else [*self.active, self.score]

    @cached_property
    def pairwise(self) -> list[Pairwise]:
        """The terms that only the pairwise shortlist can prune by."""
        return [local for local in self.active if isinstance(local, Pairwise) and local.needs_comparer]

    @cached_property
    def with_lists(self) -> list[LocalDistance]:
        return [local for local in self.active if local.reads_lists]

    @property
    def suits_a_tree(self) -> bool:
        """Lists do not go through the tree's joins, and it prunes nothing by pairwise terms."""
        return not self.with_lists and len(self.pairwise) < len(self.terms)

    @cached_property
    def is_a_norm(self) -> bool:
        """Whether, but for gaps, it is the Manhattan, Euclidean or Chebyshev distance between stretched columns."""
        has_one_column_each = all(local.width <= 1 for local in self.terms)
        is_usual_form = self.is_linear or (self.form != "cosine" and self.power in (1, 2) and has_one_column_each)
        return is_usual_form and all(local.is_straight for local in self.terms)

    @cached_property
    def slots(self) -> list[int]:
        """The attributes that a distance depends on, with the parts of any location or vector."""
        return list(dict.fromkeys(slot for local in self.terms for slot in local.slots))

    @cached_property
    def own_slots(self) -> list[int]:
        """The same without those parts."""
        parts = {slot for local in self.active for slot in local.slots if slot != local.slot}
        return [slot for slot in self.slots if slot not in parts]

    @cached_property
    def all_weight(self) -> float:
        return math.fsum(local.weight for local in self.locals)

    @property
    def divisor(self) -> float:
        return self.all_weight if self.average else 1.0

    @property
    def is_linear(self) -> bool:
        """Whether the distance is a weighted sum of the local distances themselves."""
        return self.form == "sum" and self.power == 1

    def derives_columns(self, local: LocalDistance) -> bool:
        """Whether a search compares something other than an attribute's own numbers."""
        return local.width > 0 or self.form == "cosine"

    def columns(self, local: LocalDistance) -> list[str]:
        """The names of the columns that a search compares: `a3` holds slot 3's numbers, and `c3` is derived."""
        if not self.derives_columns(local):
            return [f"a{local.name}"]
        if local.reads_lists:  # a learned curve of the same attribute has the `c`
            return [f"list{local.name}"]
        if local.width <= 1:
            return [f"c{local.name}"]
        return [f"c{local.name}_{position}" for position in range(local.width)]

    def coordinates(self, cases: Cases) -> dict[str, Floats]:
        """Those columns' values. A distance that reads lists has one column, which holds all of `placed`."""
        found: dict[str, Floats] = {}
        for local in self.terms:
            placed = local.placed(cases)
            found.update(zip(self.columns(local), [placed] if local.reads_lists else placed.T, strict=True))
        return self._to_unit_length(found) if self.form == "cosine" else found

    def placed(self, local: LocalDistance, coordinates: Mapping[str, Floats]) -> Floats:
        """One term's part of `coordinates`, with a row for each case again."""
        columns = [coordinates[name] for name in self.columns(local)]
        return columns[0] if local.reads_lists else side_by_side(columns)

    def _to_unit_length(self, columns: dict[str, Floats]) -> dict[str, Floats]:
        squares = np.zeros(len(next(iter(columns.values()))))
        for local, values in zip(self.active, columns.values(), strict=True):
            squares += np.fmax(local.weight * (values / local.scale) ** 2, 0)
        lengths = np.where(squares > 0, np.sqrt(squares), 1)
        unit_vectors: dict[str, Floats] = {name: values / lengths for name, values in columns.items()}
        unit_vectors["is_zero"] = np.where(squares == 0, 1.0, 0.0)
        return unit_vectors

    def stretch(self, local: LocalDistance) -> float:
        """How far one unit of an attribute's columns moves an example, for the index to be shaped by."""
        return float(local.weight ** (1 / self.power) / local.scale) * local.slope


def fit(training: Training, settings: Settings, weights: Mapping[str, float]) -> Measure:
    """Under a learned metric, this is only where learning starts."""
    metric, attributes = METRICS[settings.metric], training.schema.attributes
    slots = sorted(slots_counted(training.schema, metric), key=lambda slot: fold(attributes[slot].name))
    weight_of = {slot: float(weights.get(fold(attributes[slot].weighed_as), 1)) for slot in slots}
    weighted = [attributes[slot] for slot in slots if weight_of[slot] > 0]
    _check(training, settings, weighted)

    skip = (settings.missing or metric.missing) == "skip"
    gap = None if skip else 1.0
    if metric.form == "cosine":
        # The terms of known values are of unit vectors, whatever the weights' size. `nearest` does the same in SQL.
        gap = math.sqrt(len(weighted) / math.fsum(weight_of.values()))
    fittings = [Fitting(training, settings, slot, weight_of[slot], gap) for slot in slots]
    return Measure(
        metric=settings.metric,
        form=metric.form,
        power=settings.power,
        average=metric.average or settings.average,
        skip=skip,
        smoothing=settings.smoothing,
        locals=tuple(registry.class_of(_kind_for(fitting)).fit(fitting) for fitting in fittings),
    )


def slots_counted(schema: Schema, metric: Metric) -> Iterator[int]:
    """The slots of the attributes that get a local distance."""
    for slot in schema.compared:
        yield from schema.parts(slot) if schema.attributes[slot].type in metric.spreads else [slot]


def usual_kind(attribute: Attribute) -> str:
    """An attribute's local distance, unless a search's settings call for another."""
    if attribute.type in WITH_LISTS:
        return attribute.type
    return attribute.distance or ("overlap" if attribute.type == "nominal" else "difference")


def is_plain_number(attribute: Attribute) -> bool:
    """Whether scales apply to it, and cosine can compare it."""
    return not (attribute.has_words or attribute.parts or attribute.distance)


def _kind_for(fitting: Fitting) -> str:
    attribute, settings = fitting.attribute, fitting.settings
    metric = METRICS[settings.metric]
    if metric.only_kind:
        return metric.only_kind
    if attribute.distance:
        return attribute.distance
    if attribute.type == "nominal" and settings.uses_class_shares and fitting.weight > 0:
        return metric.nominal_kind or "vdm"
    if fitting.scaling == "rank" and is_plain_number(attribute) and not attribute.is_empty:
        return "rank"
    return usual_kind(attribute)


def _check(training: Training, settings: Settings, weighted: list[Attribute]) -> None:
    if not weighted:
        raise KnnError("Every attribute has weight 0, so there is nothing to compare.")
    if METRICS[settings.metric].form == "cosine":
        others = [attribute.name for attribute in weighted if not is_plain_number(attribute)]
        if others:
            raise KnnError(f"cosine compares numbers only. Give weight 0 to {listing(others)}, or use another metric.")
    if settings.uses_class_shares:
        _check_classes(training, [attribute for attribute in weighted if attribute.type == "nominal"])


def _check_classes(training: Training, nominal: list[Attribute]) -> None:
    if nominal and not len(training.classes):
        raise KnnError("Value differences (--vdm, hvdm) come from class labels, and this dataset has none.")
    if len(nominal) * len(training.classes) > limits.CLASS_SHARE_COLUMNS:
        raise KnnError(
            f"Value differences (--vdm, hvdm) need a few classes, but the label has {len(training.classes):,} values. "
            f"The limit is {limits.CLASS_SHARE_COLUMNS:,} for classes times nominal attributes."
        )

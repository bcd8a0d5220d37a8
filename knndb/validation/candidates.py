"""The settings that `tune` tries, with whatever the user pinned in place of its own choices."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from knndb.columns.schema import Attribute
from knndb.common import limits
from knndb.common.errors import KnnError
from knndb.distances.measure import is_plain_number
from knndb.examples.training import Training
from knndb.options.metrics import METRICS
from knndb.options.settings import Settings
from knndb.prediction.scoring import OF_PROBABILITIES
from knndb.prediction.tasks import Prediction
from knndb.storage.weights import Recipe, WeightSet

KS = (1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 37, 50, 70, 100)
# A small probability takes more neighbours to tell than a likeliest class does.
_KS_FOR_PROBABILITIES = (*KS, 170, 300)
_SMOOTHING = 2.0
_CLASSIC_VOTES = ("majority", "dudani", "inverse", "fuzzy")
_SCREENING_VOTE = "dudani"


class _Classic(NamedTuple):
    metric: str
    scale: str
    vdm: bool = False
    weight_power: float | None = None  # of mutual information


# The simplest come first. From this many examples on, learning seldom overfits, and the first few are enough.
_MANY_EXAMPLES, _FIRST_FEW = 3000, 3
_CLASSICS = (
    _Classic("mixed", "robust"),
    _Classic("euclidean", "std"),
    _Classic("euclidean", "std", vdm=True, weight_power=0.5),
    _Classic("euclidean", "none"),
    _Classic("mixed", "std", vdm=True, weight_power=1.0),
    _Classic("mixed", "rank", vdm=True),
)


def ks_for(score: str) -> tuple[int, ...]:
    return _KS_FOR_PROBABILITIES if score in OF_PROBABILITIES else KS


class Distance(NamedTuple):
    settings: Settings
    weights: WeightSet


@dataclass(frozen=True)
class CandidateGrid:
    training: Training
    task: Prediction
    score: str
    base: Settings
    pinned: Collection[str]
    weights: WeightSet

    def distances(self) -> list[Distance]:
        """The learned one first, if it is allowed."""
        distances = [self._learned()] if self._can_learn() else []
        if self.base.learns_distance:
            return distances
        is_backup = bool(distances) and self.training.size >= _MANY_EXAMPLES
        for classic in _CLASSICS[:_FIRST_FEW] if is_backup else _CLASSICS:
            distance = self._classic(classic)
            if distance not in distances:
                distances.append(distance)
        return distances

    def votes(self, distance: Settings) -> list[dict[str, Any]]:
        """The ways to vote under a distance. Under the learned one, the first is what it was learned for."""
        rules = self._either("vote", ["exponential"] if distance.learns_distance else list(_CLASSIC_VOTES))
        balances = self._either("balance", [False, True] if self._rewards_rare_classes else [False])
        may_leave_unadjusted = distance.adjust and not distance.learns_distance
        adjusts = self._either("adjust", [False, True] if may_leave_unadjusted else [distance.adjust])
        ways = itertools.product(balances, adjusts, rules)
        return [{"vote": rule, "balance": balance, "adjust": adjust} for balance, adjust, rule in ways]

    def screening_vote(self, distance: Settings) -> dict[str, Any]:
        """The one way to vote that shows a classic distance at about its best."""
        rule, balance = (
            self._unless_pinned("vote", _SCREENING_VOTE),
            self._unless_pinned("balance", self._rewards_rare_classes),
        )
        return {"vote": rule, "balance": balance, "adjust": distance.adjust}

    def ks(self, available: int) -> list[int]:
        if self.base.k is None:
            return [k for k in ks_for(self.score) if k <= max(1, available // 2)]
        if self.base.k > available:
            raise KnnError(f"k is {self.base.k}, but a fold has only {available} examples to search. Lower -k.")
        return [self.base.k]

    def _either(self, option: str, values: list[Any]) -> list[Any]:
        return [getattr(self.base, option)] if option in self.pinned else values

    def _unless_pinned(self, option: str, value: Any) -> Any:
        return getattr(self.base, option) if option in self.pinned else value

    @property
    def _attributes(self) -> list[Attribute]:
        return [self.training.schema.attributes[slot] for slot in self.training.schema.compared]

    @property
    def _rewards_rare_classes(self) -> bool:
        return self.score in ("balanced-accuracy", "macro-f1")

    @property
    def _adjusts(self) -> bool:
        is_possible = not self.task.has_classes and len(self._attributes) <= limits.LEARNED_ATTRIBUTES
        return bool(self._unless_pinned("adjust", is_possible))

    def _can_learn(self) -> bool:
        """Any option that prescribes part of the distance rules learning out."""
        base = self.base
        if "metric" in self.pinned:
            return base.learns_distance
        wants_equal_weights = "weights" in self.pinned and base.weights is None
        is_too_wide = len(self._attributes) > limits.LEARNED_ATTRIBUTES
        return not (base.prescribes_distance or wants_equal_weights or is_too_wide)

    def _learned(self) -> Distance:
        return Distance(self.base.but(metric="learned", adjust=self._adjusts), self.weights)

    def _classic(self, classic: _Classic) -> Distance:
        vdm = self._unless_pinned("vdm", classic.vdm and self._can_use_value_differences())
        settings = self.base.but(
            metric=self._unless_pinned("metric", self._suitable_metric(classic.metric)),
            scale=self._unless_pinned("scale", self._suitable_scale(classic.scale)),
            vdm=vdm,
            smoothing=self._unless_pinned("smoothing", _SMOOTHING if vdm else 0.0),
            adjust=self._adjusts,
        )
        if classic.weight_power is None or "weights" in self.pinned or len(self._attributes) == 1:
            return Distance(settings, self.weights)
        recipe = Recipe("mutual-info", not self.task.has_classes, classic.weight_power)
        return Distance(settings, WeightSet(recipe=recipe))

    def _can_use_value_differences(self) -> bool:
        metric = METRICS[self.base.metric]
        if not self.task.has_classes or metric.only_kind or metric.nominal_kind:
            return False
        nominal = [each for each in self._attributes if each.type == "nominal" and not each.distance]
        return 0 < len(nominal) * len(self.training.classes) <= limits.CLASS_SHARE_COLUMNS

    def _suitable_metric(self, metric: str) -> str:
        """Once squared, a gap among numbers would outweigh all else, and leave a shortlist nothing to prune by.

        Only `mixed` keeps a vector from drowning the other attributes.
        """
        has_vectors = any(each.type == "vector" for each in self._attributes)
        has_gaps = any(each.missing and is_plain_number(each) for each in self._attributes)
        return "mixed" if has_gaps or has_vectors else metric

    def _suitable_scale(self, scale: str) -> str | None:
        if METRICS[self.base.metric].only_kind or not any(map(is_plain_number, self._attributes)):
            return None
        has_words = any(each.has_words or each.parts for each in self._attributes)
        return "range" if scale == "none" and has_words else scale

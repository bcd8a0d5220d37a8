"""The settings that `tune` tries: every choice of each option that the user did not pin, the simplest first."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from knndb.columns.schema import Attribute
from knndb.common import limits
from knndb.common.errors import KnnError
from knndb.distances.measure import is_plain_number
from knndb.examples.training import Training
from knndb.options.metrics import METRICS
from knndb.options.settings import CHOICES, Settings
from knndb.prediction.tasks import Prediction
from knndb.storage.weights import Recipe, WeightSet

KS = (1, 2, 3, 4, 5, 7, 9, 12, 16, 21, 28, 37, 50)
_SMOOTHING = 2.0
_WEIGHT_POWERS = (0.5, 1.0)


@dataclass(frozen=True)
class CandidateGrid:
    training: Training
    task: Prediction
    score: str
    base: Settings
    pinned: Collection[str]
    weights: WeightSet

    def distances(self) -> Iterator[tuple[Settings, WeightSet]]:
        vdms = self._either("vdm", [False, True] if self._can_use_value_differences() else [False])
        scales = self._either("scale", self._scales())
        metrics = self._either("metric", ["mixed", "euclidean"])
        for weights, vdm, scale, metric in itertools.product(self._weight_sets(), vdms, scales, metrics):
            (smoothing,) = self._either("smoothing", [_SMOOTHING if vdm else 0.0])
            yield self.base.but(metric=metric, scale=scale, vdm=vdm, smoothing=smoothing), weights

    def votes(self) -> list[dict[str, Any]]:
        rules = self._either("vote", list(CHOICES["vote"]))
        rewards_rare_classes = self.score in ("balanced-accuracy", "macro-f1")
        balances = self._either("balance", [False, True] if rewards_rare_classes else [False])
        return [{"vote": rule, "balance": balance} for balance in balances for rule in rules]

    def ks(self, available: int) -> list[int]:
        if self.base.k is None:
            return [k for k in KS if k <= max(1, available // 2)]
        if self.base.k > available:
            raise KnnError(f"k is {self.base.k}, but a fold has only {available} examples to search. Lower -k.")
        return [self.base.k]

    def _either(self, option: str, values: list[Any]) -> list[Any]:
        return [getattr(self.base, option)] if option in self.pinned else values

    @property
    def _attributes(self) -> list[Attribute]:
        return [self.training.schema.attributes[slot] for slot in self.training.schema.compared]

    def _weight_sets(self) -> list[WeightSet]:
        if "weights" in self.pinned or len(self._attributes) == 1:
            return [self.weights]
        recipes = [Recipe("mutual-info", not self.task.has_classes, power) for power in _WEIGHT_POWERS]
        return [self.weights, *(WeightSet(recipe=recipe) for recipe in recipes)]

    def _can_use_value_differences(self) -> bool:
        metric = METRICS[self.base.metric]
        if not self.task.has_classes or metric.only_kind or metric.nominal_kind:
            return False
        nominal = [each for each in self._attributes if each.type == "nominal" and not each.distance]
        return 0 < len(nominal) * len(self.training.classes) <= limits.CLASS_SHARE_COLUMNS

    def _scales(self) -> list[str | None]:
        if METRICS[self.base.metric].only_kind or not any(map(is_plain_number, self._attributes)):
            return [None]
        scales: list[str | None] = ["robust", "std", "rank"]
        if any(each.summary.has_wild_values for each in self._attributes):
            scales.append("range")
        if not any(each.has_words for each in self._attributes):
            scales.append("none")
        return scales

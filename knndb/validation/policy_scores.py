"""The scores of a trial's probabilities and decisions, each beside that of always giving one answer."""

from typing import Any, NamedTuple

import numpy as np

from knndb.common.arrays import Floats, Mask, floats, mask
from knndb.decisions import scores
from knndb.decisions.costs import Costs
from knndb.decisions.evidence import Classes
from knndb.examples.training import Training
from knndb.prediction.scoring import class_codes
from knndb.validation.trials import Trial

_SHARES_REFERRED = (0, 0.05, 0.1, 0.2, 0.3, 0.5)


class Score(NamedTuple):
    value: float
    baseline: float | None


class Decisions:
    """Of a classification that was calibrated. A query without a prediction has no probabilities."""

    def __init__(self, trial: Trial, training: Training) -> None:
        self._trial, self._settings = trial, trial.settings
        self.classes = Classes.of(training.classes)
        self._costs = Costs.of(trial.settings, training, self.classes)
        self._actual = class_codes(trial.actual_labels, self.classes.labels)
        self._predicted = class_codes(trial.predicted_labels, self.classes.labels)
        self._incurred = self._costs.incurred(self._actual, self._predicted)
        is_answered = self._predicted >= 0
        self.actual, self.probabilities = self._actual[is_answered], self._by_class("probability")[is_answered]

    @classmethod
    def of(cls, trial: Trial, training: Training) -> "Decisions | None":
        predictions = trial.predictions
        is_calibrated = "probability" in predictions.column_names and predictions["probability"].null_count < len(
            predictions
        )
        return cls(trial, training) if is_calibrated else None

    def _by_class(self, column: str) -> Floats:
        return self.classes.spread_out(self._trial.scores, column, len(self._actual))

    def scores(self) -> dict[str, Score]:
        priors = np.tile(self.classes.priors, (len(self.actual), 1))
        found = {
            name: Score(score(self.actual, self.probabilities), score(self.actual, priors))
            for name, score in scores.BY_NAME.items()
        }
        if self._settings.weighs_costs:
            found.update(self._cost_scores())
        if self._settings.coverage is not None:
            found["coverage"] = Score(float(self.are_covered.mean()), float(np.mean(self._actual >= 0)))
            found["width"] = Score(float(self._by_class("in_labels").sum(axis=1).mean()), len(self.classes))
        return found

    def _cost_scores(self) -> dict[str, Score]:
        """A person is taken to be right."""
        review, costs, count = self._settings.refer, self._incurred, len(self._actual)
        baseline, referred = self._costs.of_best_single_answer(self._actual), {}
        if review is not None:
            is_referred = mask(self._trial.predictions["referred"])
            costs, referred = np.where(is_referred, review, costs), {"referred": Score(float(is_referred.mean()), None)}
            baseline = min(baseline, review)
        total = float(costs.sum())
        return {"cost": Score(total / count, baseline), "total_cost": Score(total, baseline * count), **referred}

    @property
    def are_covered(self) -> Mask:
        in_labels = self._by_class("in_labels")[np.arange(len(self._actual)), self._actual]
        return np.where(self._actual >= 0, in_labels > 0, False)

    def referral(self) -> list[dict[str, Any]]:
        """What --refer would give at several prices, from the highest. It stops when no mistake is left."""
        expected, is_outlier = (
            floats(self._trial.predictions["expected_cost"]),
            mask(self._trial.predictions["outlier"]),
        )
        rows: dict[int, dict[str, Any]] = {}
        for share in _SHARES_REFERRED:
            price = _rounded_up(float(np.nanquantile(expected, 1 - share, method="higher")))
            is_kept = ~is_outlier & (expected <= price)
            is_flawless = any(row["error"] == 0 for row in rows.values())
            if is_kept.any() and not is_flawless:
                error, cost = np.mean((self._actual != self._predicted)[is_kept]), self._incurred[is_kept].mean()
                row = {
                    "refer": price,
                    "referred": float(1 - is_kept.mean()),
                    "error": float(error),
                    "cost": float(cost),
                }
                rows.setdefault(int(is_kept.sum()), row)
        return list(rows.values())


def _rounded_up(cost: float) -> float:
    """To three digits, so that it can be typed as it is shown."""
    if cost <= 0:
        return 0.0
    step = 10 ** (np.floor(np.log10(cost)) - 2)
    return float(f"{np.ceil(cost / step) * step:.3g}")


def of_ranges(trial: Trial, labels: Floats) -> dict[str, Score]:
    """The baseline gives every query the range that holds the middle of the examples' `labels`."""
    coverage, actual = trial.settings.coverage, trial.actual_numbers
    if coverage is None or np.isnan(trial.predicted_numbers).all():
        return {}
    low, high = (floats(trial.predictions[end]) for end in ("low", "high"))
    has_range = ~np.isnan(low)
    least, most = np.nanquantile(labels, [(1 - coverage) / 2, (1 + coverage) / 2]).tolist()
    is_covered = ((low <= actual) & (actual <= high))[has_range]
    return {
        "coverage": Score(float(is_covered.mean()), float(np.mean((least <= actual) & (actual <= most)))),
        "width": Score(float((high - low)[has_range].mean()), most - least),
    }

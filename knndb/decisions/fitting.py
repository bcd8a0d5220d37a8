"""Fits a calibration to held-out predictions, by maximum likelihood."""

import numpy as np
import pyarrow as pa
from scipy import optimize, special

from knndb.common.arrays import Floats, Ints
from knndb.decisions.calibration import Calibration, OfClasses, OfNumbers
from knndb.decisions.evidence import DOUBTS, Classes
from knndb.prediction.scoring import class_codes
from knndb.prediction.tasks import Prediction

# Few examples leave the power at about 1, and the smoothing about here. Each has the leeway of a standard deviation.
_USUAL_SMOOTHING = 0.05
_POWER_LEEWAY, _SMOOTHING_LEEWAY, _FACTOR_LEEWAY = 0.5, 2.0, 0.3
# The least and the most power of each doubt. A range must widen where neighbours disagree or are far.
_DOUBT_POWERS = {"spread": (0.1, 1.5), "nearest": (0.05, 1.5), "size": (0.0, 1.5)}
_OFFSET = 0.3  # of a doubt's mean, so that a doubt of 0 leaves some range
_POWER_HOLD = 5.0  # how firmly those powers are held down, in examples' worth
# Ranges that follow the expected error in full are wider on average, for the same coverage.
_EVENING = 0.75


def fit(
    task: Prediction, classes: Classes, evidence: Floats, labels: pa.Array, targets: Floats, is_balanced: bool
) -> Calibration:
    """The held-out examples have these labels, which as numbers are the `targets`."""
    if task.has_classes:
        return of_classes(classes, evidence, class_codes(labels, classes.labels), is_balanced)
    return of_numbers(evidence, targets)


def of_classes(classes: Classes, shares: Floats, actual: Ints, is_balanced: bool) -> OfClasses:
    """Under --balance the shares have lost the classes' sizes, so the factors start by putting those back."""
    is_known = actual >= 0
    shares, actual = shares[is_known], actual[is_known]
    has_votes = shares.any(axis=1)
    start = np.r_[0, np.log(_USUAL_SMOOTHING), np.log(classes.priors) * is_balanced]
    leeways = np.r_[_POWER_LEEWAY, _SMOOTHING_LEEWAY, np.full(len(classes), _FACTOR_LEEWAY)]
    voted, truths = shares[has_votes], _softened(actual[has_votes], classes.priors)

    def loss(steps: Floats) -> tuple[float, Floats]:
        value, slopes = _log_loss(start + leeways * steps, classes.priors, voted, truths)
        return value + float(steps @ steps) / 2, leeways * slopes + steps

    bounds = [(-6, 6)] * 2 + [(-50, 50)] * len(classes)
    steps = optimize.minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", bounds=bounds).x
    power, smoothing, *factors = np.exp(start + leeways * steps).tolist()
    labels = classes.labels.to_pylist()
    fitted = OfClasses(power, smoothing, dict(zip(labels, factors, strict=True)), {})
    own = fitted.probabilities(labels, classes.priors, shares)[np.arange(len(actual)), actual]
    fitted.own_probabilities.update({label: np.sort(own[actual == code]).tolist() for code, label in enumerate(labels)})
    return fitted


def _softened(actual: Ints, priors: Floats) -> Floats:
    """Platt's targets: having made no mistake in n cases is no reason to rule one out."""
    doubt = 2 / (len(actual) + 2)
    truths: Floats = (1 - doubt) * (actual[:, None] == np.arange(len(priors))) + doubt * priors
    return truths


def _log_loss(logarithms: Floats, priors: Floats, shares: Floats, truths: Floats) -> tuple[float, Floats]:
    """The loss and its slopes, for the logarithms of the power, the smoothing and the factors."""
    power, smoothing = np.exp(logarithms[:2])
    smoothed = shares + smoothing * priors
    powered = power * np.log(smoothed)
    logs = special.log_softmax(logarithms[2:] + powered, axis=1)
    excess = np.exp(logs) - truths
    by_smoothing = power * smoothing * (excess * priors / smoothed).sum()
    return -float((truths * logs).sum()), np.r_[(excess * powered).sum(), by_smoothing, excess.sum(axis=0)]


def of_numbers(evidence: Floats, targets: Floats) -> OfNumbers:
    """The doubt is fitted as the scale of Laplace errors. An estimate's size counts only if no label is negative."""
    is_answered = ~np.isnan(evidence[:, 0])
    errors, doubts = np.abs(evidence[:, 0] - targets)[is_answered], evidence[is_answered, 1:]
    stops_at_0 = bool(np.all(targets >= 0))
    means = doubts.sum(axis=0) / max(len(doubts), 1)
    offsets = np.where(means > 0, _OFFSET * means, 1.0)
    logs = np.log(doubts + offsets)
    powers = _EVENING * _doubt_powers(logs, errors, stops_at_0) if errors.any() else np.zeros(len(DOUBTS))
    return OfNumbers(
        powers=dict(zip(DOUBTS, powers.tolist(), strict=True)),
        offsets=dict(zip(DOUBTS, offsets.tolist(), strict=True)),
        errors=np.sort(errors / np.exp(logs @ powers)).tolist(),
        stops_at_0=stops_at_0,
    )


def _doubt_powers(logs: Floats, errors: Floats, has_sizes: bool) -> Floats:
    centred, hold = logs - logs.mean(axis=0), _POWER_HOLD / len(errors)

    def loss(powers: Floats) -> float:
        return float(np.log(np.mean(errors * np.exp(-centred @ powers))) + hold * powers @ powers)

    bounds = [_DOUBT_POWERS[name] if has_sizes or name != "size" else (0.0, 0.0) for name in DOUBTS]
    powers: Floats = optimize.minimize(loss, [least for least, _ in bounds], method="L-BFGS-B", bounds=bounds).x
    return powers

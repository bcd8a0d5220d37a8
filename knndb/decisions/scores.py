"""How good probabilities are, as scikit-learn scores them.

`actual` has each case's class as its column in `probabilities`, or -1 for a class that has none.
"""

import numpy as np

from knndb.common.arrays import Floats, Ints, Mask

_BINS = 10


def auc(actual: Ints, probabilities: Floats) -> float:
    """The mean, over the classes that some cases have and some do not, of each against the rest."""
    present = [code for code in np.unique(actual[actual >= 0]) if not np.all(actual == code)]
    areas = [_area(*roc_curve(actual == code, probabilities[:, code])) for code in present]
    return float(np.mean(areas)) if areas else np.nan


def roc_curve(is_of_class: Mask, probabilities: Floats) -> tuple[Floats, Floats]:
    """The shares of false alarms and of hits, as the threshold falls."""
    _, levels = np.unique(-probabilities, return_inverse=True)
    alarms, hits = (np.r_[0, np.cumsum(np.bincount(levels, each))] for each in (~is_of_class, is_of_class))
    return alarms / alarms[-1], hits / hits[-1]


def _area(xs: Floats, ys: Floats) -> float:
    return float(np.trapezoid(ys, xs))


def log_loss(actual: Ints, probabilities: Floats) -> float:
    return abs(float(np.log(_own(actual, probabilities).clip(min=np.finfo(float).eps)).mean()))


def brier(actual: Ints, probabilities: Floats) -> float:
    """The squared errors of all the classes; of two, that of one alone."""
    squared = float(((probabilities**2).sum(axis=1) - 2 * _own(actual, probabilities) + 1).mean())
    return squared / 2 if probabilities.shape[1] == 2 else squared


def _own(actual: Ints, probabilities: Floats) -> Floats:
    return np.where(actual >= 0, probabilities[np.arange(len(actual)), actual], 0)


def calibration_error(actual: Ints, probabilities: Floats) -> float:
    """How far the likeliest class's probability is from how often it is right, on average over tenths of the scale."""
    stated = probabilities.max(axis=1)
    tenths = (stated * _BINS).astype(int).clip(max=_BINS - 1)
    excess = np.bincount(tenths, stated - (probabilities.argmax(axis=1) == actual))
    return float(np.abs(excess).sum() / len(actual))


def reliability(happened: Mask, probabilities: Floats) -> tuple[Floats, Floats]:
    """For each tenth of the cases, by their probability: the mean of that, and how often it happened."""
    edges = np.quantile(probabilities, np.arange(1, _BINS) / _BINS)
    _, bins, cases = np.unique(np.searchsorted(edges, probabilities), return_inverse=True, return_counts=True)
    return np.bincount(bins, probabilities) / cases, np.bincount(bins, happened) / cases


BY_NAME = {"auc": auc, "log_loss": log_loss, "brier": brier, "calibration_error": calibration_error}

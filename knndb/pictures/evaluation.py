"""The confusion matrix above the calibration and ROC curves, or predicted against actual with any ranges."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knndb.common.arrays import floats, spread_sample
from knndb.common.display import cell, short
from knndb.decisions import scores
from knndb.examples.training import Training
from knndb.pictures.style import COLOURS, GREY, figure
from knndb.results.named import ClassificationReport, RegressionReport
from knndb.validation.policy_scores import Decisions
from knndb.validation.trials import Trial

_MOST_CLASSES = 40
_MOST_POINTS, _MOST_RANGES = 5000, 300
_CURVES_HEIGHT = 4.0
_LETTERS_PER_INCH = 7
_SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}


def draw(report: ClassificationReport | RegressionReport, trial: Trial, training: Training) -> Figure:
    if isinstance(report, RegressionReport):
        return _scatter(report, trial)
    side = 3.6 + 0.27 * min(len(report.classes), _MOST_CLASSES)
    decisions = Decisions.of(trial, training)
    if decisions is None:
        drawn = figure(side + 1.6, side)
        _confusion(drawn.subplots(), report, side)
        return drawn
    drawn = figure(max(side + 1.6, 2 * _CURVES_HEIGHT), side + _CURVES_HEIGHT)
    halves: Any = drawn.subfigures(2, height_ratios=[side, _CURVES_HEIGHT])
    _confusion(halves[0].subplots(), report, side)
    left, right = halves[1].subplots(1, 2)
    _calibration(left, report, decisions)
    _roc_curves(right, report, decisions)
    return drawn


def _calibration(axes: Any, report: ClassificationReport, decisions: Decisions) -> None:
    """Of two classes, the rarer one's probability; of more, the likeliest one's."""
    actual, probabilities = decisions.actual, decisions.probabilities
    if len(decisions.classes) == 2:
        rarer = int(decisions.classes.priors.argmin())
        what, found = short(decisions.classes.labels[rarer].as_py()), (actual == rarer, probabilities[:, rarer])
    else:
        what, found = "the likeliest class", (actual == probabilities.argmax(axis=1), probabilities.max(axis=1))
    stated, observed = scores.reliability(*found)
    ends = [min(stated.min(), observed.min()), max(stated.max(), observed.max())]
    axes.plot(ends, ends, color=GREY, linewidth=0.8)
    axes.plot(stated, observed, color=COLOURS[0], linewidth=1, marker="o")
    title = f"Calibration error {cell(report.calibration_error)}"
    axes.set(xlabel=f"probability of {what}", ylabel="how often it was that", title=title, aspect="equal")


def _roc_curves(axes: Any, report: ClassificationReport, decisions: Decisions) -> None:
    """The larger classes, each against the rest; of two, the rarer."""
    sizes = np.bincount(decisions.actual[decisions.actual >= 0], minlength=len(decisions.classes))
    codes = [code for code in np.argsort(-sizes, kind="stable") if 0 < sizes[code] < len(decisions.actual)]
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for code, colour in zip(codes[1:] if len(codes) == 2 else codes, COLOURS, strict=False):
        curve = scores.roc_curve(decisions.actual == code, decisions.probabilities[:, code])
        axes.plot(*curve, color=colour, label=short(decisions.classes.labels[code].as_py()).lstrip("_"))
    axes.set(xlabel="share of false alarms", ylabel="share found", title=f"AUC {cell(report.auc)}", aspect="equal")
    if codes:
        axes.legend(loc="lower right")


def _confusion(axes: Any, report: ClassificationReport, side: float) -> None:
    largest = sorted(report.classes, key=lambda row: -row["examples"])[:_MOST_CLASSES]
    labels = sorted(row["label"] for row in largest)
    counts = np.array([[report.confusion[actual].get(predicted, 0) for predicted in labels] for actual in labels])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    shades = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.figure.colorbar(shades, label="share of the actual class", shrink=0.8)
    size = 10 if len(labels) < 12 else 7
    for (row, column), times in np.ndenumerate(counts):
        if times:
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{times:,}", ha="center", va="center", color=ink, fontsize=size)

    names = [short(label) for label in labels]
    would_overlap = sum(map(len, names)) > _LETTERS_PER_INCH * side
    axes.set_xticks(range(len(labels)), names, **(_SLANTED if would_overlap else {}))
    axes.set_yticks(range(len(labels)), names)
    title = f"Accuracy {report.accuracy:.1%} on {report.method}"
    if len(labels) < len(report.classes):
        title += f"; the {len(labels)} largest classes"
    axes.set(xlabel="predicted", ylabel="actual", title=title)


def _scatter(report: RegressionReport, trial: Trial) -> Figure:
    rows = spread_sample(len(trial.actual_numbers), _MOST_POINTS)
    actual, predicted = trial.actual_numbers[rows], trial.predicted_numbers[rows]
    drawn = figure(5.8, 5.4)
    axes = drawn.subplots()
    if report.coverage is not None:
        some = rows[spread_sample(len(rows), _MOST_RANGES)]
        lows, highs = (floats(trial.predictions[end])[some] for end in ("low", "high"))
        holds = (lows <= trial.actual_numbers[some]) & (trial.actual_numbers[some] <= highs)
        for is_chosen, colour, meaning in (
            (holds, GREY, "a range that holds it"),
            (~holds, COLOURS[5], "one that does not"),
        ):
            ends = trial.actual_numbers[some][is_chosen], lows[is_chosen], highs[is_chosen]
            axes.vlines(*ends, color=colour, linewidth=0.6, alpha=0.6, zorder=0, label=meaning)
        axes.legend(loc="upper left", title=f"Coverage {report.coverage:.1%}")
    axes.scatter(actual, predicted, 10, COLOURS[0], alpha=0.6 if len(rows) < 1000 else 0.3, linewidths=0)
    axes.axline((actual[0], actual[0]), slope=1, color="black", linewidth=0.8)
    title = f"Mean absolute error {cell(report.mae)}, R² {cell(report.r2)},\non {report.method}"
    axes.set(xlabel="actual", ylabel="predicted", title=title)
    return drawn

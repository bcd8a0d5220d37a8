"""The confusion matrix, or predicted against actual."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knndb.common.arrays import spread_sample
from knndb.common.display import cell, short
from knndb.pictures.style import COLOURS, figure
from knndb.results.named import ClassificationReport, RegressionReport
from knndb.validation.trials import Trial

_MOST_CLASSES = 40
_MOST_POINTS = 5000
_LETTERS_PER_INCH = 7
_SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}


def draw(report: ClassificationReport | RegressionReport, trial: Trial) -> Figure:
    if isinstance(report, RegressionReport):
        return _scatter(report, trial)
    return _confusion(report)


def _confusion(report: ClassificationReport) -> Figure:
    largest = sorted(report.classes, key=lambda row: -row["examples"])[:_MOST_CLASSES]
    labels = sorted(row["label"] for row in largest)
    counts = np.array([[report.confusion[actual].get(predicted, 0) for predicted in labels] for actual in labels])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    side = 3.6 + 0.27 * len(labels)
    drawn = figure(side + 1.6, side)
    axes = drawn.subplots()
    shades = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    drawn.colorbar(shades, label="share of the actual class", shrink=0.8)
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
    return drawn


def _scatter(report: RegressionReport, trial: Trial) -> Figure:
    rows = spread_sample(len(trial.actual_numbers), _MOST_POINTS)
    actual, predicted = trial.actual_numbers[rows], trial.predicted_numbers[rows]
    drawn = figure(5.8, 5.4)
    axes = drawn.subplots()
    axes.scatter(actual, predicted, 10, COLOURS[0], alpha=0.6 if len(rows) < 1000 else 0.3, linewidths=0)
    axes.axline((actual[0], actual[0]), slope=1, color="black", linewidth=0.8)
    title = f"Mean absolute error {cell(report.mae)}, R² {cell(report.r2)}, on {report.method}"
    axes.set(xlabel="actual", ylabel="predicted", title=title)
    return drawn

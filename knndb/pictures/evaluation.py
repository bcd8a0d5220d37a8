"""The confusion matrix, or predicted against actual."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knndb.common.arrays import spread_sample
from knndb.common.display import cell
from knndb.pictures.style import COLOURS, figure, short
from knndb.results.tables import Report
from knndb.validation.trials import Trial

_MOST_CLASSES = 40
_MOST_POINTS = 5000


def draw(report: Report, trial: Trial) -> Figure:
    return _scatter(report, trial) if trial.task == "regress" else _confusion(report)


def _confusion(report: Report) -> Figure:
    largest = sorted(report.classes, key=lambda row: -row["examples"])[:_MOST_CLASSES]
    labels = sorted(row["label"] for row in largest)
    counts = np.array([[report.confusion[actual].get(predicted, 0) for predicted in labels] for actual in labels])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = 3.6 + 0.27 * len(labels)
    drawn = figure(side + 1.6, side)
    axes = drawn.subplots()
    drawn.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1), label="share of the actual class", shrink=0.8)
    for (row, column), times in np.ndenumerate(counts):
        if times:
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(
                column, row, f"{times:,}", ha="center", va="center", color=ink, fontsize=10 if len(labels) < 12 else 7
            )
    names = [short(label) for label in labels]
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if sum(map(len, names)) > 7 * side else {}
    )
    axes.set_xticks(range(len(labels)), names, **slant)
    axes.set_yticks(range(len(labels)), names)
    which = f"; the {len(labels)} largest classes" * (len(labels) < len(report.classes))
    axes.set(xlabel="predicted", ylabel="actual", title=f"Accuracy {report.accuracy:.1%} on {report.method}{which}")
    return drawn


def _scatter(report: Report, trial: Trial) -> Figure:
    rows = spread_sample(len(trial.actual_numbers), _MOST_POINTS)
    actual, predicted = trial.actual_numbers[rows], trial.predicted_numbers[rows]
    drawn = figure(5.8, 5.4)
    axes = drawn.subplots()
    axes.scatter(actual, predicted, 10, COLOURS[0], alpha=0.6 if len(rows) < 1000 else 0.3, linewidths=0)
    axes.axline((actual[0], actual[0]), slope=1, color="black", linewidth=0.8)
    title = f"Mean absolute error {cell(report.mae)}, R² {cell(report.r2)}, on {report.method}"
    axes.set(xlabel="actual", ylabel="predicted", title=title)
    return drawn

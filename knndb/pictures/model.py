"""Each attribute's importance, and the curves that were learned for the most important."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled
from knndb.common.arrays import Floats, spread_sample
from knndb.common.display import cell, short
from knndb.distances.local.curve import Curve
from knndb.distances.piecewise import Piecewise
from knndb.pictures.style import COLOURS, GREY, figure
from knndb.prediction.model import Model
from knndb.results.named import ModelReport

_MOST_BARS, _MOST_PANELS, _ACROSS = 15, 6, 3
_MOST_WORDS = 10
_TICKS = 4
_COLOURS = {"position": COLOURS[0], "points in the score": COLOURS[1]}


def draw(report: ModelReport, model: Model) -> Figure:
    schema = model.training.schema
    slots = [schema.slots[name] for name in report.attributes["attribute"]]
    learned = [(schema.attributes[slot], _curves(model, slot)) for slot in slots]
    panels = [(attribute, curves) for attribute, curves in learned if curves][:_MOST_PANELS]
    down = math.ceil(len(panels) / _ACROSS)
    bars_height = 0.9 + 0.22 * min(len(slots), _MOST_BARS)
    drawn = figure(9, 0.4 + bars_height + 2.5 * down)
    drawn.suptitle(f"Model {short(report.model, 40)}", x=0.01, ha="left", fontweight="bold")
    if not panels:
        _bars(drawn.subplots(), report)
        return drawn

    halves: Any = drawn.subfigures(2, height_ratios=[bars_height, 2.5 * down])
    above, below = halves
    _bars(above.subplots(), report)
    grid: Any = below.subplots(down, _ACROSS, squeeze=False).ravel()
    for axes, (attribute, curves) in zip(grid, panels, strict=False):
        (_words if attribute.type == "nominal" else _numbers)(axes, attribute, curves)
        axes.set_title(short(attribute.name, 30))
    for axes in grid[len(panels) :]:
        axes.set_axis_off()
    keys = {line.get_label(): line for axes in grid for line in axes.lines}
    below.legend(keys.values(), keys, loc="outside lower center", ncols=2, title="In units of distance")
    return drawn


def _curves(model: Model, slot: int) -> dict[str, Piecewise]:
    """An attribute's first coordinates, times their weights. A flag for gaps alone is no curve to draw."""
    found = {}
    for local in model.measure.active:
        if isinstance(local, Curve) and local.slot == slot and len(local.positions.knots):
            found["position"] = _first_output(local.positions, local.weight)
    score = model.measure.score
    points = None if score is None else dict(score.points.parts).get(slot)
    if score is not None and points is not None and len(points.knots):
        found["points in the score"] = _first_output(points, score.weight)
    return found


def _first_output(curve: Piecewise, weight: float) -> Piecewise:
    return curve.times(weight * np.eye(curve.width, 1))


def _bars(axes: Any, report: ModelReport) -> None:
    rows = list(report.attributes[:_MOST_BARS])
    bars = axes.barh(range(len(rows)), [row["importance"] for row in rows], color=GREY)
    axes.bar_label(bars, [f"{row['importance']:.0%}" for row in rows], padding=3)
    axes.set_yticks(range(len(rows)), [short(row["attribute"]) for row in rows])
    axes.set_title("Importance: share in the distance between two examples")
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
    axes.invert_yaxis()


def _numbers(axes: Any, attribute: Attribute, curves: dict[str, Piecewise]) -> None:
    knots = _knots(curves)
    for name, curve in curves.items():
        axes.plot(knots, curve(knots)[:, 0], color=_COLOURS[name], label=name)
    axes.locator_params(axis="x", nbins=_TICKS)
    if attribute.type != "numeric":
        ticks = knots[spread_sample(len(knots), _TICKS)]
        axes.set_xticks(ticks, _labels(attribute, ticks), rotation=20, ha="right")


def _words(axes: Any, attribute: Attribute, curves: dict[str, Piecewise]) -> None:
    """Of many words, some from one end to the other."""
    first = next(iter(curves.values()))
    codes = _knots(curves)
    codes = codes[codes < len(attribute.words)]
    codes = codes[np.argsort(first(codes)[:, 0], kind="stable")]
    codes = codes[np.unique(np.linspace(0, len(codes) - 1, _MOST_WORDS).round().astype(int))]
    for name, curve in curves.items():
        axes.plot(curve(codes)[:, 0], range(len(codes)), "o", color=_COLOURS[name], label=name)
    axes.set_yticks(range(len(codes)), _labels(attribute, codes))


def _knots(curves: dict[str, Piecewise]) -> Floats:
    return np.unique(np.concatenate([curve.knots for curve in curves.values()]))


def _labels(attribute: Attribute, numbers: Floats) -> list[str]:
    return [short(cell(text), 16) for text in spelled(attribute, numbers).to_pylist()]

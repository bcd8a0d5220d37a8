"""Two attributes: the examples, the decision regions, prototypes, and a query with its neighbours."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled
from knndb.common.arrays import Floats, floats
from knndb.common.display import cell, count
from knndb.examples.batch import Examples
from knndb.pictures.regions import Plane
from knndb.pictures.style import COLOURS, GREY, MARKERS, SCALE, figure, short
from knndb.prediction.answer import Answer
from knndb.reports import as_options

_JITTER = 0.3


def draw(plane: Plane) -> Figure:
    drawn = figure(8, 5.4)
    axes = drawn.subplots()
    keys: list[tuple[Any, str]] = []
    if plane.grid is not None and plane.grid.task == "regress":
        _draw_quantities(axes, plane, plane.grid)
    else:
        keys += _draw_classes(axes, plane)
    if plane.asked is not None:
        keys += _draw_query(axes, plane, plane.asked)
    for axis, attribute, ticks in zip((axes.xaxis, axes.yaxis), plane.attributes, (plane.xs, plane.ys), strict=True):
        _label_axis(axis, attribute, ticks)
    if plane.attributes[0].type != "numeric":
        axes.tick_params("x", labelrotation=30, labelrotation_mode="xtick")
    searched = plane.grid or plane.asked
    sample = f"{len(plane.examples):,} of " * (len(plane.examples) < plane.size) + count(plane.size, "example")
    axes.set_title(
        sample + (f"; regions by {as_options(searched.settings.chosen())} on these two attributes" if searched else ""),
        wrap=True,
    )
    if keys:
        drawn.legend(*zip(*keys, strict=True), loc="outside right upper")
    return drawn


def _places(plane: Plane, examples: Examples) -> list[Floats]:
    """Examples that share a word are spread out a little, each always to the same spot."""
    spreads = (examples.draws % 1000 / 500 - 1, examples.draws // 1000 % 1000 / 500 - 1)
    return [
        examples.cells[:, slot] + _JITTER * spread * attribute.has_words
        for slot, attribute, spread in zip(plane.slots, plane.attributes, spreads, strict=True)
    ]


def _draw_classes(axes: Any, plane: Plane) -> list[tuple[Any, str]]:
    named = plane.classes if len(plane.classes) <= len(COLOURS) else plane.classes[: len(COLOURS) - 1]
    colours, markers = [*COLOURS[: len(named)], GREY], [*MARKERS[: len(named)], "p"]
    position = {label: at for at, label in enumerate(named)}

    def kinds(labels: Any) -> Any:
        return np.array([position.get(label, len(named)) for label in labels.to_pylist()])

    if plane.grid is not None:
        found = plane.grid.outcome.predictions
        regions = np.ma.masked_where(found["outlier"].to_numpy(), kinds(found["label"])).reshape(len(plane.ys), -1)
        shades = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(named) + 0.5}
        axes.pcolormesh(plane.xs, plane.ys, regions, alpha=0.17, rasterized=True, **shades)
    (x, y), own, keys = _places(plane, plane.examples), kinds(plane.examples.labels), []
    size = 26 if len(own) < 600 else 9
    for kind in np.unique(own):
        marks = axes.scatter(
            x[own == kind],
            y[own == kind],
            size,
            colours[kind],
            marker=markers[kind],
            edgecolors="white",
            linewidths=0.3,
        )
        keys.append((marks, short(named[kind]) if kind < len(named) else "other" if named else "examples"))
    if plane.grid is not None and plane.grid.settings.prototypes:
        centres = plane.grid.searched.examples
        fills = [colours[kind] for kind in kinds(centres.labels)]
        marks = axes.scatter(
            *centres.cells[:, plane.slots].T, 190, fills, marker="h", edgecolors="black", linewidths=1.5
        )
        keys.append((marks, f"{plane.grid.settings.prototypes}s"))
    return keys


def _draw_quantities(axes: Any, plane: Plane, grid: Answer) -> None:
    shades = {"cmap": SCALE, "norm": Normalize(*np.nanquantile(plane.examples.targets, [0, 1]))}
    estimates = floats(grid.outcome.predictions["estimate"]).reshape(len(plane.ys), -1)
    axes.pcolormesh(plane.xs, plane.ys, estimates, alpha=0.35, rasterized=True, **shades)
    marks = axes.scatter(
        *_places(plane, plane.examples), 12, plane.examples.targets, edgecolors="white", linewidths=0.2, **shades
    )
    axes.figure.colorbar(marks, label=plane.label)


def _draw_query(axes: Any, plane: Plane, asked: Answer) -> list[tuple[Any, str]]:
    ballots, examples = asked.outcome.ballots, asked.searched.examples
    near = examples.take(examples.rows_of(ballots["example"].to_numpy()))
    rings = axes.scatter(*_places(plane, near), 85, "none", edgecolors="black", linewidths=1)
    star = axes.scatter(*asked.queries.cells[0, plane.slots], 260, "white", marker="*", edgecolors="black", zorder=5)
    reach = asked.settings.radius if asked.settings.k is None else max(ballots["distance"].to_pylist(), default=0)
    distances = np.asarray(plane.from_query).reshape(len(plane.ys), -1)
    if not any(each.has_words for each in plane.attributes) and distances.min() < reach < distances.max():
        axes.contour(plane.xs, plane.ys, distances, [reach], colors="black", linewidths=0.9, linestyles="dashed")
    verdict = "" if asked.task == "neighbours" else f": {short(cell(asked.outcome.predictions[1][0].as_py()))}"
    return [(star, f"query{verdict}"), (rings, count(len(near), "neighbour"))]


def _label_axis(axis: Any, attribute: Attribute, ticks: Floats) -> None:
    axis.set_label_text(attribute.name)
    if attribute.type != "numeric":
        ticks = ticks if attribute.has_words else np.unique(np.linspace(ticks[0], ticks[-1], 7)[1:-1].round())
        axis.set_ticks(ticks, [short(text) for text in spelled(attribute, ticks).to_pylist()])

"""Two attributes: the examples, the decision regions, prototypes, and a query with its neighbours."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled
from knndb.common.arrays import Floats, floats
from knndb.common.display import cell, count, short
from knndb.examples.batch import Examples
from knndb.pictures.regions import Plane
from knndb.pictures.style import COLOURS, GREY, MARKERS, SCALE, figure
from knndb.prediction.model import Answer
from knndb.prediction.tasks import Prediction
from knndb.reports import as_options

Key = tuple[Any, str]  # marks, and their name in the legend

_JITTER = 0.3


def draw(plane: Plane) -> Figure:
    drawn = figure(8, 5.4)
    axes = drawn.subplots()
    keys: list[Key] = []
    if plane.grid is not None and not plane.grid.task.has_classes:
        _draw_quantities(axes, plane, plane.grid)
    else:
        keys += _draw_classes(axes, plane)
    if plane.asked is not None:
        keys += _draw_query(axes, plane, plane.asked)
    for axis, attribute, ticks in zip((axes.xaxis, axes.yaxis), plane.attributes, (plane.xs, plane.ys), strict=True):
        _label_axis(axis, attribute, ticks)
    if plane.attributes[0].type != "numeric":
        axes.tick_params("x", labelrotation=30, labelrotation_mode="xtick")
    axes.set_title(_title(plane), wrap=True)
    if keys:
        drawn.legend(*zip(*keys, strict=True), loc="outside right upper")
    return drawn


def _title(plane: Plane) -> str:
    title = count(plane.size, "example")
    if len(plane.examples) < plane.size:
        title = f"{len(plane.examples):,} of {title}"
    searched = plane.grid or plane.asked
    if searched:
        title += f"; regions by {as_options(searched.settings.chosen())} on these two attributes"
    return title


def _places(plane: Plane, examples: Examples) -> list[Floats]:
    """Examples that share a word are spread out a little, each always to the same spot."""
    thousandths = (examples.draws % 1000, examples.draws // 1000 % 1000)
    places = []
    for slot, attribute, chance in zip(plane.slots, plane.attributes, thousandths, strict=True):
        place = examples.cells[:, slot]
        if attribute.has_words:
            place = place + _JITTER * (chance / 500 - 1)
        places.append(place)
    return places


class _Palette:
    """A colour, a marker and a name for each of the largest classes, and one more of each for all the others."""

    def __init__(self, classes: list[str]) -> None:
        named = classes if len(classes) <= len(COLOURS) else classes[: len(COLOURS) - 1]
        self.colours = [*COLOURS[: len(named)], GREY]
        self.markers = [*MARKERS[: len(named)], "p"]
        self.names = [*map(short, named), "other" if named else "examples"]
        self._positions = {label: at for at, label in enumerate(named)}

    def positions(self, labels: Any) -> Any:
        other = len(self._positions)
        return np.array([self._positions.get(label, other) for label in labels.to_pylist()])


def _draw_classes(axes: Any, plane: Plane) -> list[Key]:
    palette = _Palette(plane.classes)
    if plane.grid is not None:
        _draw_regions(axes, plane, plane.grid, palette)
    keys = _draw_examples(axes, plane, palette)
    if plane.grid is not None and plane.grid.settings.prototypes:
        keys.append(_draw_prototypes(axes, plane, plane.grid, palette))
    return keys


def _draw_regions(axes: Any, plane: Plane, grid: Answer, palette: _Palette) -> None:
    found = grid.outcome.predictions
    winners = np.ma.masked_where(found["outlier"].to_numpy(), palette.positions(found["label"]))
    shades = {"cmap": ListedColormap(palette.colours), "vmin": -0.5, "vmax": len(palette.colours) - 0.5}
    axes.pcolormesh(plane.xs, plane.ys, winners.reshape(len(plane.ys), -1), alpha=0.17, rasterized=True, **shades)


def _draw_examples(axes: Any, plane: Plane, palette: _Palette) -> list[Key]:
    x, y = _places(plane, plane.examples)
    positions = palette.positions(plane.examples.labels)
    size = 26 if len(positions) < 600 else 9
    keys = []
    for at in np.unique(positions):
        rows = positions == at
        colour, marker = palette.colours[at], palette.markers[at]
        marks = axes.scatter(x[rows], y[rows], size, colour, marker=marker, edgecolors="white", linewidths=0.3)
        keys.append((marks, palette.names[at]))
    return keys


def _draw_prototypes(axes: Any, plane: Plane, grid: Answer, palette: _Palette) -> Key:
    centres = grid.searched.examples
    x, y = centres.cells[:, plane.slots].T
    fills = [palette.colours[at] for at in palette.positions(centres.labels)]
    marks = axes.scatter(x, y, 190, fills, marker="h", edgecolors="black", linewidths=1.5)
    return marks, f"{grid.settings.prototypes}s"


def _draw_quantities(axes: Any, plane: Plane, grid: Answer) -> None:
    shades = {"cmap": SCALE, "norm": Normalize(*np.nanquantile(plane.examples.targets, [0, 1]))}
    estimates = floats(grid.outcome.predictions["estimate"]).reshape(len(plane.ys), -1)
    axes.pcolormesh(plane.xs, plane.ys, estimates, alpha=0.35, rasterized=True, **shades)
    x, y = _places(plane, plane.examples)
    marks = axes.scatter(x, y, 12, plane.examples.targets, edgecolors="white", linewidths=0.2, **shades)
    axes.figure.colorbar(marks, label=plane.label)


def _draw_query(axes: Any, plane: Plane, asked: Answer) -> list[Key]:
    ballots, examples = asked.outcome.neighbours, asked.searched.examples
    near = examples.take(examples.rows_of(ballots["example"].to_numpy()))
    rings = axes.scatter(*_places(plane, near), 85, "none", edgecolors="black", linewidths=1)
    star = axes.scatter(*asked.queries.cells[0, plane.slots], 260, "white", marker="*", edgecolors="black", zorder=5)
    reach = asked.settings.radius if asked.settings.k is None else max(ballots["distance"].to_pylist(), default=0)
    distances = np.asarray(plane.from_query).reshape(len(plane.ys), -1)
    if not any(each.has_words for each in plane.attributes) and distances.min() < reach < distances.max():
        axes.contour(plane.xs, plane.ys, distances, [reach], colors="black", linewidths=0.9, linestyles="dashed")
    name = "query"
    if isinstance(asked.task, Prediction):
        prediction = asked.outcome.predictions[asked.task.column][0].as_py()
        name += f": {short(cell(prediction))}"
    return [(star, name), (rings, count(len(near), "neighbour"))]


def _label_axis(axis: Any, attribute: Attribute, ticks: Floats) -> None:
    axis.set_label_text(attribute.name)
    if attribute.type == "numeric":
        return
    if not attribute.has_words:
        five_inside = np.linspace(ticks[0], ticks[-1], 7)[1:-1]
        ticks = np.unique(five_inside.round())
    axis.set_ticks(ticks, [short(text) for text in spelled(attribute, ticks).to_pylist()])

"""What each neighbour's distance is made of, under any map; for images, the query beside its neighbours."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knndb.common.display import cell, short
from knndb.pictures import places
from knndb.pictures.style import COLOURS, GREY, figure
from knndb.runs.explanation import Explanation, Row

_NAMED_ATTRIBUTES = 7
_IMAGES_ACROSS = 5
_MAP_HEIGHT = 4.5


def draw(found: Explanation, most_neighbours: int) -> Figure:
    shown = found.shown(most_neighbours)
    if found.rival is not None and found.rival not in shown:
        shown = [*shown, found.rival]
    drawn = _bars(found, shown) if found.schema.conventions.image_size is None else _images(found, shown)
    title = f"Query {short(found.query, 40)}"
    if found.outcome["prediction"] is not None:
        title += f": {short(cell(found.outcome['prediction']), 40)}"
    if most_neighbours < len(found.neighbours):
        title += f" ({most_neighbours} of {len(found.neighbours)} neighbours)"
    drawn.suptitle(title, x=0.01, ha="left", fontweight="bold")
    return drawn


def _bars(found: Explanation, shown: list[Row]) -> Figure:
    parts = {(row["example"], row["attribute"]): row["contribution"] for row in found.contributions}
    attributes = _largest_first(parts, {each["example"] for each in shown})
    drawn, axes = _with_any_map(found, shown, height=max(3, 1.6 + 0.4 * len(shown)))
    rows, left = range(len(shown)), np.zeros(len(shown))
    keys = []
    for attribute, colour in zip(attributes[:_NAMED_ATTRIBUTES], COLOURS, strict=False):
        widths = np.array([parts[each["example"], attribute] for each in shown])
        bars = axes.barh(rows, widths, left=left, color=colour, edgecolor="white")
        keys.append((bars, short(attribute)))
        left = left + widths
    distances = np.array([each["distance"] for each in shown])
    rest = axes.barh(rows, (distances - left).clip(0), left=left, color=GREY, edgecolor="white")
    if len(attributes) > _NAMED_ATTRIBUTES:
        keys.append((rest, "the others"))

    axes.bar_label(rest, [cell(distance) for distance in distances.tolist()], padding=4)
    axes.set_yticks(rows, [_caption(found, each, " ") for each in shown])
    right_end = 1.15 * distances.max(initial=0)
    axes.set(xlabel="distance, divided among the attributes", xlim=(0, right_end or 1))
    axes.invert_yaxis()
    if keys:
        axes.figure.legend(*zip(*keys, strict=True), loc="outside right center")
    return drawn


def _with_any_map(found: Explanation, shown: list[Row], height: float) -> tuple[Figure, Any]:
    """The figure, and the axes that are left for the bars."""
    location = places.location_of(found)
    if location is None:
        drawn = figure(8, height)
        return drawn, drawn.subplots()
    drawn = figure(8, _MAP_HEIGHT + height)
    halves: Any = drawn.subfigures(2, height_ratios=[_MAP_HEIGHT, height])
    places.draw_on(halves[0].subplots(), found, location, shown)
    return drawn, halves[1].subplots()


def _largest_first(parts: Mapping[tuple[str, str], float], examples: set[str]) -> list[str]:
    """The attributes that add to these examples' distances."""
    totals: dict[str, float] = defaultdict(float)
    for (example, attribute), part in parts.items():
        if example in examples:
            totals[attribute] += part
    adding = [attribute for attribute, total in totals.items() if total > 0]
    return sorted(adding, key=lambda attribute: -totals[attribute])


def _caption(found: Explanation, neighbour: Row, gap: str) -> str:
    caption = short(neighbour["example"])
    if neighbour["label"] is not None:
        caption += f"{gap}({short(neighbour['label'])})"
    return caption if neighbour in found.neighbours else f"rival: {caption}"


def _images(found: Explanation, shown: list[Row]) -> Figure:
    images, titles = [_pixels(found, found.query_values)], ["query"]
    for neighbour in shown:
        images.append(_pixels(found, found.values[neighbour["example"]]))
        titles.append(_caption(found, neighbour, "\n") + f"\nat {cell(neighbour['distance'])}")
    brightest = np.max(images)
    black = min(0, np.min(images))
    white = max(brightest, 255) if brightest > 1 else 1

    across = min(_IMAGES_ACROSS, len(images))
    down = math.ceil(len(images) / across)
    drawn = figure(1.8 * across, 0.4 + 2.2 * down)
    panels: Any = drawn.subplots(down, across, squeeze=False).ravel()
    for panel in panels:
        panel.set_axis_off()
    for panel, pixels, title in zip(panels, images, titles, strict=False):
        panel.imshow((pixels - black) / (white - black), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        panel.set_title(title, fontsize=8, loc="center")
    return drawn


def _pixels(found: Explanation, values: Mapping[str, str | None]) -> Any:
    conventions = found.schema.conventions
    width, height = map(int, str(conventions.image_size).split("x"))
    pixels = [float(values.get(name) or 0) for name in conventions.columns if name.startswith("pixel_")]
    return np.reshape(pixels, (height, width) if conventions.grey else (height, width, 3))

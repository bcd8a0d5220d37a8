"""What each neighbour's distance is made of; for images, the query beside its neighbours."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from knndb.common.display import cell
from knndb.pictures.style import COLOURS, GREY, figure, short
from knndb.runs.explanation import Explanation, Row

_NAMED_ATTRIBUTES = 7
_IMAGES_ACROSS = 5


def draw(found: Explanation, most_neighbours: int) -> Figure:
    shown = found.shown(most_neighbours)
    if found.rival is not None and found.rival not in shown:
        shown = [*shown, found.rival]
    drawn = (_bars if found.schema.conventions.image_size is None else _images)(found, shown)
    verdict = "" if found.outcome["prediction"] is None else f": {short(cell(found.outcome['prediction']), 40)}"
    which = f" ({most_neighbours} of {len(found.neighbours)} neighbours)" * (most_neighbours < len(found.neighbours))
    drawn.suptitle(f"Query {short(found.query, 40)}{verdict}{which}", x=0.01, ha="left", fontweight="bold")
    return drawn


def _bars(found: Explanation, shown: list[Row]) -> Figure:
    parts = {(row["example"], row["attribute"]): row["contribution"] for row in found.contributions}
    totals: Counter[str] = Counter()
    for (example, attribute), part in parts.items():
        totals[attribute] += part * any(each["example"] == example for each in shown)
    named = [attribute for attribute, total in totals.most_common(_NAMED_ATTRIBUTES) if total > 0]
    drawn = figure(8, max(3, 1.6 + 0.4 * len(shown)))
    axes, left, keys = drawn.subplots(), np.zeros(len(shown)), []
    for attribute, colour in zip(named, COLOURS, strict=False):
        widths = np.array([parts[each["example"], attribute] for each in shown])
        keys.append(
            (axes.barh(range(len(shown)), widths, left=left, color=colour, edgecolor="white"), short(attribute))
        )
        left = left + widths
    distances = np.array([each["distance"] for each in shown])
    rest = axes.barh(range(len(shown)), (distances - left).clip(0), left=left, color=GREY, edgecolor="white")
    keys += [(rest, "the others")] * (sum(total > 0 for total in totals.values()) > len(named))
    axes.bar_label(rest, [cell(distance) for distance in distances.tolist()], padding=4)
    axes.set_yticks(range(len(shown)), [_caption(found, each, " ") for each in shown])
    axes.set(xlabel="distance, divided among the attributes", xlim=(0, 1.15 * distances.max(initial=0) or 1))
    axes.invert_yaxis()
    if keys:
        drawn.legend(*zip(*keys, strict=True), loc="outside right center")
    return drawn


def _caption(found: Explanation, neighbour: Row, gap: str) -> str:
    label = "" if neighbour["label"] is None else f"{gap}({short(neighbour['label'])})"
    return f"{'rival: ' * (neighbour not in found.neighbours)}{short(neighbour['example'])}{label}"


def _images(found: Explanation, shown: list[Row]) -> Figure:
    across = min(_IMAGES_ACROSS, len(shown) + 1)
    down = -(-(len(shown) + 1) // across)
    drawn = figure(1.8 * across, 0.4 + 2.2 * down)
    panels: Any = drawn.subplots(down, across, squeeze=False).ravel()
    pictures = [_pixels(found, found.query_values), *(_pixels(found, found.values[each["example"]]) for each in shown)]
    low, high = min(0, np.min(pictures)), max(np.max(pictures), 255 if np.max(pictures) > 1 else 1)
    titles = ["query", *(f"{_caption(found, each, chr(10))}\nat {cell(each['distance'])}" for each in shown)]
    for panel in panels:
        panel.set_axis_off()
    for panel, pixels, title in zip(panels, pictures, titles, strict=False):
        panel.imshow((pixels - low) / (high - low), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        panel.set_title(title, fontsize=8, loc="center")
    return drawn


def _pixels(found: Explanation, values: Mapping[str, str | None]) -> Any:
    conventions = found.schema.conventions
    width, height = map(int, str(conventions.image_size).split("x"))
    pixels = [float(values.get(name) or 0) for name in conventions.columns if name.startswith("pixel_")]
    return np.reshape(pixels, (height, width) if conventions.grey else (height, width, 3))

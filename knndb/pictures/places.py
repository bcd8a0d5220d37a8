"""A map of a query's neighbours. It is centred on the query, so distances and bearings from there are true."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from knndb.common.arrays import Floats
from knndb.common.display import short
from knndb.common.limits import EARTH_RADIUS
from knndb.distances.local.location import Location
from knndb.pictures.style import COLOURS, GREY, MARKERS
from knndb.runs.explanation import Explanation, Row


def location_of(found: Explanation) -> int | None:
    """The slot of the first location that the query has."""
    attributes = found.schema.attributes
    locations = (slot for slot in found.schema.compounds if attributes[slot].type == "location")
    return next((slot for slot in locations if found.query_values[attributes[slot].name] is not None), None)


def draw_on(axes: Any, found: Explanation, location: int, named: list[Row]) -> None:
    """All the neighbours that have a place, and any rival; those `named` with their ids."""
    name = found.schema.attributes[location].name
    placed = [*found.neighbours, *(each for each in named if each not in found.neighbours)]
    placed = [each for each in placed if found.values[each["example"]][name] is not None]
    degrees = [_degrees(found, location, found.values[each["example"]]) for each in placed]
    points = east_and_north(_degrees(found, location, found.query_values), np.reshape(degrees, (-1, 2)))

    classes = [row["label"] for row in found.votes if row["score"]][: len(COLOURS)]
    for label, colour, marker in zip(classes, COLOURS, MARKERS, strict=False):
        own = [each["label"] == label for each in placed]
        axes.scatter(*points[own].T, color=colour, marker=marker, label=short(label).lstrip("_"))
    others = [each["label"] not in classes for each in placed]
    axes.scatter(*points[others].T, color=GREY if classes else COLOURS[0])
    axes.scatter(0, 0, color="black", marker="*", s=160, label="query")
    for each, point in zip(placed, points, strict=True):
        if each in named:
            axes.annotate(short(each["example"], 12), point, xytext=(5, 4), textcoords="offset points", fontsize=8)

    axes.set(xlabel="km east", ylabel="km north")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.12)
    axes.set_title(f"{short(name)}, around {found.query_values[name]}")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def east_and_north(centre: Floats, places: Floats) -> Floats:
    """The azimuthal equidistant projection, in kilometres. Places are rows of latitude and longitude."""
    latitude, longitude = centre
    frame = Location.directions(np.array([[0, longitude + 90], [latitude + 90, longitude], [latitude, longitude]]))
    east, north, up = frame @ Location.directions(places).T
    bearings, angles = np.arctan2(east, north), np.arctan2(np.hypot(east, north), up)
    projected: Floats = (EARTH_RADIUS * angles * [np.sin(bearings), np.cos(bearings)]).T
    return projected


def _degrees(found: Explanation, location: int, values: Mapping[str, str | None]) -> Floats:
    return np.array(str(values[found.schema.attributes[location].name]).split(", "), float)

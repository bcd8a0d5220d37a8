"""Places on both sides of the date line, and around a pole."""

import math

import numpy as np

from distance_cases import Case


def places(rng, size, is_query):
    is_polar = rng.random(size) < 0.2
    latitudes = np.where(is_polar, rng.uniform(-90, -88, size), rng.uniform(-75, -60, size)).round(2)
    longitudes = np.where(is_polar, rng.uniform(0, 360, size), rng.normal(180, 15, size))
    longitudes = ((longitudes + 180) % 360 - 180).round(2)
    return np.fromiter(zip(latitudes.tolist(), longitudes.tolist(), strict=True), object)


def haversine(a, b):
    (north, east), (other_north, other_east) = np.radians([a, b]).tolist()
    across = math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    return 2 * math.asin(math.sqrt(math.sin((north - other_north) / 2) ** 2 + across))


def over_extent(values):
    """The longitudes go all the way round, so the box is as wide as the way across the pole."""
    latitudes = [value[0] for value in values if value is not None]
    extent = math.hypot(math.radians(np.ptp(latitudes)), haversine((max(latitudes), 0), (max(latitudes), 180)))
    return lambda a, b: haversine(a, b) / extent


CASE = Case(
    places, fitted_reference=over_extent, load={"location": {"it": ["it_0", "it_1"]}}, search={"scale": "range"}
)

"""Hours. Most are near midnight, where |a - b| is most wrong, and some are given on another day."""

from distance_cases import Case


def hours(rng, size, is_query):
    days = rng.choice([0, 0, 0, -1, 3], size)
    return (rng.normal(0, 4, size) % 24 + 24 * days).round(2)


def shorter_way(a, b):
    hundredths = round(100 * (a - b))
    return min(hundredths % 2400, -hundredths % 2400) / 1200


CASE = Case(hours, reference=shorter_way, load={"cyclic": {"it": 24}})

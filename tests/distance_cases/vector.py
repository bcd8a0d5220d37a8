"""Six numbers near a few directions, at any length. One is all zeros."""

import math

import numpy as np

from distance_cases import Case


def vectors(rng, size, is_query):
    topics = np.random.default_rng(0).normal(size=(8, 6))
    points = (topics[rng.integers(0, 8, size)] + rng.normal(0, 0.4, (size, 6))) * rng.uniform(0.1, 10, (size, 1))
    points[3] = 0
    return np.fromiter(map(tuple, points.round(3).tolist()), object)


def cosine(a, b):
    lengths = math.hypot(*a) * math.hypot(*b)
    return 0 if a == b else 1 - sum(x * y for x, y in zip(a, b, strict=True)) / (lengths or 1)


CASE = Case(vectors, reference=cosine, search={"metric": "mixed"})

"""Seeded tables with what makes search hard: gaps, duplicates, huge offsets, rare and unseen values."""

import numpy as np
import pyarrow as pa
from reference import Data

LEVELS = ["none", "low", "mid", "high"]


def mixed(seed, size, gaps=0.05, is_query=False):
    rng = np.random.default_rng(seed)
    extra = ["teal"] if is_query else []
    columns = {
        "x": rng.normal(size=size).round(2) * (2 if is_query else 1),
        "steps": rng.integers(0, 12, size) / 10,
        "stamp": 1_760_000_000 + rng.integers(0, 40, size).astype(float),
        "constant": 7.0 + rng.integers(0, 2, size) * (1 if is_query else 0),
        "colour": rng.choice(["red", "green", "blue", *extra], size).astype(object),
        "town": np.array([f"town{number}" for number in rng.zipf(1.3, size) % (160 if is_query else 150)], object),
        "grade": rng.choice(LEVELS, size).astype(object),
    }
    labels = np.where(columns["x"] + rng.normal(size=size) > 0, "yes", rng.choice(["no", "maybe"], size)).astype(object)
    copied = rng.integers(0, size, size // 8)
    for name, column in columns.items():
        if name != "steps":
            column[rng.random(size) < gaps] = None
        column[: len(copied)] = column[copied]
    labels[rng.random(size) < gaps] = None
    return Data(columns, labels, {"grade": LEVELS}, {"steps": (0.0, 1.0)})


def numeric(seed, size, width, gaps=0.0, offset=0.0):
    """Points near a space of few dimensions, as images are."""
    rng, shared = np.random.default_rng(seed), np.random.default_rng(0)
    near_the_space = rng.normal(size=(size, 4)) @ shared.normal(size=(4, width)) + 0.2 * rng.normal(size=(size, width))
    points = near_the_space.round(1)
    points[: size // 10] = points[-(size // 10) :]
    points[rng.random(points.shape) < gaps] = np.nan
    labels = rng.choice(["a", "b", "c"], size).astype(object)
    return Data({f"n{at}": column + offset for at, column in enumerate(points.T)}, labels)


def as_table(data):
    columns = {name: pa.array(column, from_pandas=True) for name, column in data.columns.items()}
    return pa.table({**columns, "label": pa.array(data.labels)})


def load(db, name, data):
    return db.load(name, as_table(data), label="label", ordinal=data.levels, range=data.ranges)

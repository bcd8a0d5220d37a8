"""A file for each local distance, named for its kind, with the `CASE` that test_conformance.py runs it on."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

WORDS = ["".join(letters) for letters in itertools.product("abcd", repeat=3)] + ["a", "ab", "dcbad", "abcdabcd"]


@dataclass(frozen=True)
class Case:
    """The attribute under test is named `it`, and its distances should be of the order of 1."""

    values: Callable  # (rng, size, is_query) to floats, or to words as objects; a query's may be unlike any example's
    # (the query's value, the example's) to their distance. It may be left out if reference.py has it for `search`.
    reference: Callable | None = None
    fitted_reference: Callable | None = None  # the examples' values to a `reference`, if that depends on them
    load: dict = field(default_factory=dict)  # options of `load`
    attribute: dict = field(default_factory=dict)  # options of `attributes.set`
    search: dict = field(default_factory=dict)  # options of a search


def numbers(rng, size, is_query):
    """Skewed, with repeats. Queries reach past both ends."""
    values = rng.beta(1, 3, size).round(3)
    return 1.5 * values - 0.1 if is_query else values


def words(rng, size, is_query):
    """More than have bits in the index. Queries have others too."""
    unseen = ["abe", "eeee", "Abcde"] * 3 if is_query else []
    return rng.choice(WORDS + unseen, size).astype(np.object_)

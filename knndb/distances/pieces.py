"""The pieces that local distances build their embeddings from. A piece turns columns into some dimensions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.distances.frequent import common_values, position_among


class Piece(Protocol):
    @property
    def dimensions(self) -> int: ...

    @property
    def is_exact(self) -> bool:
        """Whether pairs are as far apart here as the rule of `EmbeddingSpace` allows, and never nearer."""

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> Floats:
        """A row for each dimension, and a column for each of `rows`."""


@dataclass(frozen=True)
class Centring:
    """Moves a column's middle to 0. With gaps, those stand at 0 and the other values within `reach` of it."""

    middle: float
    has_gaps: bool
    reach: float = math.inf

    def __call__(self, values: Floats) -> Floats:
        moved: Floats = values - self.middle
        return np.nan_to_num(moved).clip(-self.reach, self.reach) if self.has_gaps else moved


@dataclass(frozen=True)
class Line:
    column: str
    centring: Centring
    factor: float
    is_exact: bool
    dimensions = 1

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> Floats:
        return self.centring(columns[self.column][rows])[None] * self.factor


@dataclass(frozen=True)
class Thermometer:
    """|a - b| is the length of the stretch between a and b. Each step counts the square of its part of it."""

    column: str
    centring: Centring
    edges: Floats
    weight: float
    is_exact = False

    @property
    def dimensions(self) -> int:
        return len(self.edges) - 1

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> Floats:
        lows, widths = self.edges[:-1, None], np.diff(self.edges)[:, None]
        factors = math.sqrt(self.weight) / np.sqrt(widths)
        placed: Floats = (self.centring(columns[self.column][rows]) - lows).clip(0, widths) * factors
        return placed


@dataclass(frozen=True)
class OneHot:
    """Uncommon values share the first dimension. Missing examples have the last, where no query stands."""

    column: str
    common: Floats
    dimensions: int
    weight: float
    is_exact: bool

    def place(self, columns: Mapping[str, Floats], rows: Ints, are_examples: bool) -> Floats:
        values = columns[self.column][rows]
        positions = position_among(self.common, values)
        if are_examples:
            positions[np.isnan(values)] = len(self.common)
        places = np.arange(-1, self.dimensions - 1)[:, None]
        return np.where(positions == places, math.sqrt(self.weight / 2), 0.0)


@dataclass(frozen=True)
class EmbeddingSpace:
    """The Euclidean space of the matrix shortlist.

    The rule: over an attribute's pieces, the squared distance between a query and an example is at most
    `weight(w)` times d if the space is linear, or else times d². Where a value is missing, d is the gap.
    """

    is_linear: bool
    power: float
    steps: int  # of a thermometer
    most_values: int  # that get a dimension of their own
    sample: Ints  # of the examples' rows

    def weight(self, weight: float) -> float:
        return weight if self.is_linear else weight ** (2 / self.power)

    def known_sample(self, values: Floats) -> Floats:
        sample = values[self.sample]
        known: Floats = sample[~np.isnan(sample)]
        return known if len(known) else np.zeros(1)

    def line(
        self, column: str, known: Floats, centring: Centring, weight: float, scale: float, is_exact: bool
    ) -> Piece:
        """For d = |a - b| / scale."""
        if not self.is_linear:
            return Line(column, centring, math.sqrt(weight) / scale, is_exact)
        distinct = np.unique(centring(known))
        positions = np.linspace(0, len(distinct) - 1, self.steps + 1).round().astype(int)
        return Thermometer(column, centring, distinct[np.unique(positions)], weight / scale)

    def one_hot(self, column: str, values: Floats, weight: float) -> Piece:
        """For a d that is 0 between equal values, else 1."""
        common, has_others = common_values(values, self.most_values)
        extra_dimensions = 2 if np.isnan(values).any() else 1
        return OneHot(column, common, len(common) + extra_dimensions, weight, is_exact=not has_others)

"""Which columns an index boxes in, which values have bits, and the space that its tree cuts."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.distances.frequent import COMMON_VALUES, common_values, position_among
from knndb.distances.local.base import Floor, LocalDistance
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.options import local_distances

_BITS_IN_A_COLUMN = 64
# DuckDB's planning time grows with the square of the columns; beyond this many, numbers go as rows.
WIDE = 128


def wide_locals(measure: Measure, training: Training) -> list[LocalDistance]:
    """The local distances of the many like attributes of wide data, such as pixels, if there are any."""
    if len(measure.active) <= WIDE:
        return []
    numeric = [local for local in measure.active if not training.schema.attributes[local.slot].has_words]
    for kind in local_distances.KINDS:
        alike = [local for local in numeric if local.wide_kind == kind]
        if len(alike) > WIDE:
            return alike
    return []


@dataclass(frozen=True)
class Axis:
    column: str
    role: str  # number, category, or gap: whether the value is missing
    origin: float
    stretch: float
    extent: float  # how far apart the examples typically are along it


@dataclass(frozen=True)
class Layout:
    boxed: list[str]  # the columns whose range a box keeps
    common: dict[str, list[float]]  # for each column compared by overlap, the values that have a bit
    with_rare_values: list[str]  # those of them that also have rarer values
    axes: list[Axis]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Layout":
        return cls(stored["boxed"], stored["common"], stored["crowded"], [Axis(**axis) for axis in stored["axes"]])

    def to_json(self) -> dict[str, Any]:
        """Databases of every format have these keys."""
        axes = [vars(axis) for axis in self.axes]
        return {"boxed": self.boxed, "common": self.common, "crowded": self.with_rare_values, "axes": axes}

    @classmethod
    def of(cls, measure: Measure, locals_: list[LocalDistance], columns: Mapping[str, Floats]) -> "Layout":
        """A local distance without a floor has no part in it."""
        layout = cls([], {}, [], [])
        for local in locals_:
            for name in measure.columns(local):
                if local.floor is Floor.BITS:
                    layout._add_bits(name, columns[name], measure.stretch(local))
                elif local.floor is Floor.RANGES:
                    layout._add_range(name, columns[name], measure, local)
        return layout

    def _add_bits(self, name: str, values: Floats, stretch: float) -> None:
        frequent, has_others = common_values(values, COMMON_VALUES)
        self.common[name] = frequent.tolist()
        if has_others:
            self.with_rare_values.append(name)
        self.axes.append(Axis(name, "category", 0.0, stretch, stretch))

    def _add_range(self, name: str, values: Floats, measure: Measure, local: LocalDistance) -> None:
        self.boxed.append(name)
        known, stretch = values[~np.isnan(values)], measure.stretch(local)
        if len(known):
            self.axes.append(Axis(name, "number", float(known.mean()), stretch, float(known.std()) * stretch))
        if 0 < len(known) < len(values) and measure.skip:
            self.axes.append(Axis(name, "gap", 0.0, local.weight ** (1 / measure.power), 0.0))

    @cached_property
    def first_bits(self) -> dict[str, int]:
        """The number of the bit of each column's first common value."""
        first_bits, taken = {}, 0
        for column, values in self.common.items():
            first_bits[column] = taken
            taken += len(values)
        return first_bits

    @cached_property
    def bit_columns(self) -> list[str]:
        """The names of the 64-bit integers that hold the bits."""
        bits = sum(len(values) for values in self.common.values())
        return [f"b{number}" for number in range(math.ceil(bits / _BITS_IN_A_COLUMN))]

    def positions(self, column: str, values: Floats) -> Ints:
        return position_among(np.array(self.common[column]), values)

    def bits(self, positions: Mapping[str, Ints]) -> dict[str, Ints]:
        """The bit columns that these columns have bits in, with the bit of each row's value set."""
        bits: dict[str, Ints] = {}
        for column, found in positions.items():
            for bit_column, bit_of_position in self._bits_of(column):
                bits[bit_column] = bits.get(bit_column, 0) | bit_of_position.take(found)
        return bits

    def _bits_of(self, column: str) -> Iterator[tuple[str, Ints]]:
        """In each bit column, the bit of each common value; and last, for position -1, none."""
        bit_numbers = self.first_bits[column] + np.arange(len(self.common[column]))
        homes, shifts = np.divmod(bit_numbers, _BITS_IN_A_COLUMN)
        for home in sorted(set(homes.tolist())):
            bits = np.where(homes == home, np.int64(1) << shifts, 0)
            yield self.bit_columns[home], np.append(bits, 0)

    def space(self, columns: Mapping[str, Floats], count: int) -> Floats:
        """A row for each axis, on a scale that a 32-bit float can hold. A column that is not given is all 0."""
        space = np.zeros((max(1, len(self.axes)), count), np.float32)
        for row, axis in zip(space, self.axes, strict=False):
            values = columns.get(axis.column)
            if values is None:
                continue
            if axis.role == "category":
                row[:] = self.positions(axis.column, values)
            elif axis.role == "gap":
                row[:] = np.isnan(values)
            else:
                scaled = (values - axis.origin) * (axis.stretch / self._unit)
                row[:] = np.where(np.isnan(scaled), 0, scaled.clip(-1e9, 1e9))
        return space

    @cached_property
    def _unit(self) -> float:
        return max((axis.extent for axis in self.axes), default=0) or 1.0

    @property
    def category_stretches(self) -> Floats:
        """For each axis, how far apart any two of its values are; 0 for an axis of numbers."""
        stretches = [0.0 if axis.role == "number" else axis.stretch / self._unit for axis in self.axes]
        return np.array(stretches or [0.0])

"""Which columns an index boxes in, which values have bits, and the space that its tree cuts."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.distances.measure import Local, Measure
from knndb.examples.training import Training

COMMON_VALUES = 64
_WORD_BITS = 64
# DuckDB's planning time grows with the square of the columns; beyond this many, numbers go as rows.
WIDE = 128


def bulk_of(measure: Measure, training: Training) -> list[Local]:
    """The many like attributes of wide data, such as pixels, if there are any."""
    numeric = [local for local in measure.active if not training.schema.attributes[local.slot].has_words]
    for kinds in ("difference", "rank"), ("overlap",):
        if len(alike := [local for local in numeric if local.kind in kinds]) > WIDE:
            return alike
    return []


def common_values(values: Floats, most: int) -> tuple[Floats, bool]:
    """The most frequent values in ascending order, and whether there are others."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return np.sort(distinct[np.argsort(-counts, kind="stable")[:most]]), len(distinct) > most


def position_among(common: Floats, values: Floats) -> Ints:
    """Each value's position in `common`, or -1."""
    positions = np.searchsorted(common, values)
    return np.where(np.append(common, np.nan)[positions] == values, positions, -1)


@dataclass(frozen=True)
class Axis:
    column: str
    role: str  # number, category, or gap: whether the value is missing
    origin: float
    stretch: float
    extent: float  # how far apart the examples typically are along it


@dataclass(frozen=True)
class Layout:
    boxed: list[str]
    common: dict[str, list[float]]  # for each column compared by overlap, the values that have a bit
    crowded: list[str]  # those of them that have further values
    axes: list[Axis]

    @classmethod
    def of(cls, measure: Measure, locals_: list[Local], columns: Mapping[str, Floats]) -> "Layout":
        boxed, common, crowded, axes = [], {}, [], []
        for local in locals_:
            stretch = measure.stretch(local) * (0.5 if local.kind == "vdm" else 1)
            for name in measure.columns(local) if local.kind not in ("edit", "table") else []:
                values = columns[name]
                if local.kind == "overlap":
                    frequent, has_others = common_values(values, COMMON_VALUES)
                    common[name] = frequent.tolist()
                    crowded += [name] * has_others
                    axes.append(Axis(name, "category", 0.0, stretch, stretch))
                    continue
                boxed.append(name)
                if len(known := values[~np.isnan(values)]):
                    axes.append(Axis(name, "number", float(known.mean()), stretch, float(known.std()) * stretch))
                if 0 < len(known) < len(values) and measure.skip:
                    axes.append(Axis(name, "gap", 0.0, local.weight ** (1 / measure.power), 0.0))
        return cls(boxed, common, crowded, axes)

    @cached_property
    def first_bits(self) -> dict[str, int]:
        return dict(zip(self.common, itertools.accumulate(map(len, self.common.values()), initial=0), strict=False))

    @cached_property
    def words(self) -> list[str]:
        return [f"b{number}" for number in range(-(-sum(map(len, self.common.values())) // _WORD_BITS))]

    def positions(self, column: str, values: Floats) -> Ints:
        return position_among(np.array(self.common[column]), values)

    def bits(self, positions: Mapping[str, Ints]) -> dict[str, Ints]:
        """The words in which these columns have bits, with the bit of each row's value set."""
        words: dict[str, Ints] = {}
        for column, found in positions.items():
            for word, bit_of in self._bits_by_word(column):
                words[word] = words.get(word, 0) | bit_of.take(found)
        return words

    def _bits_by_word(self, column: str) -> Iterator[tuple[str, Ints]]:
        numbers, bits = np.divmod(self.first_bits[column] + np.arange(len(self.common[column])), _WORD_BITS)
        for number in sorted(set(numbers.tolist())):
            yield self.words[number], np.append(np.where(numbers == number, np.int64(1) << bits, 0), 0)

    def space(self, columns: Mapping[str, Floats], count: int) -> Floats:
        """A row for each axis, on a scale that a 32-bit float can hold."""
        space = np.zeros((max(1, len(self.axes)), count), np.float32)
        for row, axis in zip(space, self.axes, strict=False):
            values = columns[axis.column]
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
        return np.array([(axis.role != "number") * axis.stretch / self._unit for axis in self.axes] or [0.0])

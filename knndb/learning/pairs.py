"""Pairs some rows of the sample with their likely neighbours, and works out the distances between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.learning.parts import Compared, Group

_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Pairs:
    fold: int
    rows: Ints
    others: Ints  # for each row, its likely neighbours
    fixed_apart: Floats  # for each pair, how far apart it is in each fixed part

    def __len__(self) -> int:
        return len(self.rows)

    def slice(self, first: int, end: int) -> "Pairs":
        return Pairs(self.fold, self.rows[first:end], self.others[first:end], self.fixed_apart[first:end])


class Space:
    """All the parts of some groups. Weights are in the order of the groups' priors."""

    def __init__(self, groups: Sequence[Group], cases: Ints) -> None:
        self._cases, size = cases, len(cases)
        curves = [group.ramps.columns for group in groups if group.ramps is not None]
        self._ramps = np.hstack([np.empty((size, 0)), *curves], dtype=np.float32)
        self._curve_of_ramp = np.repeat(np.arange(len(curves)), [each.shape[1] for each in curves]).astype(int)
        self._curves = len(curves)
        self._fixed = [part for group in groups for part in group.fixed]
        self._is_ramp = np.concatenate([group.is_ramp for group in groups])

    @property
    def terms(self) -> int:
        return self._curves + len(self._fixed)

    def pairs(self, fold: int, rows: Ints, count: int, weights: Floats) -> Pairs:
        """Learning needs only most of the neighbours, so a matrix product over sketches stands in for the search."""
        fixed_weights = weights[~self._is_ramp].astype(np.float32)
        sketched = {at: part for at, part in enumerate(self._fixed) if not isinstance(part, Compared)}
        compared = {
            at: part.from_rows(rows, _ROWS_AT_ONCE) for at, part in enumerate(self._fixed) if isinstance(part, Compared)
        }
        roots = np.sqrt(weights).astype(np.float32)
        sketches = [part.sketch(fold) * roots[~self._is_ramp][at] for at, part in sketched.items()]
        points = np.hstack([self._ramps * roots[self._is_ramp], *sketches])
        lengths = np.einsum("ij,ij->i", points, points)
        others = np.empty((len(rows), count), np.int64)
        fixed_apart = np.empty((len(self._fixed), *others.shape), np.float32)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            block = slice(first, first + _ROWS_AT_ONCE)
            distances = (-2 * points[rows[block]]) @ points.T
            distances += lengths
            from_all = {at: next(blocks) for at, blocks in compared.items()}
            for at, apart in from_all.items():
                distances += fixed_weights[at] * apart
            distances[self._cases[rows[block], None] == self._cases] = np.inf
            others[block] = np.argpartition(distances, count - 1, axis=1)[:, :count]
            for at, apart in from_all.items():
                fixed_apart[at, block] = np.take_along_axis(apart, others[block], axis=1)
        for at, part in sketched.items():
            fixed_apart[at] = part.apart(fold, rows, others)
        return Pairs(fold, rows, others, np.ascontiguousarray(fixed_apart.transpose(1, 2, 0)))

    def along_curves(self, pairs: Pairs, weights: Floats) -> Floats:
        """For each pair and curve, the other's position less the row's."""
        rises = np.zeros((len(self._curve_of_ramp), self._curves), np.float32)
        rises[np.arange(len(rises)), self._curve_of_ramp] = weights[self._is_ramp]
        positions = self._ramps @ rises
        along: Floats = positions.take(pairs.others, axis=0)
        along -= positions[pairs.rows, None]
        return along

    def distances(self, pairs: Pairs, along_curves: Floats, weights: Floats) -> Floats:
        on_curves = np.abs(along_curves) @ np.ones(self._curves, np.float32)
        distances: Floats = on_curves + pairs.fixed_apart @ weights[~self._is_ramp].astype(np.float32)
        return distances

    def slopes(self, pairs: Pairs, along_curves: Floats, by_distance: Floats) -> Floats:
        """How a loss changes with each weight, given how it changes with each pair's distance."""
        size, curves = len(self._ramps), self._curves
        by_pair = np.sign(along_curves) * by_distance[:, :, None]
        cells = pairs.others[:, :, None] * curves + np.arange(curves)
        by_position = np.bincount(cells.ravel(), by_pair.ravel(), size * curves).reshape(size, curves)
        by_position = by_position.astype(np.float32)
        by_position[pairs.rows] -= by_pair.sum(axis=1)
        slopes = np.empty(len(self._is_ramp))
        slopes[self._is_ramp] = (self._ramps.T @ by_position)[np.arange(len(self._curve_of_ramp)), self._curve_of_ramp]
        slopes[~self._is_ramp] = by_distance.ravel() @ pairs.fixed_apart.reshape(by_distance.size, len(self._fixed))
        return slopes

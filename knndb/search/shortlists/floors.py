"""Picks the low ones out of a floor for every pair."""

import math

import numpy as np

from knndb.common.arrays import Floats, Ints

FAR_AWAY = np.float32(1e37)  # beyond any limit
_GROUP = 32


def in_whole_groups(count: int) -> int:
    """How many columns `Floors` needs for so many examples. Those that are no example's must be `FAR_AWAY`."""
    return _GROUP * math.ceil(count / _GROUP)


class Floors:
    """A row for each query. The least of each group of columns is taken first, so the rest is seldom read."""

    def __init__(self, floors: Floats, count: int) -> None:
        self._count, self._floors = count, floors
        self._grouped = floors.reshape(len(floors), _GROUP, -1)
        self._least = self._grouped.min(axis=1)

    def low(self, count: int) -> Ints:
        """For each query, `count` examples with low floors, though not always the lowest."""
        queries, groups = self._least.shape
        if 4 * count > groups:
            count = min(count, self._count)
            return np.argpartition(self._floors[:, : self._count], count - 1, axis=1)[:, :count]
        best = np.argpartition(self._least, count - 1, axis=1)[:, :count]
        columns: Ints = self._grouped[np.arange(queries)[:, None], :, best].argmin(axis=2) * groups + best
        return columns

    def at_most(self, limits: Floats) -> tuple[Ints, Ints]:
        rounded_up = np.nextafter(limits.clip(max=FAR_AWAY / 2).astype(np.float32), np.float32(np.inf))
        queries, groups = np.nonzero(self._least <= rounded_up[:, None])
        pairs, members = np.nonzero(self._grouped[queries, :, groups] <= rounded_up[queries, None])
        return queries[pairs], members * self._least.shape[1] + groups[pairs]


def kth_of_each(owners: Ints, values: Floats, count: int, k: int) -> Floats:
    """The k-th smallest value of each of `count` owners, or infinity where it has fewer."""
    ordered = np.append(values[np.lexsort((values, owners))], np.inf)
    sizes = np.bincount(owners, minlength=count)
    return ordered[np.where(sizes >= k, np.cumsum(sizes) - sizes + k - 1, -1)]

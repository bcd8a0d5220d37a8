"""Cuts examples into leaves of near ones. The cut decides only how fast a search is, never its result."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, Mask, spans

LEAF_SIZE = 28
FAN_OUT = 8
# Splitting off one value moves the rest a whole unit away, but does nothing to tell them apart.
_CATEGORY_SPREAD = 0.5
_SAMPLED_CELLS = 1 << 17


@dataclass(frozen=True, eq=False)
class Tree:
    """A row for each node. A node covers `size` positions from `start`, which is also a leaf's number."""

    axis: Ints  # -1 at a leaf
    is_category: Mask  # go left if equal to the threshold; otherwise, if at most the threshold
    threshold: Floats
    left: Ints
    right: Ints
    parent: Ints
    start: Ints
    size: Ints

    def to_arrow(self) -> pa.Table:
        return pa.table({field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def from_arrow(cls, table: pa.Table) -> "Tree":
        return cls(**{field.name: table[field.name].to_numpy() for field in fields(cls)})

    def descend(self, points: Floats) -> Ints:
        """The leaf node of each point. `points` has a row for each axis."""
        nodes = np.zeros(points.shape[1], np.int64)
        moving = np.arange(points.shape[1])
        while True:
            moving = moving[self.axis[nodes[moving]] >= 0]
            if not len(moving):
                return nodes
            at = nodes[moving]
            left = _goes_left(points[self.axis[at], moving], self.threshold[at], self.is_category[at])
            nodes[moving] = np.where(left, self.left[at], self.right[at])

    def leaves_of(self, points: Floats) -> Ints:
        return self.start[self.descend(points)]

    @cached_property
    def leaves(self) -> Ints:
        return np.sort(self.start[self.axis < 0])

    def around(self, homes: Ints, width: int) -> tuple[Ints, Ints]:
        """For each home node, the leaves nearby that hold at least `width` examples: (home's row, leaf)."""
        groups = homes.copy()
        while True:
            is_small = (self.size[groups] < width) & (groups > 0)
            if not is_small.any():
                break
            groups[is_small] = self.parent[groups[is_small]]
        length = np.minimum(self.size[groups], 2 * width)
        middle = self.start[homes] + self.size[homes] // 2
        first = np.clip(middle - width, self.start[groups], self.start[groups] + self.size[groups] - length)
        starts = np.searchsorted(self.leaves, first, side="right") - 1
        rows, positions = spans(starts, np.searchsorted(self.leaves, first + length))
        return rows, self.leaves[positions]

    @cached_property
    def levels(self) -> list[Ints]:
        """The first positions of each level's groups: leaves, then whole subtrees of ever larger size."""
        levels, most = [self.leaves], LEAF_SIZE
        while len(levels[-1]) > 2 * FAN_OUT:
            most *= FAN_OUT
            is_top = ((self.size <= most) | (self.axis < 0)) & (self.size[self.parent] > most)
            if not is_top.any():
                break
            levels.append(np.sort(self.start[is_top]))
        return levels

    def ancestry(self, leaves: Ints) -> pa.Table:
        """The group that each of some leaves belongs to at each level, and that group's own."""
        groups = [level[np.searchsorted(level, leaves, side="right") - 1] for level in self.levels]
        return pa.table(
            {
                "leaf": np.tile(leaves, len(groups)),
                "level": np.repeat(np.arange(len(groups), dtype=np.int32), len(leaves)),
                "node": np.concatenate(groups),
                "parent": np.concatenate([*groups[1:], np.zeros_like(leaves)]),
            }
        )


def grafted(top: Tree, branches: Sequence[Tree]) -> Tree:
    """One tree, with the branches in place of the leaves of `top`, in their order."""
    offsets = np.cumsum([0, *(branch.size[0] for branch in branches)]).astype(np.int32)
    starts = offsets[np.searchsorted(top.leaves, top.start)]
    ends = offsets[np.searchsorted(top.leaves, top.start + top.size)]
    trunk = {field.name: getattr(top, field.name).copy() for field in fields(Tree)}
    trunk.update(start=starts, size=ends - starts)
    tips = np.flatnonzero(top.axis < 0)
    parts, first_free = [trunk], len(top.axis)
    for tip, offset, branch in zip(tips[np.argsort(top.start[tips])], offsets, branches, strict=False):
        # A branch's root takes the place of the tip, and its other nodes go at the end.
        numbers = np.r_[tip, first_free + np.arange(len(branch.axis) - 1)].astype(np.int32)
        nodes = {field.name: getattr(branch, field.name) for field in fields(Tree)}
        nodes.update({link: numbers.take(nodes[link], mode="clip") for link in ("left", "right", "parent")})
        nodes["start"] = branch.start + offset
        for name in "axis", "is_category", "threshold", "left", "right":
            trunk[name][tip] = nodes[name][0]
        parts.append({name: values[1:] for name, values in nodes.items()})
        first_free += len(branch.axis) - 1
    return Tree(**{name: np.concatenate([part[name] for part in parts]) for name in trunk})


def grow(points: Floats, category_stretches: Floats, rows: Ints, leaf_size: int = LEAF_SIZE) -> tuple[Tree, Ints]:
    """Split `rows` a whole level at a time, and return each point's leaf (-1 for one not in `rows`).

    `points` has a row for each axis; `category_stretches` is 0 for an axis of numbers.
    """
    leaves = np.full(points.shape[1], -1, np.int32)
    levels: list[dict[str, np.ndarray]] = []
    size, start, parent = np.array([len(rows)]), np.zeros(1, np.int64), np.zeros(1, np.int64)
    first_node = 0
    while len(size):
        offsets = np.cumsum(size) - size
        axis, threshold = _choose_splits(points, category_stretches, rows, offsets, size)
        is_category = category_stretches[axis] > 0
        values = points.ravel().take(np.repeat(axis * points.shape[1], size) + rows)
        left = _goes_left(values, np.repeat(threshold, size), np.repeat(is_category, size))
        lefts = np.add.reduceat(left, offsets, dtype=np.int64)
        splits = (size > leaf_size) & (lefts > 0) & (lefts < size)
        goes_on = np.repeat(splits, size)
        leaves[rows[~goes_on]] = np.repeat(start[~splits], size[~splits])
        child = first_node + len(size) + np.cumsum(splits) - 1
        levels.append(
            {
                "axis": np.where(splits, axis, -1),
                "left": child,
                "right": child + splits.sum(),
                "parent": parent,
                "start": start,
                "size": size,
                "is_category": is_category,
                "threshold": threshold,
            }
        )
        rows = np.concatenate([rows[goes_on & left], rows[goes_on & ~left]])
        parent = np.tile(first_node + np.flatnonzero(splits), 2)
        first_node += len(size)
        start = np.concatenate([start[splits], (start + lefts)[splits]])
        size = np.concatenate([lefts[splits], (size - lefts)[splits]])
    merged = {name: np.concatenate([level[name] for level in levels]) for name in levels[0]}
    compact: dict[str, Any] = {name: it.astype(np.int32) if it.dtype == np.int64 else it for name, it in merged.items()}
    return Tree(**compact), leaves


def _choose_splits(
    points: Floats, category_stretches: Floats, rows: Ints, offsets: Ints, size: Ints
) -> tuple[Ints, Floats]:
    """For each node, the axis along which a sample of it is most spread out, and where to cut."""
    count = int(np.clip(_SAMPLED_CELLS // (len(size) * len(points)), 16, min(256, max(16, size.max()))))
    sample = rows[offsets + size * np.arange(count)[:, None] // count]
    best, axes = np.zeros(len(size), np.float32), np.zeros(len(size), np.int64)
    thresholds = np.zeros(len(size), np.float32)
    for axis, stretch in enumerate(category_stretches):
        values = points[axis].take(sample)
        if stretch:
            cuts = list(values[:: count // 3])
            shares = [(values == cut).mean(axis=0, dtype=np.float32) for cut in cuts]
            spreads = [_CATEGORY_SPREAD * stretch**2 * share * (1 - share) for share in shares]
        else:
            cuts, spreads = [values.mean(axis=0)], [(values - values[0]).var(axis=0)]
        for cut, spread in zip(cuts, spreads, strict=True):
            better = spread > best
            best[better], axes[better], thresholds[better] = spread[better], axis, cut[better]
    return axes, thresholds


def _goes_left(values: Floats, threshold: Floats, is_category: Mask) -> Mask:
    left: Mask = (values == threshold) | ((values < threshold) & ~is_category)
    return left

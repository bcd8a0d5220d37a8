"""The top of an index's tree, which is all of it that the driver holds. Each of its branches is a file."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints
from knndb.distances.measure import Measure
from knndb.examples.cases import Cases
from knndb.index.layout import Layout
from knndb.index.tree import Tree, grow

FEWEST_IN_A_BRANCH = 5000
_MOST_VALUES_IN_A_BRANCH = 1_500_000
_USUAL_BRANCHES, _MOST_BRANCHES = 256, 16_384
_LARGEST_BRANCH = 1.5  # times the size that is aimed at
_BITS = 64


class FoldedLayout(Layout):
    """Every value has a bit, which it may share with others. So a box's floor holds for rare values too."""

    @classmethod
    def for_measure(cls, measure: Measure, cases: Cases) -> Layout:
        """The cases give the axes their extents. All else follows from the measure."""
        return cls.of(measure, measure.terms, measure.coordinates(cases))

    def _add_bits(self, name: str, values: Floats, stretch: float) -> None:
        super()._add_bits(name, np.arange(float(_BITS)), stretch)

    def positions(self, column: str, values: Floats) -> Ints:
        positions: Ints = np.nan_to_num(np.floor(values) % _BITS, nan=-1).astype(np.int64)
        return positions


@dataclass(frozen=True, eq=False)
class Cut:
    """Which branch an example belongs to."""

    layout: Layout
    tree: Tree
    shares: Ints  # for each leaf, how many branches its examples are dealt to; only copies need several

    @classmethod
    def of(cls, measure: Measure, sample: Cases, examples: int) -> Self:
        layout = FoldedLayout.for_measure(measure, sample)
        size = _branch_size(examples, len(sample.schema.attributes))
        sampled_share = len(sample) / examples
        space = layout.space(measure.coordinates(sample), len(sample))
        tree, _ = grow(space, layout.category_stretches, np.arange(len(sample)), max(1, int(size * sampled_share)))
        leaf_sizes = np.diff(tree.leaves, append=len(sample)) / sampled_share
        return cls(layout, tree, np.ceil(leaf_sizes / (_LARGEST_BRANCH * size)).astype(np.int64))

    def branches_of(self, measure: Measure, cases: Cases, draws: Ints) -> Ints:
        """`measure` is the default one."""
        space = self.layout.space(measure.coordinates(cases), len(cases))
        leaves = np.searchsorted(self.tree.leaves, self.tree.leaves_of(space))
        branches: Ints = (np.cumsum(self.shares) - self.shares)[leaves] + draws % self.shares[leaves]
        return branches


def _branch_size(examples: int, attributes: int) -> int:
    """Small enough for a search to pass most branches over, and large enough to be worth opening."""
    size = min(max(examples // _USUAL_BRANCHES, FEWEST_IN_A_BRANCH), _MOST_VALUES_IN_A_BRANCH // attributes)
    return max(size, examples // _MOST_BRANCHES)


@dataclass(frozen=True, eq=False)
class Top:
    cut: Cut
    examples: int
    files: list[str]  # FOLDER/branch=N/NAME, by rising branch
    checksums: list[int]

    @cached_property
    def _branches(self) -> Ints:
        return np.array([branch_of(file) for file in self.files])

    def homes(self, measure: Measure, queries: Cases) -> Ints:
        """For each query, the position of a file whose examples are likely to be near it."""
        branches = self.cut.branches_of(measure, queries, np.arange(len(queries)))
        return np.searchsorted(self._branches, branches).clip(max=len(self.files) - 1)

    def to_json(self) -> str:
        cut = self.cut
        of_cut = {
            "layout": cut.layout.to_json(),
            "tree": cut.tree.to_arrow().to_pydict(),
            "shares": cut.shares.tolist(),
        }
        return json.dumps({**of_cut, "examples": self.examples, "files": self.files, "checksums": self.checksums})

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        tree = Tree.from_arrow(pa.table(stored["tree"]))
        cut = Cut(FoldedLayout.from_json(stored["layout"]), tree, np.array(stored["shares"]))
        return cls(cut, stored["examples"], stored["files"], stored["checksums"])


def branch_of(file: str) -> int:
    return int(file.split("/")[1].removeprefix("branch="))

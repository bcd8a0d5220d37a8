"""Rough costs of the ways to search, in seconds on one core. Only their ratios matter."""

import math
import sys
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knndb.distances.frequent import COMMON_VALUES
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure
from knndb.examples.training import Training

PLANNING = 0.01
_SQL_PAIR, _SQL_COLUMN = 1e-8, 2.2e-9
_MATRIX_PAIR, _MATRIX_DIMENSION, _EMBEDDING_CELL = 5e-10, 2e-11, 1e-8
_PAIRWISE_TERM, _COLUMNS_IN_A_PAIRWISE_TERM = 5e-9, 60
_TREE_EXAMPLE, _LEAST_PAIRS_IN_TREE, _PAIRS_IN_A_LEAF_REACHED = 1e-6, 600, 8
_DIRECT_TERM, _DIRECT_CELL = 2e-5, 2e-9
_KD_TREE_EXAMPLE, _KD_TREE_IMPORT, _KD_TREE_SHARE = 5e-7, 0.2, 0.2
_READING_CELL = 3e-8
_QUERIES_WORTH_COUNTING = 100

_LARGEST_EMBEDDING = 250_000_000
_BYTES_PER_EMBEDDED_CELL = 24  # two single-precision copies, in a third of the memory


@dataclass(frozen=True)
class Costs:
    training: Training
    measure: Measure
    queries: int

    @cached_property
    def _pair(self) -> float:
        """Of one distance in SQL."""
        measure = self.measure
        columns = sum(0.2 if local.counts_mismatches else len(measure.columns(local)) for local in measure.terms)
        columns += _COLUMNS_IN_A_PAIRWISE_TERM * len(measure.pairwise)
        return _SQL_PAIR + columns * _SQL_COLUMN

    @cached_property
    def columns(self) -> int:
        return sum(len(self.measure.columns(local)) for local in self.measure.terms)

    @property
    def scan(self) -> float:
        return 2 * self.queries * self.training.size * self._pair

    def favours_joining(self, slots: set[int]) -> bool:
        """Whether a scan of just the examples that match a query in these attributes beats the tree.

        The fewer they are, the farther the tree must reach to meet k of them.
        """
        if not slots or self.queries < _QUERIES_WORTH_COUNTING:
            return False
        share = min(map(self._share_that_matches, slots))
        return bool(self.scan * share < self.tree_at_best / np.cbrt(share))

    def _share_that_matches(self, slot: int) -> float:
        counted, size = self.training.value_counts(slot), self.training.size
        sizes = np.bincount(np.unique(counted.numbers, return_inverse=True)[1], counted.counts)
        return max(float(np.sum((sizes / size) ** 2)), 1 / size)

    @property
    def growing_a_tree(self) -> float:
        return self.training.size * _TREE_EXAMPLE

    @property
    def tree_at_best(self) -> float:
        return self.tree(leaves=0, examples=min(self.training.size, _LEAST_PAIRS_IN_TREE))

    def tree(self, leaves: float, examples: float) -> float:
        """If each query reaches so many of them."""
        return self.queries * (examples + _PAIRS_IN_A_LEAF_REACHED * leaves) * self._pair

    @property
    def direct(self) -> float:
        return self.queries * self.columns * (_DIRECT_TERM + self.training.size * _DIRECT_CELL)

    @property
    def kd_tree_at_best(self) -> float:
        return _KD_TREE_SHARE * self.tree_at_best

    @property
    def preparing_direct(self) -> float:
        """To read the examples, and to lay them out."""
        passes = 1 if self.training.is_in_memory else 2
        return passes * self.training.size * self.columns * _READING_CELL

    @property
    def preparing_kd_tree(self) -> float:
        importing = 0 if "scipy.spatial" in sys.modules else _KD_TREE_IMPORT
        return self.preparing_direct + self.training.size * _KD_TREE_EXAMPLE + importing

    def matrix(self, memory: int, is_wide: bool) -> float:
        measure, size = self.measure, self.training.size
        needs_steps = measure.power == 1 and not all(local.counts_mismatches for local in measure.terms)
        dimensions = sum(self._dimensions(local, needs_steps) for local in measure.terms)
        largest = min(_LARGEST_EMBEDDING, memory // _BYTES_PER_EMBEDDED_CELL)
        # Under other powers the embedding's floors are too far below the distances to be of much use.
        has_useful_floors = measure.pairwise or (measure.form != "largest" and measure.power in (1, 2))
        if not has_useful_floors or dimensions * size > largest:
            return 0 if is_wide else math.inf
        per_pass = _MATRIX_PAIR + dimensions * _MATRIX_DIMENSION + len(measure.pairwise) * _PAIRWISE_TERM
        per_pair = per_pass * (2 if needs_steps else 1)
        return size * (self.queries * per_pair + dimensions * _EMBEDDING_CELL)

    def _dimensions(self, local: LocalDistance, needs_steps: bool) -> int:
        if local in self.measure.pairwise:
            return 0
        if local.counts_mismatches:
            values = len(self.training.schema.attributes[local.slot].words) or COMMON_VALUES
            return min(values, COMMON_VALUES) + 1
        return max(1, local.width) * (8 if needs_steps and not local.reads_lists else 1)

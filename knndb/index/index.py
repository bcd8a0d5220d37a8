"""The index: the examples with a column for each attribute, in leaves, and the boxes around them."""

from dataclasses import dataclass

import numpy as np

from knndb.distances.local.base import Floor, LocalDistance
from knndb.distances.measure import Measure
from knndb.index.layout import Layout
from knndb.index.tree import Tree
from knndb.storage.session import Relation


@dataclass(frozen=True, eq=False)
class Index:
    layout: Layout
    points: Relation
    tree: Tree | None = None
    boxes: Relation | None = None
    removed: int = 0  # examples removed since the copies were numbered
    is_in_order_of_examples: bool = False  # if so, the points are an Arrow table

    def covers(self, measure: Measure) -> bool:
        """Whether this index, built for another measure, has the columns and the boxes that this one needs."""
        return all(self._serves(measure, local) for local in measure.terms)

    def _serves(self, measure: Measure, local: LocalDistance) -> bool:
        if local.has_fixed_coordinates:
            return all(column in self.layout.boxed for column in measure.columns(local))
        if measure.derives_columns(local):
            return False
        if local.floor is None:
            return True
        [column] = measure.columns(local)
        return column in (self.layout.common if local.floor is Floor.BITS else self.layout.boxed)

    def distortion(self, measure: Measure) -> float:
        """How differently a measure stretches the axes that this index was cut along; 1 if alike."""
        stretches = {column: measure.stretch(local) for local in measure.active for column in measure.columns(local)}
        axes = [axis for axis in self.layout.axes if axis.extent > 0]
        ratios = [stretches.get(axis.column, 0) / axis.stretch for axis in axes] or [1]
        return max(ratios) / min(ratios) if min(ratios) else np.inf

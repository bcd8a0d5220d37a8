"""The index: the examples with a column for each attribute, in leaves, and the boxes around them."""

from dataclasses import dataclass

import numpy as np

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

    def covers(self, measure: Measure) -> bool:
        """Whether this index has boxes or bits for all that a measure compares."""
        return all(
            column in (self.layout.common if local.kind == "overlap" else self.layout.boxed)
            for local in measure.active
            if local.kind not in ("edit", "table")
            for column in measure.columns(local)
        )

    def distortion(self, measure: Measure) -> float:
        """How differently a measure stretches the axes that this index was cut along; 1 if alike."""
        stretches = {measure.columns(local)[0]: measure.stretch(local) for local in measure.active}
        axes = [axis for axis in self.layout.axes if axis.extent > 0]
        ratios = [stretches.get(axis.column, 0) / axis.stretch for axis in axes] or [1]
        return max(ratios) / min(ratios) if min(ratios) else np.inf

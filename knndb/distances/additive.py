"""A sum of points, one for each attribute: a score, or an effect on the label."""

from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats
from knndb.distances.piecewise import Piecewise
from knndb.distances.vocabulary import Vocabulary
from knndb.examples.cases import Cases


@dataclass(frozen=True)
class Additive:
    """Each attribute has a curve. Texts and tags, whose curves tell only gaps apart, earn points by item too."""

    parts: tuple[tuple[int, Piecewise], ...]  # each with its attribute's slot
    items: tuple[tuple[int, Vocabulary], ...] = ()

    @property
    def slots(self) -> list[int]:
        return [slot for slot, _ in self.parts]

    @property
    def width(self) -> int:
        return self.parts[0][1].width if self.parts else 1

    def __call__(self, cases: Cases) -> Floats:
        total = np.zeros((len(cases), self.width))
        for slot, part in self.parts:
            total += part(cases.cells[:, slot])
        for slot, points in self.items:
            from knndb.distances.bags import bags_in  # SciPy is slow to import

            total += bags_in(cases, slot).shares(points.items) @ points.outputs
        return total

    def times(self, matrix: Floats) -> "Additive":
        parts = tuple((slot, part.times(matrix)) for slot, part in self.parts)
        return Additive(
            parts, tuple((slot, Vocabulary(each.items, each.outputs @ matrix)) for slot, each in self.items)
        )

"""What the distances share whose values are several numbers, which the attribute's parts hold."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats
from knndb.distances.local.pairwise import Comparer, Pairwise
from knndb.examples.cases import Cases
from knndb.examples.training import Training


@dataclass(frozen=True, kw_only=True)
class Compound(Pairwise):
    """Each value has a direction, and the distance grows with the angle between two of them."""

    has_fixed_coordinates = True
    needs_comparer = False

    parts: int

    @classmethod
    def centre(cls, attribute: Attribute, known: Floats) -> float:
        raise NotImplementedError("the centre is that of its parts")

    @classmethod
    @abstractmethod
    def centre_of_parts(cls, known: Floats) -> Floats:
        """A centroid's parts, from a row for each of the class's known values. There is at least one."""

    @staticmethod
    @abstractmethod
    def directions(parts: Floats) -> Floats:
        """A row of length 1 for each row of parts. The macro `direction` of its SQL file gives the same."""

    @abstractmethod
    def of_cosines(self, cosines: Floats) -> Floats:
        """The distances between directions."""

    @property
    def slots(self) -> list[int]:
        return list(range(self.slot, self.slot + 1 + self.parts))

    @property
    def looks_up_coordinates(self) -> bool:
        return False

    def placed(self, cases: Cases) -> Floats:
        directions = self.directions(cases.cells[:, self.slot + 1 : self.slot + 1 + self.parts])
        directions[np.isnan(cases.cells[:, self.slot])] = np.nan
        return directions

    def comparer(self, training: Training, examples: Cases) -> Comparer:
        return _Angles(self, examples)


class _Angles(Comparer):
    def __init__(self, local: Compound, examples: Cases) -> None:
        self._local, self._examples = local, np.nan_to_num(local.placed(examples))

    def blocks(self, queries: Cases, size: int) -> Iterator[Floats]:
        asked = np.nan_to_num(self._local.placed(queries))
        for first in range(0, len(asked), size):
            yield self._local.of_cosines(asked[first : first + size] @ self._examples.T).astype(np.float32)

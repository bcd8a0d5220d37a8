"""The one term of a learned distance that is not an attribute's own: the difference of two scores."""

from dataclasses import dataclass

from knndb.common.arrays import Floats
from knndb.distances.additive import Additive
from knndb.distances.local.curve import Positions
from knndb.examples.cases import Cases


@dataclass(frozen=True, kw_only=True)
class Score(Positions):
    """A score is a sum of points, one for each attribute. Many classes have a score with several coordinates."""

    slot: int = -1
    points: Additive

    @property
    def slots(self) -> list[int]:
        return self.points.slots

    @property
    def name(self) -> str:
        return "score"

    @property
    def width(self) -> int:
        return self.points.width

    def placed(self, cases: Cases) -> Floats:
        return self.points(cases)

"""The difference between two values' positions on a learned curve."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats
from knndb.distances.local.base import NUMBER_TYPES, WORD_TYPES, Floor, LocalDistance
from knndb.distances.local.categorical import Categorical
from knndb.distances.local.difference import Difference
from knndb.distances.pieces import Centring, EmbeddingSpace, Piece
from knndb.distances.piecewise import Piecewise


class Positions(LocalDistance):
    """What a curve and the score share: the sum of the absolute differences between learned coordinates."""

    kind = "curve"
    types = (*NUMBER_TYPES, *WORD_TYPES)
    sees_labels = True
    places_gaps = True
    floor = Floor.RANGES
    is_straight = True

    @classmethod
    def centre(cls, attribute: Attribute, known: Floats) -> float:
        usual = Categorical if attribute.type == "nominal" else Difference
        return usual.centre(attribute, known)

    @property
    def looks_up_coordinates(self) -> bool:
        return False

    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        apart: Floats = np.abs(firsts - seconds).sum(axis=-1)
        return apart

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        centring = Centring(0.0, has_gaps=False)
        return [
            space.line(column, space.known_sample(values), centring, self.weight, self.scale, is_exact=False)
            for column, values in columns.items()
        ]


@dataclass(frozen=True, kw_only=True)
class Curve(Positions):
    """A number rises along its curve. A word stands where the mean label of its examples puts it."""

    flags_far_values = True

    positions: Piecewise

    @property
    def wide_kind(self) -> str | None:  # type: ignore[override]
        return "difference" if self.width == 1 else None

    @property
    def width(self) -> int:
        return self.positions.width

    def coordinates(self, numbers: Floats) -> Floats:
        return self.positions(numbers)

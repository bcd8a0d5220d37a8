"""The functions that learning fits: straight pieces over an attribute's numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knndb.common.arrays import Floats, Ints
from knndb.common.limits import MISSING_NUMBER

_BELOW_ALL, _ABOVE_ALL = MISSING_NUMBER / 10, -MISSING_NUMBER


@dataclass(frozen=True, eq=False)
class Piecewise:
    """Gives each number `width` outputs. sql/curves.sql does the same from the stored pieces.

    The first piece is for a missing value. A word is a flat piece that starts at its code.
    """

    lows: Floats  # where each piece starts
    levels: Floats  # its outputs there, a row for each piece
    slopes: Floats

    @classmethod
    def through(cls, knots: Floats, levels: Floats, of_missing: Floats) -> "Piecewise":
        """Straight from one rising knot to the next, and flat beyond the ends."""
        flat = np.zeros((1, levels.shape[1]))
        slopes = np.diff(levels, axis=0) / np.diff(knots)[:, None]
        return cls(
            np.r_[MISSING_NUMBER, _BELOW_ALL, knots],
            np.vstack([of_missing, levels[:1], levels]),
            np.vstack([flat, flat, slopes, flat]),
        )

    @classmethod
    def of_words(cls, codes: Floats, levels: Floats, of_missing: Floats) -> "Piecewise":
        """Any other word, such as one that is appended later, has the outputs 0."""
        first_of_others = np.setdiff1d(np.r_[_BELOW_ALL, codes + 1], codes)
        lows = np.r_[MISSING_NUMBER, codes, first_of_others]
        of_others = np.zeros((len(first_of_others), levels.shape[1]))
        rising = np.argsort(lows)
        all_levels = np.vstack([of_missing, levels, of_others])[rising]
        return cls(lows[rising], all_levels, np.zeros_like(all_levels))

    @property
    def width(self) -> int:
        return int(self.levels.shape[1])

    @property
    def highs(self) -> Floats:
        """Where each piece ends."""
        return np.append(self.lows[1:], _ABOVE_ALL)

    @property
    def knots(self) -> Floats:
        """The numbers or codes at which it may turn."""
        return self.lows[2:]

    def __call__(self, numbers: Floats) -> Floats:
        """A row for each number."""
        numbers = np.where(np.isnan(numbers), MISSING_NUMBER, numbers)
        pieces = self._pieces_of(numbers)
        into_piece = numbers - self.lows[pieces]
        outputs: Floats = self.levels.take(pieces, axis=0) + self.slopes.take(pieces, axis=0) * into_piece[:, None]
        return outputs

    def _pieces_of(self, numbers: Floats) -> Ints:
        return np.searchsorted(self.lows, numbers, side="right") - 1

    def times(self, matrix: Floats) -> "Piecewise":
        """The function whose outputs are this one's, times a matrix."""
        return Piecewise(self.lows, self.levels @ matrix, self.slopes @ matrix)

    def beside(self, other: "Piecewise") -> "Piecewise":
        """The function with this one's outputs, and then the other's."""
        lows = np.union1d(self.lows, other.lows)
        slopes = [each.slopes[each._pieces_of(lows)] for each in (self, other)]
        return Piecewise(lows, np.hstack([self(lows), other(lows)]), np.hstack(slopes))

    def plus(self, outputs: Floats) -> "Piecewise":
        return Piecewise(self.lows, self.levels + outputs, self.slopes)

    def __eq__(self, other: object) -> bool:
        """By value, so that a model which is read again finds the index that was built for it."""
        return isinstance(other, Piecewise) and self._bytes == other._bytes

    def __hash__(self) -> int:
        return hash(self._bytes)

    @cached_property
    def _bytes(self) -> bytes:
        return np.column_stack([self.lows, self.levels, self.slopes]).tobytes()

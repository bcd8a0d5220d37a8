"""Each attribute, and the score, as a group of parts to be weighed; and as local distances once they are."""

import dataclasses

import numpy as np

from knndb.common.arrays import Floats
from knndb.distances.local.base import LocalDistance
from knndb.distances.local.curve import Curve
from knndb.distances.piecewise import Piecewise
from knndb.distances.score import Score
from knndb.learning import bases, word_means
from knndb.learning.parts import Compared, Coordinate, Fixed, Group, Own, Ramps, own_part
from knndb.learning.points import Points
from knndb.learning.sample import FOLDS, Sample

_MOST_PIECES, _MOST_RAMPS = 14, 2000
_MOST_SCORE_AXES, _MOST_AXES_WITH_ITEMS = 8, 32
# Priors, beside 1 for a number's whole range. Those of mean labels and of the score are for one standard deviation.
_OWN_PRIOR, _GAP_PRIOR, _MEAN_PRIOR, _SCORE_PRIOR = 0.3, 0.3, 0.125, 0.5
_LIST_PRIOR = 0.7  # for the mean distance between two texts, lists of tags, locations or vectors
_BENDING = 0.35  # the points' part in a curve's first shape
_SCORE_HOLD = 0.5
_STEPS_IN_THE_SCORE = 24


class AttributeTerm:
    """A number has ramps. A word has its own local distance and its mean labels. Either may have a flag for gaps."""

    def __init__(self, sample: Sample, usual: LocalDistance, attributes: int, points: Piecewise | None) -> None:
        self._sample, self._usual = sample, usual
        self._numbers = sample.cells[:, usual.slot]
        self._ramps: Piecewise | None = None
        self._own: list[Own | Compared] = []
        self._coordinates: list[tuple[Piecewise, Coordinate]] = []

        attribute = sample.schema.attributes[usual.slot]
        if attribute.has_items or attribute.parts:
            self._own.append(own_part(sample, usual, _LIST_PRIOR))
        elif attribute.type == "nominal" or attribute.distance:
            self._own.append(own_part(sample, usual, _OWN_PRIOR))
        else:
            self._add_ramps(min(_MOST_PIECES, _MOST_RAMPS // attributes))
        if attribute.type == "nominal" and not attribute.distance:
            self._add_means()
        if 0 < np.isnan(self._numbers).sum() < len(sample):
            self._add_gap_flag()
        fixed: list[Fixed | Compared] = [*(part for _, part in self._coordinates), *self._own]
        self.group = Group(self._ramp_parts(points), fixed)

    def local_distances(self, weights: Floats) -> list[LocalDistance]:
        """Given the weights of the group's parts. Each distance is from 0 to 1."""
        on_curve, of_own = np.split(weights, [len(weights) - len(self._own)])
        found = [dataclasses.replace(self._usual, weight=float(weight)) for weight in of_own]
        if len(on_curve):
            positions = self._positions(on_curve / on_curve.sum())
            found.append(Curve(self._usual.slot, float(on_curve.sum()), positions=positions))
        return found

    def _positions(self, shares: Floats) -> Piecewise:
        of_ramps, of_others = np.split(shares, [len(shares) - len(self._coordinates)])
        curves = [] if self._ramps is None else [self._ramps.times(of_ramps[:, None])]
        curves += [
            curve.times(np.array([[share]])) for (curve, _), share in zip(self._coordinates, of_others, strict=True)
        ]
        positions = curves[0]
        for curve in curves[1:]:
            positions = positions.beside(curve)
        return positions

    def _add_ramps(self, pieces: int) -> None:
        knots = bases.knots_of(self._numbers, pieces)
        if len(knots) > 1:
            self._ramps = bases.ramps(self._numbers, knots)

    def _ramp_parts(self, points: Piecewise | None) -> Ramps | None:
        """The curve starts as a blend of the numbers' ranks, the numbers themselves, and how their points move."""
        if self._ramps is None:
            return None
        lengths = np.diff(self._ramps.knots)
        priors = (1 / len(lengths) + lengths / lengths.sum()) / 2
        if points is not None:
            moves = (np.diff(points(self._ramps.knots), axis=0) ** 2).sum(axis=1)
            priors += _BENDING * (moves / moves.sum() - priors) if moves.any() else 0
        return Ramps(self._ramps(self._numbers).astype(np.float32), priors)

    def _add_means(self) -> None:
        means = word_means.fit(self._sample, self._usual.slot)
        if means is None:
            return
        for axis, levels in enumerate(means.positions.levels.T):
            extent = float(np.ptp(levels))
            from_0 = means.positions.plus(-means.positions.levels.min(axis=0))
            curve = from_0.times(np.eye(from_0.width)[:, [axis]] / extent)
            self._coordinates.append((curve, Coordinate(means.by_fold[:, :, axis] / extent, _MEAN_PRIOR * extent)))

    def _add_gap_flag(self) -> None:
        flags = np.broadcast_to(np.isnan(self._numbers).astype(float), (FOLDS, len(self._numbers)))
        self._coordinates.append((bases.gap_flag(), Coordinate(flags, _GAP_PRIOR)))


class ScoreTerm:
    """Many classes have many sums of points, of which the score keeps the main axes."""

    def __init__(self, points: Points) -> None:
        self._points = points
        self._axes = word_means.main_axes(
            points.sums, _MOST_AXES_WITH_ITEMS if points.additive.items else _MOST_SCORE_AXES
        )
        by_axis = (points.sums_by_fold @ self._axes).transpose(2, 0, 1)
        fixed: list[Fixed | Compared] = [
            Coordinate(by_fold, _SCORE_PRIOR / len(by_axis) ** 0.5, max(6, _STEPS_IN_THE_SCORE // len(by_axis)))
            for by_fold in by_axis
        ]
        self.group = Group(None, fixed, hold=_SCORE_HOLD)

    def score(self, weights: Floats) -> Score:
        return Score(
            weight=float(weights.sum()), points=self._points.additive.times(self._axes * weights / weights.sum())
        )

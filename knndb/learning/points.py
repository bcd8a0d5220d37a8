"""Predicts the label as a sum of points, one for each attribute. The score and the adjustments both come from it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats
from knndb.distances.additive import Additive
from knndb.distances.piecewise import Piecewise
from knndb.learning import bases, ridge
from knndb.learning.sample import FOLDS, Sample

_MOST_COLUMNS = 800
_MOST_PIECES, _MOST_WORDS = 20, 200
# Straight lines are shrunk less than single ramps are, so that few examples give smooth curves.
_LINE_SIZE = 2.0
_LEAST_IMPORTANCE = 0.02


@dataclass(frozen=True, eq=False)
class Points:
    additive: Additive  # its sums have the mean 0
    sums: Floats  # of each row of the sample
    sums_by_fold: Floats  # for each fold, every row's sum as fitted without that fold's labels
    importances: dict[int, float]  # by slot; their mean is about 1


def fit(sample: Sample, slots: Sequence[int]) -> Points:
    """Locations and vectors earn none."""
    attributes = sample.schema.attributes
    on_curves = _on_curves(sample, [slot for slot in slots if not attributes[slot].parts])
    with_items = [slot for slot in slots if attributes[slot].has_items]
    return _with_items(sample, on_curves, with_items) if with_items else on_curves


def _with_items(sample: Sample, on_curves: Points, slots: list[int]) -> Points:
    from knndb.learning import items  # SciPy is slow to import

    outcomes = sample.outcomes - sample.outcomes.mean(axis=0)
    found = items.fit(sample, slots, outcomes - on_curves.sums, outcomes - on_curves.sums_by_fold)
    importances = {slot: each for slot, each in on_curves.importances.items() if slot not in slots}
    if found is None:
        return dataclasses.replace(on_curves, importances=importances)
    mean = found.sums.mean(axis=0)
    parts = [(slot, curve.plus(-mean) if slot == slots[0] else curve) for slot, curve in on_curves.additive.parts]
    sums, sums_by_fold = on_curves.sums + found.sums - mean, on_curves.sums_by_fold + found.sums_by_fold - mean
    return Points(Additive(tuple(parts), found.points), sums, sums_by_fold, importances)


def _on_curves(sample: Sample, slots: Sequence[int]) -> Points:
    """Fitted twice: the second time, an attribute is shrunk the less, the more it earned in the first."""
    columns_each = max(1, _MOST_COLUMNS // max(1, len(slots)))
    spread = {slot: _centred_basis(sample, slot, columns_each) for slot in slots}
    spread = {slot: basis for slot, basis in spread.items() if basis.width}
    outcomes = (sample.outcomes - sample.outcomes.mean(axis=0)).astype(np.float32)
    if not spread:
        return Points(Additive(()), 0 * outcomes, np.zeros((FOLDS, *outcomes.shape)), {})

    blocks = [basis(sample.cells[:, slot]).astype(np.float32) for slot, basis in spread.items()]
    widths = [block.shape[1] for block in blocks]
    starts = np.cumsum(widths)[:-1]
    first_try, _ = ridge.fitted(np.hstack(blocks), outcomes)
    importances = _importances(blocks, np.split(first_try, starts))
    sizes = np.repeat(importances**0.25, widths)
    columns = np.hstack(blocks) * sizes.astype(np.float32)

    coefficients, penalty = ridge.fitted(columns, outcomes)
    by_fold = ridge.without_each_fold(columns, outcomes, penalty, sample.folds, FOLDS)
    by_attribute = np.split(coefficients * sizes[:, None], starts)
    parts = [(slot, basis.times(own)) for (slot, basis), own in zip(spread.items(), by_attribute, strict=True)]
    return Points(
        additive=Additive(tuple(parts)),
        sums=columns @ coefficients.astype(np.float32),
        sums_by_fold=np.array([columns @ each.astype(np.float32) for each in by_fold]),
        importances=dict(zip(spread, importances.tolist(), strict=True)),
    )


def _importances(blocks: list[Floats], coefficients: list[Floats]) -> Floats:
    variances = np.array([(block @ own).var(axis=0).sum() for block, own in zip(blocks, coefficients, strict=True)])
    importances: Floats = variances / (variances.mean() or 1) + _LEAST_IMPORTANCE
    return importances


def _centred_basis(sample: Sample, slot: int, most_columns: int) -> Piecewise:
    attribute, numbers = sample.schema.attributes[slot], sample.cells[:, slot]
    if attribute.has_items:
        return bases.gap_flag().plus(-np.isnan(numbers).mean(keepdims=True))
    if attribute.type == "nominal":
        basis = bases.indicators(bases.common_words(attribute, numbers, min(_MOST_WORDS, 4 * most_columns)))
    else:
        basis = _ramps_and_lines(numbers, min(_MOST_PIECES, most_columns))
    if np.isnan(numbers).any():
        basis = basis.beside(bases.gap_flag())
    return basis.plus(-basis(numbers).mean(axis=0))


def _ramps_and_lines(numbers: Floats, pieces: int) -> Piecewise:
    knots = bases.knots_of(numbers, pieces)
    if len(knots) < 2:
        return bases.indicators(np.empty(0))
    ramps = bases.ramps(numbers, knots)
    if ramps.width == 1:
        return ramps
    by_rank_and_by_value = np.column_stack([np.ones(ramps.width), np.diff(knots) / np.ptp(knots)])
    lines = _LINE_SIZE * by_rank_and_by_value / ramps.times(by_rank_and_by_value)(numbers).std(axis=0)
    return ramps.times(lines if pieces < 3 else np.hstack([np.eye(ramps.width), lines]))

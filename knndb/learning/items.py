"""Gives points to the words of texts and to tags, for what the other attributes' points leave unexplained."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from knndb.common.arrays import Floats, Mask
from knndb.distances.bags import Bags, bags_in
from knndb.distances.vocabulary import Vocabulary
from knndb.learning.sample import FOLDS, Sample

_FEWEST_HOLDERS, _MOST_ITEMS = 2, 30_000
_PENALTIES = (10.0, 3.0, 1.0, 0.3)
_MOST_STEPS, _CLOSE_ENOUGH = 40, 0.02


@dataclass(frozen=True, eq=False)
class ItemPoints:
    points: tuple[tuple[int, Vocabulary], ...]  # each with its attribute's slot
    sums: Floats  # of each row of the sample
    sums_by_fold: Floats  # for each fold, every row's sum as fitted without that fold's labels


def fit(sample: Sample, slots: Sequence[int], residuals: Floats, residuals_by_fold: Floats) -> ItemPoints | None:
    """Ridge regression. A rarer item is shrunk less, in step with its IDF. None if no item recurs."""
    bags = {slot: bags_in(sample.values, slot) for slot in slots}
    items = {slot: _recurring(bags[slot]) for slot in slots}
    items = {slot: found for slot, found in items.items() if len(found)}
    if not items or len(sample) < FOLDS:
        return None
    shares = sparse.hstack([bags[slot].shares(found) for slot, found in items.items()], format="csr")
    idf = 1 + np.log((1 + len(sample)) / (1 + np.bincount(shares.indices)))
    sizes = idf / np.sqrt((idf[shares.indices] ** 2).mean())
    columns = (shares @ sparse.diags_array(sizes)).astype(np.float32)

    penalty = _best_penalty(columns, residuals_by_fold[0], sample.folds == 0)
    by_fold = [
        columns @ _ridge(columns[sample.folds != fold], own[sample.folds != fold], penalty)
        for fold, own in enumerate(residuals_by_fold)
    ]
    coefficients = _ridge(columns, residuals, penalty)
    by_attribute = np.split(coefficients * sizes[:, None], np.cumsum([len(found) for found in items.values()])[:-1])
    points = [(slot, Vocabulary(found, own)) for (slot, found), own in zip(items.items(), by_attribute, strict=True)]
    return ItemPoints(tuple(points), columns @ coefficients, np.array(by_fold))


def _recurring(bags: Bags) -> pa.Array:
    """In ascending order."""
    counted = pa.table({"item": bags.items, "holders": bags.holders()})
    counted = counted.filter(pc.greater_equal(counted["holders"], _FEWEST_HOLDERS))
    commonest = counted.sort_by([("holders", "descending"), ("item", "ascending")])[:_MOST_ITEMS]
    return commonest["item"].combine_chunks().sort()


def _best_penalty(columns: sparse.csr_array, outcomes: Floats, is_held_out: Mask) -> float:
    """The penalty is lowered for as long as that predicts the held-out rows better."""
    best, least_error = _PENALTIES[0], np.inf
    for penalty in _PENALTIES:
        coefficients = _ridge(columns[~is_held_out], outcomes[~is_held_out], penalty)
        error = float(((columns[is_held_out] @ coefficients - outcomes[is_held_out]) ** 2).sum())
        if error >= least_error:
            break
        best, least_error = penalty, error
    return best


def _ridge(columns: sparse.csr_array, outcomes: Floats, penalty: float) -> Floats:
    """Conjugate gradients for all the outcomes at once, with each item's steps scaled by how common it is."""
    by_item = columns.T.tocsr()
    scales = 1 / (by_item.multiply(by_item).sum(axis=1)[:, None] + np.float32(penalty))
    left = by_item @ outcomes.astype(np.float32)
    coefficients, direction = np.zeros_like(left), scales * left
    size = first_size = _dots(left, direction)
    for _ in range(_MOST_STEPS):
        if size.sum() <= _CLOSE_ENOUGH**2 * first_size.sum():
            break
        change = by_item @ (columns @ direction) + np.float32(penalty) * direction
        step = size / _dots(direction, change).clip(min=1e-30)
        coefficients += step * direction
        left -= step * change
        scaled = scales * left
        size, last_size = _dots(left, scaled), size
        direction = scaled + size / last_size.clip(min=1e-30) * direction
    found: Floats = coefficients
    return found


def _dots(one: Floats, other: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->j", one, other)
    return dots

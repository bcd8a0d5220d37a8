"""Ridge regression on centred columns, with the penalty that predicts each row best from all the others."""

import numpy as np

from knndb.common.arrays import Floats, Ints

_PENALTIES = 10 ** np.arange(-1, 3.6, 0.5)


def fitted(columns: Floats, outcomes: Floats) -> tuple[Floats, float]:
    """The coefficients, and the penalty that was chosen."""
    sizes, axes = np.linalg.eigh((columns.T @ columns).astype(float))
    sizes = sizes.clip(0)
    turned = columns @ axes.astype(columns.dtype)
    along_axes = turned.T @ outcomes
    shrinkages = (1 / (sizes[:, None] + _PENALTIES)).astype(columns.dtype)
    leverages = (turned**2 @ shrinkages + 1 / len(columns)).clip(max=0.999)
    errors = []
    for shrinkage, leverage in zip(shrinkages.T, leverages.T, strict=True):
        residuals = outcomes - turned @ (along_axes * shrinkage[:, None])
        errors.append(((residuals / (1 - leverage[:, None])) ** 2).sum())
    best = int(np.argmin(errors))
    return axes @ (along_axes * shrinkages[:, [best]]), float(_PENALTIES[best])


def without_each_fold(columns: Floats, outcomes: Floats, penalty: float, folds: Ints, count: int) -> list[Floats]:
    """The coefficients that the rows outside each fold give."""
    squares, products = [], []
    for fold in range(count):
        own = columns[folds == fold]
        squares.append((own.T @ own).astype(float))
        products.append((own.T @ outcomes[folds == fold]).astype(float))
    all_squares = np.sum(squares, axis=0) + penalty * np.eye(columns.shape[1])
    all_products = np.sum(products, axis=0)
    return [np.linalg.solve(all_squares - squares[fold], all_products - products[fold]) for fold in range(count)]

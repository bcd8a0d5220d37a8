"""A column's most frequent values, which get a bit in the index and a dimension in an embedding."""

import numpy as np

from knndb.common.arrays import Floats, Ints

COMMON_VALUES = 64


def common_values(values: Floats, most: int) -> tuple[Floats, bool]:
    """The most frequent values in ascending order, and whether there are others."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    most_frequent = np.argsort(-counts, kind="stable")[:most]
    return np.sort(distinct[most_frequent]), len(distinct) > most


def position_among(common: Floats, values: Floats) -> Ints:
    """Each value's position in `common`, or -1."""
    positions = np.searchsorted(common, values)
    is_common = np.append(common, np.nan)[positions] == values
    return np.where(is_common, positions, -1)

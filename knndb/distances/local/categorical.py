"""What the distances share that take values for categories, with no order and nothing between them."""

import numpy as np

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats
from knndb.distances.local.base import LocalDistance


class Categorical(LocalDistance):
    @classmethod
    def centre(cls, attribute: Attribute, known: Floats) -> float:
        """The most frequent value; among several, the least number or the first word by name."""
        values, counts = np.unique(known, return_counts=True)
        modes = values[counts == counts.max()]
        if attribute.type != "nominal":
            return float(modes[0])
        words = attribute.words.keys.take(modes.astype(int)).to_pylist()
        return float(modes[words.index(min(words))])

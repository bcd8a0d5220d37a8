"""How good predictions are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints

LOWER_IS_BETTER = ("mae", "rmse", "log-loss", "cost")
OF_PROBABILITIES = ("auc", "log-loss", "cost")


@dataclass(frozen=True)
class ClassScores:
    """Codes are positions in `classes`. A query without a prediction has -1, and counts as wrong."""

    classes: pa.Array
    actual: Ints
    predicted: Ints

    @classmethod
    def of(cls, actual: pa.Array, predicted: pa.Array) -> "ClassScores":
        both = pa.chunked_array([actual.cast(pa.large_string()), predicted.cast(pa.large_string())])
        classes = pc.unique(both).drop_null().sort()
        return cls(classes, class_codes(actual, classes), class_codes(predicted, classes))

    def _count(self, codes: Ints) -> Ints:
        return np.bincount(codes[codes >= 0], minlength=len(self.classes))

    @cached_property
    def support(self) -> Ints:
        return self._count(self.actual)

    @cached_property
    def hits(self) -> Ints:
        return self._count(self.actual[self.actual == self.predicted])

    @cached_property
    def calls(self) -> Ints:
        return self._count(self.predicted)

    @property
    def precision(self) -> Floats:
        return self.hits / np.maximum(self.calls, 1)

    @property
    def recall(self) -> Floats:
        return self.hits / np.maximum(self.support, 1)

    @property
    def f1(self) -> Floats:
        f1: Floats = 2 * self.hits / np.maximum(self.support + self.calls, 1)
        return f1

    def summary(self) -> dict[str, float]:
        return {
            "correct": int(self.hits.sum()),
            "total": len(self.actual),
            "accuracy": float(self.hits.sum() / len(self.actual)),
            "balanced_accuracy": float(self.recall[self.support > 0].mean()),
            "macro_f1": float(self.f1[self.support + self.calls > 0].mean()),
        }

    def confusions(self) -> dict[tuple[int, int], int]:
        """The count for each (actual, predicted) that occurs."""
        width = len(self.classes) + 1
        pairs, counts = np.unique(self.actual.astype(np.int64) * width + self.predicted + 1, return_counts=True)
        return {
            (pair // width, pair % width - 1): count
            for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)
        }


def class_codes(labels: pa.Array | pa.ChunkedArray, classes: pa.Array) -> Ints:
    codes: Ints = pc.index_in(labels.cast(classes.type), classes).fill_null(-1).to_numpy()
    return codes


def regression_summary(actual: Floats, predicted: Floats) -> dict[str, float]:
    """Over the queries that have a prediction. NaN where a figure is undefined."""
    has_prediction = ~np.isnan(predicted)
    actual, errors = actual[has_prediction], (predicted - actual)[has_prediction]
    if not len(errors):
        return {"total": 0, "mae": np.nan, "rmse": np.nan, "r2": np.nan, "mape": np.nan}
    squared = float((errors**2).mean())
    r2 = 1 - squared / float(actual.var()) if actual.var() else np.nan
    mape = float(np.abs(errors / actual).mean()) if actual.all() else np.nan
    return {"total": len(errors), "mae": float(np.abs(errors).mean()), "rmse": squared**0.5, "r2": r2, "mape": mape}

"""Splits the labelled examples into folds, each with its share of every class."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Ints
from knndb.common.errors import KnnError
from knndb.examples.training import Training
from knndb.prediction.tasks import Prediction
from knndb.search.queries import Queries

# For `tune` and for a calibration, which need not predict every example.
_ENOUGH_QUERIES, _MOST_QUERIES = 1500, 2000
_TRAINING_EXAMPLES = 100_000
FEW_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    training: Training  # the other folds, with statistics of their own
    queries: Queries
    rows: Ints  # of the examples that the queries are
    group: int | None = None  # the slot of the attribute whose values kept examples together


class Folds:
    """The split follows the draw, so it is the same whatever the order of the rows."""

    def __init__(
        self, training: Training, task: Prediction, count: int | None, group: str | None, default_count: int = 10
    ) -> None:
        self._training, examples = training, training.examples
        self._group = None if group is None else training.schema.slots[group]
        self._rows = np.flatnonzero(examples.is_labelled)
        self._rows = self._rows[np.argsort(examples.draws[self._rows])]
        groups = examples.take(self._rows).groups(self._group)
        sizes, firsts = np.bincount(groups), np.unique(groups, return_index=True)[1]
        self.count = count or min(default_count, len(sizes))
        if not 2 <= self.count <= len(sizes):
            unit = "labelled examples" if group is None else f"groups of {group!r}"
            raise KnnError(f"{max(self.count, 2)} folds need as many {unit}, and there are only {len(sizes)}.")
        strata = task.labels_of(examples)[self._rows[firsts]]
        fold_of = np.empty(len(sizes), np.int64)
        fold_of[np.lexsort((firsts, -sizes, strata))] = np.arange(len(sizes)) % self.count
        self._folds = fold_of[groups]

    def __iter__(self) -> Iterator[Fold]:
        return (self.fold(number) for number in range(self.count))

    def enough(self) -> list[Fold]:
        """No more folds than it takes to hold out enough examples, and none of them very large."""
        folds, held = [], 0
        for number in range(self.count):
            if held < _ENOUGH_QUERIES:
                folds.append(self.fold(number, _MOST_QUERIES, _TRAINING_EXAMPLES))
                held += len(folds[-1].queries)
        return folds

    def fold(self, number: int, most_queries: int | None = None, most_examples: int | None = None) -> Fold:
        held_out = self._folds == number
        asked, searched = self._rows[held_out][:most_queries], self._rows[~held_out][:most_examples]
        queries = Queries.from_examples(self._training, asked, leave_out=False)
        others = self._training.refitted_to(self._training.examples.take(np.sort(searched)))
        return Fold(others, queries, asked, self._group)

"""Splits the labelled examples into folds, each with its share of every class, or each after the last in time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Ints
from knndb.common.display import count as count_of
from knndb.common.errors import KnnError, UsageError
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


@dataclass(frozen=True)
class Splitting:
    """How the user wants examples held out. `group` and `time` name attributes."""

    folds: int | None = None
    group: str | None = None
    time: str | None = None

    def __post_init__(self) -> None:
        if self.group is not None and self.time is not None:
            raise UsageError("Hold examples out either by --group or by --time.")


class Folds:
    """The split follows the draw, or the time, so it is the same whatever the order of the rows."""

    def __init__(self, training: Training, task: Prediction, splitting: Splitting, default_count: int = 10) -> None:
        self._training, self._splitting, examples = training, splitting, training.examples
        self._group = None if splitting.group is None else training.schema.slots[splitting.group]
        self._rows = np.flatnonzero(examples.is_labelled)
        self._rows = self._rows[np.argsort(examples.draws[self._rows])]
        self.notes: list[str] = []
        if splitting.time is None:
            self._folds = self._stratified(task, default_count)
        else:
            self._folds = self._in_time(training.schema.slots[splitting.time], splitting.folds or default_count)
        self.count = int(self._folds.max()) + 1

    def _stratified(self, task: Prediction, default_count: int) -> Ints:
        examples, group = self._training.examples, self._splitting.group
        groups = examples.take(self._rows).groups(self._group)
        sizes, firsts = np.bincount(groups), np.unique(groups, return_index=True)[1]
        count = self._splitting.folds or min(default_count, len(sizes))
        if not 2 <= count <= len(sizes):
            unit = "labelled examples" if group is None else f"groups of {group!r}"
            raise KnnError(f"{max(count, 2)} folds need as many {unit}, and there are only {len(sizes)}.")
        strata = task.labels_of(examples)[self._rows[firsts]]
        fold_of = np.empty(len(sizes), np.int64)
        fold_of[np.lexsort((firsts, -sizes, strata))] = np.arange(len(sizes)) % count
        folds: Ints = fold_of[groups]
        return folds

    def _in_time(self, slot: int, count: int) -> Ints:
        """The earliest examples are only searched, and have -1. Those of one moment stay together."""
        attribute = self._training.schema.attributes[slot]
        if attribute.has_codes or attribute.parts:
            raise KnnError(f"--time needs dates, times, numbers or levels, and {attribute.name!r} is {attribute.type}.")
        times = self._training.examples.cells[self._rows, slot]
        if np.isnan(times).any():
            self.notes.append(f"Examples without a {attribute.name} were left out: {np.isnan(times).sum():,}.")
        self._rows, times = self._rows[~np.isnan(times)], times[~np.isnan(times)]
        moments, sizes = np.unique(times, return_counts=True)
        if len(moments) < 2:
            raise KnnError(f"--time needs examples from at least two values of {attribute.name!r}.")
        places = np.searchsorted(np.cumsum(sizes) - sizes, np.arange(1, count + 1) * len(times) / (count + 1))
        starts = moments[np.unique(places.clip(max=len(moments) - 1))]
        folds: Ints = np.searchsorted(starts, times, side="right") - 1
        return folds

    @property
    def method(self) -> str:
        folds, group, time = count_of(self.count, "fold"), self._splitting.group, self._splitting.time
        if time is not None:
            return f"{folds} in the order of {time}"
        return folds if group is None else f"{folds} grouped by {group}"

    def __iter__(self) -> Iterator[Fold]:
        return (self.fold(number) for number in range(self.count))

    def enough(self) -> list[Fold]:
        """No more folds than it takes to hold out enough examples, and none very large. In time, the latest."""
        folds, held = [], 0
        for number in range(self.count) if self._splitting.time is None else reversed(range(self.count)):
            if held < _ENOUGH_QUERIES:
                folds.append(self.fold(number, _MOST_QUERIES, _TRAINING_EXAMPLES))
                held += len(folds[-1].queries)
        return folds

    def fold(self, number: int, most_queries: int | None = None, most_examples: int | None = None) -> Fold:
        is_searched = self._folds != number if self._splitting.time is None else self._folds < number
        asked, searched = self._rows[self._folds == number][:most_queries], self._rows[is_searched][:most_examples]
        queries = Queries.from_examples(self._training, asked, leave_out=False)
        others = self._training.refitted_to(self._training.examples.take(np.sort(searched)))
        return Fold(others, queries, asked, self._group)

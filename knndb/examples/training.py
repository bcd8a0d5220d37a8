"""The examples that a search runs against, with the statistics that distances are scaled by."""

import dataclasses
import threading
from abc import ABC, abstractmethod
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.columns.summary import Summary
from knndb.columns.words import Words
from knndb.common.arrays import Floats, Ints, whole
from knndb.examples.batch import Examples
from knndb.examples.cases import Cases

_T = TypeVar("_T")
_REMEMBERED = 10
_MOST_NUMBERED_CLASSES = 20


@dataclass(frozen=True)
class ValueCounts:
    """How often an attribute's known values occur with each class. A class code of -1 is no label."""

    numbers: Floats
    class_codes: Ints
    counts: Ints
    classes: pa.Array

    @classmethod
    def from_arrow(cls, counts: pa.Table, labels: pa.ChunkedArray | None = None) -> "ValueCounts":
        """`counts` has number, label and examples. `labels` are the classes, if it may lack some."""
        classes = whole(pc.unique(counts["label"] if labels is None else labels).drop_null().sort())
        codes = pc.index_in(counts["label"], classes).fill_null(-1).to_numpy()
        return cls(counts["number"].to_numpy(), codes, counts["examples"].to_numpy(), classes)


def summarised(schema: Schema, cells: Floats, keep_scales: bool = False) -> Schema:
    """The schema with the statistics of these cells."""
    attributes = []
    for attribute, numbers in zip(schema.attributes, cells.T, strict=True):
        is_kept = keep_scales or attribute.has_words
        summary = attribute.summary if is_kept else Summary.of(numbers)
        attributes.append(dataclasses.replace(attribute, summary=summary, missing=int(np.isnan(numbers).sum())))
    return Schema(tuple(attributes), schema.conventions)


class Training(ABC):
    """A dataset's examples, a fold's, or prototypes. Here all follows from `examples`; a stored dataset reads less."""

    def __init__(self, schema: Schema, size: int) -> None:
        self.schema, self.size = schema, size
        self._remembered: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.RLock()
        self.forgone_seconds: defaultdict[Hashable, float] = defaultdict(float)  # for want of each thing not yet built

    @cached_property
    @abstractmethod
    def examples(self) -> Examples:
        """All of them, in memory."""

    @property
    def is_in_memory(self) -> bool:
        return True

    @property
    def cases(self) -> Cases:
        return Cases(self.schema, self.examples.cells)

    @property
    def room(self) -> int:
        """How many of these examples fit in memory at once."""
        return self.size

    def batches(self, size: int | None = None) -> Iterator[Examples]:
        """All the examples, by rising key, at most `size` at a time."""
        size = size or self.size
        if self.size <= size:
            return iter([self.examples])
        return (self.examples.slice(first, first + size) for first in range(0, self.size, size))

    def take(self, keys: Ints) -> Examples:
        """The examples with these rising keys."""
        return self.examples.take(self.examples.rows_of(keys))

    def first_drawn(self, count: int) -> Examples:
        """At most `count` labelled examples: those whose draws come first, so the same in any order of the rows."""
        return self.examples.first_drawn(count)

    def sample(self) -> "Training":
        """These examples or, if they are very many, enough of the labelled ones to learn from."""
        return self

    @property
    def token(self) -> str | None:
        """Names these examples for as long as they exist, if anything does."""
        return None

    @property
    def keeps_parent_scales(self) -> bool:
        return False

    @property
    def learned_from(self) -> "Training":
        """The examples whose labels a distance for these is learned from. A fold's are always its own."""
        return self

    @abstractmethod
    def names(self, keys: Ints) -> pa.Array:
        """The ids of the examples with these keys."""

    @abstractmethod
    def word_distances(self, slot: int) -> pa.Table:
        """The user's own distances between an attribute's words."""

    @cached_property
    def classes(self) -> pa.Table:
        """label, size and is_number."""
        examples = self.examples
        codes, count = examples.class_codes + 1, len(examples.classes) + 1
        numbers = np.bincount(codes, ~np.isnan(examples.targets), count)[1:]
        return pa.table(
            {"label": examples.classes, "size": np.bincount(codes, minlength=count)[1:], "is_number": numbers > 0}
        )

    @cached_property
    def class_words(self) -> Words:
        return Words.of(whole(self.classes["label"]), self.schema.conventions.keep_case)

    @property
    def class_count(self) -> int:
        """`classes` may not list them all."""
        return len(self.classes)

    @property
    def labelled(self) -> int:
        return int(pc.sum(self.classes["size"]).as_py() or 0)

    @property
    def has_numeric_label(self) -> bool:
        """Whether the label looks like a quantity. That only ever sets a default or prompts a hint."""
        return len(self.classes) > _MOST_NUMBERED_CLASSES and bool(pc.all(self.classes["is_number"]).as_py())

    def value_counts(self, slot: int) -> ValueCounts:
        numbers = self.examples.cells[:, slot]
        known = ~np.isnan(numbers)
        ones = np.ones(known.sum(), np.int64)
        return ValueCounts(numbers[known], self.examples.class_codes[known], ones, self.examples.classes)

    def wild_values(self, slot: int) -> pa.Table:
        """An attribute's numbers outside its usual range, rising, with how many `examples` have each."""
        counted, summary = self.value_counts(slot), self.schema.attributes[slot].summary
        is_wild = (counted.numbers < summary.usual_low) | (counted.numbers > summary.usual_high)
        numbers, positions = np.unique(counted.numbers[is_wild], return_inverse=True)
        return pa.table({"number": numbers, "examples": np.bincount(positions, counted.counts[is_wild]).astype(int)})

    def refitted_to(self, examples: Examples) -> "Training":
        """Some of the examples, measured by their own statistics, as a fold's training part must be."""
        return _Derived(self, examples, refit=not self.keeps_parent_scales, learns_from=None)

    def with_examples(self, examples: Examples) -> "Training":
        """Other examples, such as prototypes, measured exactly as these are."""
        return _Derived(self, examples, refit=False, learns_from=self.learned_from)

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._remembered.pop(key, None)

    def remember(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Keep the last few things built from these examples, such as indexes. `key` must cover all else
        that `make` depends on."""
        with self._lock:
            if key not in self._remembered:
                self._remembered[key] = make()
                while len(self._remembered) > _REMEMBERED:
                    self._remembered.popitem(last=False)
            self._remembered.move_to_end(key)
            made: _T = self._remembered[key]
            return made


class _Derived(Training):
    def __init__(self, parent: Training, examples: Examples, refit: bool, learns_from: Training | None) -> None:
        super().__init__(summarised(parent.schema, examples.cells, keep_scales=not refit), len(examples))
        self._parent, self._refit, self._examples = parent, refit, examples
        self._learns_from = learns_from

    @cached_property
    def examples(self) -> Examples:
        return self._examples

    @property
    def keeps_parent_scales(self) -> bool:
        return not self._refit

    @property
    def learned_from(self) -> Training:
        return self._learns_from or self

    def names(self, keys: Ints) -> pa.Array:
        return self._parent.names(keys)

    def word_distances(self, slot: int) -> pa.Table:
        return self._parent.word_distances(slot)

    def value_counts(self, slot: int) -> ValueCounts:
        return super().value_counts(slot) if self._refit else self._parent.value_counts(slot)

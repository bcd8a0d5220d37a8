"""The labelled examples that are learned from, in an order that owes nothing to the order of a file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints
from knndb.examples.batch import Examples
from knndb.examples.cases import Cases
from knndb.examples.training import Training

FOLDS = 5
_FEWEST_EXAMPLES, _MOST_EXAMPLES, _MOST_CELLS = 3000, 20_000, 600_000
_MOST_CLASSES = 50
# Examples and classes. Most words are rare, so they need more examples, and they can tell more classes apart.
_MOST_WITH_ITEMS = 60_000, 200
# Labels are taken in percent if their logarithms are this much less skewed.
_SKEW_REMOVED = 0.5


@dataclass(frozen=True, eq=False)
class Sample:
    training: Training  # that it was drawn from
    cells: Floats
    cases: Ints  # for each row; rows of one case never help to predict each other
    outcomes: Floats  # a column for each of the larger classes, or one for the standardised number
    class_codes: Ints | None = None  # None if the labels are numbers
    unit: float = 1.0  # what a number was divided by
    in_percent: bool = False  # whether that number is the label's logarithm
    has_negative_labels: bool = False

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def schema(self) -> Schema:
        return self.training.schema

    @property
    def values(self) -> Cases:
        return Cases(self.schema, self.cells)

    @property
    def folds(self) -> Ints:
        """Each row's. Points and mean labels are worked out without one fold, and then tried on that fold."""
        return self.cases % FOLDS


def drawn_from(training: Training, slots: Sequence[int], labels_are_numbers: bool, group: int | None) -> Sample:
    has_items = any(training.schema.attributes[slot].has_items for slot in slots)
    most_examples, most_classes = _MOST_WITH_ITEMS if has_items else (_MOST_EXAMPLES, _MOST_CLASSES)
    size = int(np.clip(_MOST_CELLS // len(slots), _FEWEST_EXAMPLES, most_examples))
    examples = training.first_drawn(size)
    examples = examples.take(np.argsort(examples.draws, kind="stable"))
    cases = _cases(examples, group)
    if not labels_are_numbers:
        return Sample(
            training, examples.cells, cases, _one_hot(examples.class_codes, most_classes), examples.class_codes
        )
    in_percent = _suit_percent(examples.targets)
    numbers = np.log(examples.targets) if in_percent else examples.targets
    unit = float(numbers.std()) or 1.0
    standardised = (numbers - numbers.mean()) / unit
    has_negative_labels = bool(examples.targets.min() < 0)
    return Sample(training, examples.cells, cases, standardised[:, None], None, unit, in_percent, has_negative_labels)


def _cases(examples: Examples, group: int | None) -> Ints:
    """Numbered as they first come, since a word's code follows the file's order. Too few for the folds are split."""
    _, firsts, groups = np.unique(examples.groups(group), return_index=True, return_inverse=True)
    if len(firsts) < FOLDS:
        return np.arange(len(examples))
    return np.argsort(np.argsort(firsts))[groups]


def _one_hot(class_codes: Ints, most: int) -> Floats:
    """Of two classes, the second says it all."""
    largest = np.sort(np.argsort(-np.bincount(class_codes), kind="stable")[:most])
    shown = largest[1:] if len(largest) == 2 else largest
    return np.where(class_codes[:, None] == shown, 1.0, 0.0)


def _suit_percent(labels: Floats) -> bool:
    return bool(labels.min() > 0 and _skew(np.log(labels)) < _skew(labels) - _SKEW_REMOVED)


def _skew(numbers: Floats) -> float:
    """Its size, whichever way it leans."""
    standardised = (numbers - numbers.mean()) / (numbers.std() or 1)
    return abs(float((standardised**3).mean()))

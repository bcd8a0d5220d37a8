"""What each answer costs, for each true class."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.columns.equivalents import equal_codes
from knndb.columns.words import text_array
from knndb.common.arrays import Floats, Ints
from knndb.common.errors import KnnError, unknown
from knndb.decisions.evidence import Classes
from knndb.examples.training import Training
from knndb.options.settings import Settings


@dataclass(frozen=True, eq=False)
class Costs:
    """Classes go by their positions in `Classes`."""

    of_missing: Floats  # for each class, the cost of any wrong answer to a case of it
    listed: dict[tuple[int, int], float]  # by actual and predicted class; these hold in place of that

    @classmethod
    def of(cls, settings: Settings, training: Training, classes: Classes) -> "Costs":
        of_missing = np.ones(len(classes))
        given: dict[int, float] = {}
        for label, cost in (settings.cost or {}).items():
            code = _code(label, training, classes)
            if given.setdefault(code, cost) != cost:
                raise KnnError(f"--cost has two costs for {label!r}.")
            of_missing[code] = cost
        listed: dict[tuple[int, int], float] = {}
        for row in settings.costs or ():
            pair = _code(row["actual"], training, classes), _code(row["predicted"], training, classes)
            if listed.setdefault(pair, row["cost"]) != row["cost"]:
                raise KnnError(f"--costs has two costs for calling {row['actual']!r} {row['predicted']!r}.")
        return cls(of_missing, listed)

    def incurred(self, actual: Ints, predicted: Ints) -> Floats:
        """A class that no example has, and no answer at all, are -1. Either is a mistake."""
        costs = np.where((actual == predicted) & (actual >= 0), 0.0, np.append(self.of_missing, 1)[actual])
        for (one, other), cost in self.listed.items():
            costs[(actual == one) & (predicted == other)] = cost
        return costs

    @property
    def matrix(self) -> Floats:
        """A row for each actual class, and a column for each answer."""
        actual, predicted = np.indices((len(self.of_missing),) * 2)
        return self.incurred(actual, predicted)

    def of_best_single_answer(self, actual: Ints) -> float:
        """The mean cost for these cases, if all get the one answer that costs least."""
        answers = range(len(self.of_missing))
        return min(float(self.incurred(actual, np.full(len(actual), answer)).mean()) for answer in answers)

    def surcharges(self, classes: Classes) -> pa.Table:
        """For sql/decide: what each listed answer costs beyond what it would if it were not listed."""
        actual, predicted = np.array(list(self.listed), int).reshape(-1, 2).T
        extra = self.incurred(actual, predicted) - Costs(self.of_missing, {}).incurred(actual, predicted)
        labels = classes.labels
        return pa.table({"actual": labels.take(actual), "predicted": labels.take(predicted), "surcharge": extra})


def _code(label: str, training: Training, classes: Classes) -> int:
    """A label may be spelled as in any later file."""
    words, keep_case, given = training.class_words, training.schema.conventions.keep_case, text_array([label.strip()])
    codes = (int(found[0]) for found in (words.codes(given, keep_case), equal_codes(words, given, keep_case)))
    code = next((each for each in codes if each >= 0), None)
    if code is None:
        raise unknown("class", label, classes.labels.to_pylist())
    return int(classes.labels.to_pylist().index(words.spellings[code].as_py()))

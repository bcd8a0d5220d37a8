"""Sets predictions beside labels that are known: a file's, or the examples' own."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, floats, mask, whole
from knndb.common.errors import KnnError
from knndb.examples.batch import content_hashes
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.answer import Answer
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage.weights import WeightSet
from knndb.validation import held_out


@dataclass(frozen=True)
class Trial:
    """Predictions beside the truth. `method` says how they were made, and `notes` what else to know."""

    task: str
    settings: Settings
    method: str
    actual_labels: pa.Array
    actual_numbers: Floats
    predictions: pa.Table
    notes: list[str]

    @property
    def outliers(self) -> int:
        return int(mask(self.predictions["outlier"]).sum())

    @property
    def predicted_labels(self) -> pa.Array:
        return whole(self.predictions["label"])

    @property
    def predicted_numbers(self) -> Floats:
        return floats(self.predictions["estimate"])


def labelled(training: Training, task: str, queries: Queries) -> Queries:
    """The queries that can be scored."""
    rows = np.flatnonzero(queries.labels.is_valid())
    if not len(rows):
        raise KnnError(
            f"The file has no labels to score against. It needs the column {training.schema.conventions.label!r}."
        )
    words = rows[np.isnan(queries.targets[rows])]
    if task == "regress" and len(words):
        raise KnnError(
            f"Regression needs labels that are numbers, and {queries.labels[words[0]].as_py()!r} is not one."
        )
    return queries.take(rows)


def copies_of_examples(training: Training, queries: Queries) -> int:
    """How many queries would find themselves among the examples, which flatters a score."""
    examples, compared = training.examples, training.schema.compared
    known = content_hashes(training.schema, examples.cells, examples.labels, compared)
    return int(np.isin(content_hashes(queries.schema, queries.cells, queries.labels, compared), known).sum())


def of_file(found: Answer, notes: list[str]) -> Trial:
    queries, predictions = found.queries, found.outcome.predictions
    return Trial(found.task, found.settings, "the given file", queries.labels, queries.targets, predictions, notes)


def of_examples(
    engine: Engine,
    training: Training,
    task: str,
    settings: Settings,
    weights: WeightSet,
    folds: int | None,
    group: str | None,
) -> Trial:
    split = held_out.split(training, task, settings, weights, folds, group)
    found = held_out.predict(engine, task, settings, weights, split.folds)
    notes = split.notes
    if training.keeps_parent_scales:
        notes = ["These prototypes were chosen with their labels in view, so the scores flatter them.", *notes]
    labels, targets = training.examples.labels.take(found.rows), training.examples.targets[found.rows]
    return Trial(task, found.settings, split.method, labels, targets, found.outcome.predictions, notes)

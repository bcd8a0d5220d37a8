"""Sets predictions beside labels that are known: a file's, or the examples' own."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, floats, mask, whole
from knndb.common.errors import KnnError
from knndb.examples.batch import Examples
from knndb.examples.copies import count_copies
from knndb.examples.hashing import ContentHasher
from knndb.examples.on_cluster import ClusterTraining
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.model import Answer
from knndb.prediction.tasks import Prediction
from knndb.prediction.voting import Outcome
from knndb.search.queries import Queries
from knndb.validation import held_out

FLATTERED_PROTOTYPES = "These prototypes were chosen with their labels in view, so the scores flatter them."


@dataclass(frozen=True)
class Trial:
    """Predictions beside the truth. `method` says how they were made, and `notes` what else to know."""

    task: Prediction
    settings: Settings
    method: str
    actual_labels: pa.Array
    actual_numbers: Floats
    predictions: pa.Table
    notes: list[str]
    scores: pa.Table = None  # each class's, for each query by its row

    @property
    def outliers(self) -> int:
        return int(mask(self.predictions["outlier"]).sum())

    @property
    def predicted_labels(self) -> pa.Array:
        return whole(self.predictions["label"])

    @property
    def predicted_numbers(self) -> Floats:
        return floats(self.predictions["estimate"])


class OnFile:
    """Gathers a trial from the answers to one batch of a file's queries after another."""

    def __init__(self, training: Training, task: Prediction) -> None:
        self._training, self._task = training, task
        self._parts: list[pa.Table] = []
        self._outcomes: list[Outcome] = []
        self._neighbours: list[Examples] = []  # stand in for examples that are on a cluster
        self._unlabelled = 0

    def labelled(self, queries: Queries) -> Queries:
        """The queries that can be scored."""
        rows = np.flatnonzero(queries.labels.is_valid())
        words = rows[np.isnan(queries.targets[rows])]
        if not self._task.has_classes and len(words):
            label = queries.labels[words[0]].as_py()
            raise KnnError(f"Regression needs labels that are numbers, and {label!r} is not one.")
        self._unlabelled += len(queries) - len(rows)
        return queries.take(rows)

    def add(self, found: Answer) -> None:
        queries, self._settings = found.queries, found.settings
        contents = ContentHasher(queries.schema).of(queries.cells, queries.labels)
        self._parts.append(pa.table({"actual": queries.labels, "target": queries.targets, "content": contents}))
        self._outcomes.append(dataclasses.replace(found.outcome, neighbours=None))
        if isinstance(self._training, ClusterTraining):
            self._neighbours.append(found.examples)

    def trial(self, notes: list[str]) -> Trial:
        if not self._parts:
            label = self._training.schema.conventions.label
            raise KnnError(f"The file has no labels to score against. It needs the column {label!r}.")
        rows = pa.concat_tables(self._parts)
        if self._unlabelled:
            notes.append(f"{self._unlabelled:,} rows without a label were left out.")
        copies = count_copies(
            self._training.schema, self._neighbours or self._training.batches(), rows["content"].to_numpy()
        )
        if copies:
            notes.append(f"{copies:,} of the {len(rows):,} queries are examples too, with the same values and label.")
        actual, targets = whole(rows["actual"]), floats(rows["target"])
        outcome = held_out.joined(self._outcomes)
        return Trial(
            self._task, self._settings, "the given file", actual, targets, outcome.predictions, notes, outcome.scores
        )

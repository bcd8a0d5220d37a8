"""What a search is asked: the queries, and which of their neighbours are wanted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints, nullable
from knndb.examples.batch import Examples
from knndb.examples.cases import Cases
from knndb.examples.training import Training

if TYPE_CHECKING:
    from knndb.columns.rows import Rows
    from knndb.search.condition import Condition


@dataclass(frozen=True, eq=False)
class Queries:
    schema: Schema  # with the words that only the queries hold
    cells: Floats
    labels: pa.Array
    targets: Floats
    names: Callable[[], pa.Array]
    own: Ints | None = None  # for each query, the example that it is, and must not find
    texts: Sequence[pa.Array | None] = ()  # as in `Rows`

    @classmethod
    def from_rows(cls, rows: "Rows") -> "Queries":
        labels = pa.nulls(len(rows), pa.large_string()) if rows.labels is None else rows.labels
        return cls(rows.schema, rows.cells, labels, rows.targets, rows.names, texts=rows.texts)

    @classmethod
    def from_examples(cls, training: Training, rows: Ints, leave_out: bool) -> "Queries":
        return cls.of(training, training.examples.take(rows), leave_out)

    @classmethod
    def of(cls, training: Training, chosen: Examples, leave_out: bool) -> "Queries":
        own = chosen.keys if leave_out else None
        return cls(
            training.schema, chosen.cells, chosen.labels, chosen.targets, lambda: training.names(chosen.keys), own
        )

    @classmethod
    def joined(cls, batches: Sequence["Queries"]) -> "Queries":
        """The batches of one source."""
        cells = np.concatenate([batch.cells for batch in batches])
        labels = pa.concat_arrays([batch.labels for batch in batches])
        targets = np.concatenate([batch.targets for batch in batches])
        names = pa.concat_arrays([batch.names() for batch in batches])
        columns = zip(*(batch.texts for batch in batches), strict=True)
        texts = [None if parts[0] is None else pa.concat_arrays(parts) for parts in columns]
        return cls(batches[0].schema, cells, labels, targets, lambda: names, texts=texts)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def cases(self) -> Cases:
        return Cases(self.schema, self.cells)

    def take(self, rows: Ints) -> "Queries":
        own = None if self.own is None else self.own[rows]
        cells = self.cells.T.take(rows, axis=1).T
        labels, texts = self.labels.take(rows), [None if each is None else each.take(rows) for each in self.texts]
        return Queries(self.schema, cells, labels, self.targets[rows], lambda: self.names().take(rows), own, texts)

    def words(self, slot: int, known: int) -> pa.Array:
        """The dataset's spelling of its `known` words, and of any other the query's own."""
        codes = self.cells[:, slot]
        usual = self.schema.attributes[slot].words.spellings.take(nullable(codes).cast(pa.int64()))
        return pc.if_else(codes >= known, self.texts[slot], usual) if self.texts and (codes >= known).any() else usual


@dataclass(frozen=True)
class Request:
    k: int | None
    most: int | None  # k, and the ties with the k-th that may be kept
    radius: float | Floats | None = None  # one for all queries, or one each
    labelled_only: bool = False
    where: str | None = None
    but_class: str | None = None  # only examples with another label than this
    scan: bool = False
    with_value: int | None = None  # only examples that have a value in this slot
    same_class: bool = False  # only examples with the query's own label
    condition: "Condition | None" = None  # `where`, as all the examples and all the queries give it its meaning

    @property
    def is_filtered(self) -> bool:
        return self.same_class or (self.where, self.but_class, self.with_value) != (None, None, None)

"""The workers' part in a search: each query visits its home file for a bound, and then every file within that bound."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.cluster import branch, parcels
from knndb.cluster.boxes import Boxes
from knndb.cluster.branch import Branch
from knndb.cluster.indexing import default_measure
from knndb.cluster.top import Top
from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints, floats, from_bytes
from knndb.distances.measure import Measure
from knndb.examples.records import Records
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request
from knndb.search.shortlists.floors import kth_of_each
from knndb.spark import tasks


@dataclass(frozen=True, eq=False)
class Visits:
    """One search, as it is sent to every worker."""

    schema: Schema
    query_schema: Schema
    measure: Measure
    request: Request
    leaves_out: bool  # whether the queries are examples, and must not find themselves
    largest: Top
    boxes: list[Boxes]  # of each index
    checksums: dict[str, int]

    def sent_home(self, batch: tasks.Row) -> Iterator[pa.Table]:
        rows = from_bytes(batch["queries"])
        queries = self._queries(rows)
        asking = np.flatnonzero(~finder.blank(queries, self.measure))
        homes = self.largest.homes(default_measure(self.schema), queries.cases)
        radius = np.inf if self.request.radius is None else self.request.radius
        rows = rows.append_column("bound", [np.full(len(rows), radius, float)])
        batches = np.full(len(rows), batch["batch"])
        for home, own in parcels.grouped(homes[asking], asking):
            yield parcels.packed(rows, own, batches, self.largest.files[home])

    def at_home(self, asked: pa.Table, file: pa.Table) -> pa.Table:
        """What the queries find here, and the queries themselves for each other file that they must visit."""
        if not len(asked):
            return parcels.PARCELS.empty_table()
        rows, batches = parcels.opened(asked)
        queries = self._queries(rows)
        found, answers = self._searched(file, queries, rows, batches)
        bounds = floats(rows["bound"])
        if self.request.k is not None and not self.request.scan:
            kth = kth_of_each(found["query"].to_numpy(), floats(found["distance"]), len(queries), self.request.k)
            bounds = np.minimum(bounds, kth)
        rows = rows.drop_columns("bound").append_column("bound", [bounds])
        home, reached = file["file"][0].as_py(), self._reached(queries, bounds)
        onward = [parcels.packed(rows, own, batches, other) for other, own in reached if other != home]
        return pa.concat_tables([answers, *onward])

    def abroad(self, asked: pa.Table, file: pa.Table) -> pa.Table:
        if not len(asked):
            return parcels.PARCELS.empty_table()
        rows, batches = parcels.opened(asked)
        return self._searched(file, self._queries(rows), rows, batches)[1]

    def merged(self, batch: pa.Table, answers: pa.Table) -> tuple[Queries, pa.Table, Records]:
        """A batch's queries, their neighbours, and the examples that those are."""
        queries, width = self._queries(from_bytes(batch["queries"][0].as_py())), len(self.schema.attributes)
        if not len(answers):
            return queries, finder.NEIGHBOURS.empty_table(), Branch.empty(self.schema).records
        found, _ = parcels.opened(answers)
        neighbours = finder.merged(tasks.own_store(), found, self.request).drop_columns("draw")
        records = Records.from_arrow(found, width).of(np.unique(neighbours["example"].to_numpy()))
        return queries, neighbours, records

    def _queries(self, rows: pa.Table) -> Queries:
        return parcels.queries_in(rows, self.query_schema, self.leaves_out)

    def _searched(self, file: pa.Table, queries: Queries, rows: pa.Table, batches: Ints) -> tuple[pa.Table, pa.Table]:
        """The neighbours among a file's examples; and the same in parcels, each with its example's values."""
        name, content = file["file"][0].as_py(), file["content"][0].as_py()
        branch.check(name, content, self.checksums[name])
        examples = Branch.read(self.schema, content)
        if self.request.labelled_only and not examples.labelled:
            return finder.NEIGHBOURS.empty_table(), parcels.PARCELS.empty_table()
        bounds = floats(rows["bound"])
        request = dataclasses.replace(self.request, radius=None if np.isinf(bounds).all() else bounds)
        found = finder.find(Engine(tasks.own_store()), examples, self.measure, queries, request)
        asking = found["query"].to_numpy()
        answers = examples.records.of(found["example"].to_numpy()).to_arrow()
        answers = answers.append_column("query", rows["query"].take(asking)).append_column(
            "distance", found["distance"]
        )
        return found, parcels.packed(answers.combine_chunks(), np.arange(len(answers)), batches[asking], file=None)

    def _reached(self, queries: Queries, bounds: Floats) -> Iterator[tuple[str, Ints]]:
        """Each file, with the rows of the queries that reach it."""
        for boxes in self.boxes:
            if self.request.scan:
                yield from ((file, np.arange(len(queries))) for file in boxes.files)
                continue
            rows, positions = boxes.reached(self.schema, self.measure, queries, bounds)
            yield from ((boxes.files[position], own) for position, own in parcels.grouped(positions, rows))

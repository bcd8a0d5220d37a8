"""Lays one search out for the SQL files: its distance, and the tables and query columns that they read."""

from collections import defaultdict
from functools import cached_property

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, nullable
from knndb.common.errors import UsageError
from knndb.distances.expressions import Expressions
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure
from knndb.examples.cases import Cases
from knndb.examples.training import Training
from knndb.index.index import Index
from knndb.index.layout import wide_locals
from knndb.search.condition import Condition, comparable_ids
from knndb.search.packing import Packing
from knndb.search.queries import Queries, Request
from knndb.search.terms import AttributeTerm, MismatchCount, PairedTerm, Term, WideTotal
from knndb.storage.session import Relation

_FEW_COUNTS = 16


def has_gaps(training: Training, query_cells: Floats, local: LocalDistance) -> bool:
    if local.places_gaps:
        return False
    in_examples = training.schema.attributes[local.slot].missing > 0
    return in_examples or bool(np.isnan(query_cells[:, local.slot]).any())


class Plan:
    """The SQL files read its public attributes. Column `a3` holds the attribute in slot 3; `c3` is derived from it."""

    def __init__(
        self,
        training: Training,
        measure: Measure,
        index: Index,
        queries: Queries,
        request: Request,
        condition: Condition,
        dialect: str,
    ) -> None:
        self.training, self.measure, self.index, self.request = training, measure, index, request
        self.sql = Expressions(measure, dialect)
        self.coordinates = measure.coordinates(queries.cases)
        self.query_cells = queries.cells
        spelled = [local.slot for local in measure.active if local.needs_words]
        own_spellings = {slot: queries.words(slot, len(training.schema.attributes[slot].words)) for slot in spelled}
        self.asked = Cases(queries.schema, queries.cells, own_spellings)
        self.wide = wide_locals(measure, training)
        self.pairwise = measure.pairwise

        self.labelled_only = request.labelled_only and training.labelled < training.size
        self.leaves_self_out = queries.own is not None
        self.most_copies = None
        if request.most and not (request.is_filtered or request.scan):
            self.most_copies = self.with_self(request.most) + index.removed
        self._condition = condition.sql
        self.timestamps = [(f"a{slot}", type_) for slot, type_ in sorted(condition.timestamps.items())]

        self.relations: dict[str, Relation] = {"points": index.points}
        self.rare: list[str] = []  # the columns in which a query has a value without a bit that examples may share
        self.spelled: list[str] = []  # the columns whose words are in the relation points_COLUMN
        self.listed: list[str] = []  # the columns whose distances are in the relation COLUMN_table
        self._columns: dict[str, pa.Array | Floats | Ints] = {"query": np.arange(len(queries), dtype=np.int32)}
        self._terms: list[Term] = []
        self._add_terms()
        self._add_lookups(queries, condition)
        self._add_filter_columns(queries, condition)
        self._queries = pa.table(self._columns)

    @cached_property
    def distance(self) -> str:
        """SQL for the distance from the query `q` to the example `x`."""
        terms = [term.exact() for term in self._terms]
        skips = self.measure.skip and any(map(self.has_gaps, self.measure.active))
        weights_used = [term.weight_used() for term in self._terms] if skips else None
        return self.sql.global_distance(terms, weights_used, are_zero=("q.is_zero", "x.is_zero"))

    @cached_property
    def floor(self) -> str:
        """SQL for a floor under the distances from `q` to the box `x`. It does not scale up for skipped attributes."""
        floors = [term.floor() for term in self._terms]
        return self.sql.global_distance([floor for floor in floors if floor is not None])

    @property
    def filters(self) -> list[str]:
        """SQL for each thing that must hold for `x` to be a neighbour of `q`."""
        is_wanted = {
            "TRUE": True,
            "x.label IS NOT NULL": self.labelled_only,
            "x.example <> q.self": self.leaves_self_out,
            f"x.copy <= {self.most_copies}": self.most_copies is not None,
            "x.label <> q.but_class": self.request.but_class is not None,
            "x.label = q.label": self.request.same_class,
            f"x.a{self.request.with_value} IS NOT NULL": self.request.with_value is not None,
            f"({self._condition})": self._condition != "",
        }
        return [sql for sql, wanted in is_wanted.items() if wanted]

    def has_gaps(self, local: LocalDistance) -> bool:
        return has_gaps(self.training, self.query_cells, local)

    def with_self(self, neighbours: int) -> int:
        """How many examples must be found to leave this many, if a query may not find itself."""
        return neighbours + 1 if self.leaves_self_out else neighbours

    @property
    def has_many_ties(self) -> bool:
        """Whether thousands of examples may well be at one distance: a few counts, or a largest term that is one."""
        counted = sum(len(term.locals) for term in self._terms if isinstance(term, MismatchCount))
        if self.measure.form == "largest" and counted:
            return True
        has_own_terms = any(isinstance(term, AttributeTerm | PairedTerm) for term in self._terms)
        return not has_own_terms and counted <= _FEW_COUNTS

    @property
    def is_one_count(self) -> bool:
        """Whether the distance depends on nothing but a number of mismatches."""
        return len(self._terms) == 1 and isinstance(self._terms[0], MismatchCount)

    @property
    def query_columns(self) -> list[str]:
        return [*self._queries.column_names, "bound"]

    def queries(self, rows: Ints, bounds: Floats) -> pa.Table:
        return self._queries.take(rows).append_column("bound", pa.array(bounds))

    def _add_terms(self) -> None:
        """Their order decides the last digit of a sum."""
        if self.wide:
            self._terms.append(WideTotal())
        wide = set(self.wide)
        counted_by_weight: dict[float, list[LocalDistance]] = defaultdict(list)
        for local in self.measure.terms:
            if local in wide:
                continue
            has_gaps = self.has_gaps(local)
            if local.reads_lists:
                self._terms.append(PairedTerm(self.sql, local, has_gaps))
                continue
            if local.counts_mismatches and not (has_gaps and self.measure.skip):
                counted_by_weight[local.weight].append(local)
                continue
            self._send([local])
            packing = self._pack([local]) if local.counts_mismatches else None
            self._terms.append(AttributeTerm(self.sql, local, has_gaps, packing))
        for counted in counted_by_weight.values():
            if self.request.scan:
                self._send(counted)
            packing = None if self.request.scan else self._pack(counted)
            self._terms.append(MismatchCount(self.sql, counted, packing))
        if self.measure.form == "cosine":
            self._columns["is_zero"] = nullable(self.coordinates["is_zero"])

    def _coordinates_of(self, locals_: list[LocalDistance]) -> dict[str, Floats]:
        return {name: self.coordinates[name] for local in locals_ for name in self.measure.columns(local)}

    def _send(self, locals_: list[LocalDistance]) -> None:
        for name, values in self._coordinates_of(locals_).items():
            self._columns[name] = nullable(values)

    def _pack(self, locals_: list[LocalDistance]) -> Packing:
        packing = Packing(self.index.layout, self._coordinates_of(locals_), prefix=f"m{len(self._terms)}")
        self._columns.update(packing.query_columns)
        self.rare += packing.rare
        return packing

    def _add_lookups(self, queries: Queries, condition: Condition) -> None:
        needing_words = {local.slot for local in self.measure.active if local.needs_words}
        for slot in sorted(needing_words.union(condition.spelled)):
            words = self.training.schema.attributes[slot].words
            codes = np.arange(len(words), dtype=float)
            self.spelled.append(f"a{slot}")
            self.relations[f"points_a{slot}"] = pa.table({"code": codes, "word": words.spellings})
            self._columns[f"a{slot}_word"] = queries.words(slot, len(words))
        for local in self.measure.active:
            if local.needs_table:
                self.listed.append(f"a{local.slot}")
                self.relations[f"a{local.slot}_table"] = self.training.word_distances(local.slot)

    def _add_filter_columns(self, queries: Queries, condition: Condition) -> None:
        for slot in condition.slots:
            self._columns[f"a{slot}"] = nullable(queries.cells[:, slot])
        if condition.uses_ids:
            self._add_ids(queries)
        if queries.own is not None:
            self._columns["self"] = queries.own
        if self.request.but_class is not None:
            self._columns["but_class"] = pa.repeat(self.request.but_class, len(queries))
        if self.request.where is not None or self.request.same_class:
            self._columns["label"] = queries.labels
            self._columns["target"] = nullable(queries.targets)

    def _add_ids(self, queries: Queries) -> None:
        keys = self.training.examples.keys
        if keys[0] < 0:
            raise UsageError("Centroids have no ids for --where to use.")
        ids, self._columns["id"] = comparable_ids(self.training.names(keys), queries.names())
        self.spelled.append("example")
        self.relations["points_example"] = pa.table({"code": keys, "word": ids})

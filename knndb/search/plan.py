"""Lays one search out for the SQL files: the terms of its distance, and the tables that they read."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, Ints, nullable
from knndb.common.errors import UsageError
from knndb.distances.measure import Local, Measure
from knndb.examples.training import Training
from knndb.index.index import Index
from knndb.index.layout import bulk_of
from knndb.search.condition import Condition, comparable_ids
from knndb.search.queries import Queries, Request
from knndb.storage.session import Relation

_FEW_COUNTS = 16


@dataclass
class Part:
    """One term of the distance: an attribute, or the `count` of mismatches among several of one weight."""

    kind: str
    columns: list[str]
    weight: float
    has_gaps: bool = False
    scale: float = 1.0
    gap: float | None = None
    low: float | None = None
    high: float | None = None
    masks: list[tuple[str, str]] = field(default_factory=list)  # (the examples' word, the query's)
    uncommon: str | None = None  # the query's column that counts its values without a bit
    rare: list[str] = field(default_factory=list)
    unpacked: list[str] = field(default_factory=list)

    @property
    def all_weight(self) -> float:
        return self.weight * (len(self.columns) if self.kind == "count" else 1)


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
    ) -> None:
        self.training, self.measure, self.index, self.request = training, measure, index, request
        self.coordinates = measure.coordinates(queries.cells)
        self.query_cells = queries.cells
        self.bulk = bulk_of(measure, training)
        self.labelled_only = request.labelled_only and training.labelled < training.size
        self.leaves_self_out = queries.own is not None
        self.most_copies = None
        if request.most and not (request.is_filtered or request.scan):
            self.most_copies = request.most + self.leaves_self_out + index.removed
        self.condition = condition.sql
        self.timestamps = [(f"a{slot}", kind) for slot, kind in sorted(condition.timestamps.items())]

        self._columns: dict[str, pa.Array | Floats | Ints] = {"query": np.arange(len(queries), dtype=np.int32)}
        self.parts = self._parts()
        self.rare = [column for part in self.parts for column in part.rare]
        self.skips = measure.skip and any(map(self.has_gaps, measure.active))
        self.relations: dict[str, Relation] = {"points": index.points}
        self.spelled: list[str] = []
        self._add_lookups(queries, condition)
        if queries.own is not None:
            self._columns["self"] = queries.own
        if request.but_class is not None:
            self._columns["but_class"] = pa.repeat(request.but_class, len(queries))
        if request.where is not None:
            self._columns |= {"label": queries.labels, "target": nullable(queries.targets)}
        self._queries = pa.table(self._columns)

    def has_gaps(self, local: Local) -> bool:
        in_examples = self.training.schema.attributes[local.slot].missing > 0
        return in_examples or bool(np.isnan(self.query_cells[:, local.slot]).any())

    @property
    def has_many_ties(self) -> bool:
        """Whether thousands of examples may well be at one distance: a few counts, or a largest term that is one."""
        counted = [len(part.columns) for part in self.parts if part.kind == "count"]
        is_all_counts = len(counted) == len(self.parts) and sum(counted) <= _FEW_COUNTS
        return is_all_counts or (self.measure.form == "largest" and bool(counted))

    @property
    def is_one_count(self) -> bool:
        """Whether the distance depends on nothing but a number of mismatches."""
        return not self.bulk and [part.kind for part in self.parts] == ["count"]

    @property
    def query_columns(self) -> list[str]:
        return [*self._queries.column_names, "bound"]

    def queries(self, rows: Ints, bounds: Floats) -> pa.Table:
        return self._queries.take(rows).append_column("bound", pa.array(bounds))

    def _parts(self) -> list[Part]:
        parts, counted = [], defaultdict[float, list[str]](list)
        in_bulk = {local.slot for local in self.bulk}
        for local in self.measure.active:
            if local.slot in in_bulk:
                continue
            names, has_gaps = self.measure.columns(local), self.has_gaps(local)
            if local.kind == "overlap" and not (has_gaps and self.measure.skip):
                counted[local.weight] += names
                continue
            parts.append(Part(local.kind, names, local.weight, has_gaps, local.scale, local.gap, local.low, local.high))
            self._use(*names)
        parts += [Part("count", names, weight) for weight, names in counted.items()]
        for number, part in enumerate(parts):
            if part.kind == "count" and self.request.scan:
                part.unpacked = part.columns
                self._use(*part.columns)
            elif part.kind in ("count", "overlap"):
                self._pack(part, f"m{number}")
        if self.measure.form == "cosine":
            self._use("is_zero")
        return parts

    def _use(self, *names: str) -> None:
        self._columns |= {name: nullable(self.coordinates[name]) for name in names}

    def _pack(self, part: Part, prefix: str) -> None:
        layout = self.index.layout
        positions = {name: layout.positions(name, self.coordinates[name]) for name in part.columns}
        for word, bits in layout.bits(positions).items():
            part.masks.append((word, f"{prefix}_{word}"))
            self._columns[f"{prefix}_{word}"] = bits
        if (uncommon := np.sum([found < 0 for found in positions.values()], axis=0, dtype=np.int32)).any():
            part.uncommon = f"{prefix}_uncommon"
            self._columns[part.uncommon] = uncommon
        for name in (name for name in part.columns if name in layout.crowded):
            rare = np.where(positions[name] < 0, self.coordinates[name], math.nan)
            if not np.isnan(rare).all():
                part.rare.append(name)
                self._columns[f"{name}_rare"] = nullable(rare)

    def _add_lookups(self, queries: Queries, condition: Condition) -> None:
        self._columns |= {f"a{slot}": nullable(queries.cells[:, slot]) for slot in condition.slots}
        edited = {local.slot for local in self.measure.active if local.kind == "edit"}
        for slot in sorted(condition.spelled | edited):
            self.spelled.append(f"a{slot}")
            self.relations[f"points_a{slot}"] = _words(self.training.schema.attributes[slot])
            self._columns[f"a{slot}_word"] = queries.words(slot, len(self.training.schema.attributes[slot].words))
        if condition.uses_ids:
            keys = self.training.examples.keys
            if keys[0] < 0:
                raise UsageError("Centroids have no ids for --where to use.")
            ids, self._columns["id"] = comparable_ids(self.training.names(keys), queries.names())
            self.spelled.append("example")
            self.relations["points_example"] = pa.table({"code": keys, "word": ids})
        for local in self.measure.active:
            if local.kind == "table":
                self.relations[f"a{local.slot}_table"] = self.training.word_distances(local.slot)


def _words(attribute: Attribute) -> pa.Table:
    return pa.table({"code": np.arange(len(attribute.words), dtype=float), "word": attribute.words.spellings})

"""What learning gives, and its way back from stored rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, floats, whole
from knndb.common.text import fold
from knndb.distances import registry
from knndb.distances.local.base import LocalDistance
from knndb.distances.local.curve import Curve
from knndb.distances.measure import Measure
from knndb.distances.piecewise import Additive, Piecewise
from knndb.distances.score import Score
from knndb.distances.vocabulary import Vocabulary
from knndb.options.metrics import METRICS
from knndb.storage import measures
from knndb.storage.store import Store


@dataclass(frozen=True)
class Adjustment:
    """A neighbour's label moves by the query's `effects` less its own. `in_percent`, its logarithm does."""

    effects: Additive
    in_percent: bool
    stops_at_0: bool  # for labels that are never negative, such as counts


@dataclass(frozen=True)
class Learned:
    measure: Measure | None = None
    adjustment: Adjustment | None = None


def curves_of(measure: Measure, adjustment: Adjustment | None) -> list[tuple[str, int, Piecewise]]:
    """Each learned function, with its role and its attribute's slot."""
    curves = [("distance", local.slot, local.positions) for local in measure.locals if isinstance(local, Curve)]
    if measure.score is not None:
        curves += [("score", slot, part) for slot, part in measure.score.points.parts]
    if adjustment is not None:
        curves += [("adjustment", slot, part) for slot, part in adjustment.effects.parts]
    return curves


def vocabularies_of(measure: Measure, adjustment: Adjustment | None) -> list[tuple[str, int, Vocabulary]]:
    """Each with its role and its attribute's slot."""
    return [("distance", local.slot, local.vocabulary) for local in measure.locals if local.vocabulary is not None]


def read(store: Store, dataset: int, schema: Schema, **owner: Any) -> Learned:
    """What is stored with the measure of a `run` or a `model`. `schema` is of the version that it serves."""
    keys = measures.keys_of(store, dataset, **owner)
    if not keys:
        return Learned()
    stored = measures.read(store, keys[0])
    (row,) = stored["measures"].to_pylist()
    curves = _Curves(stored["curves"], schema)
    measure = adjustment = None
    if METRICS[row["metric"]].is_learned:
        measure = _measure(row, stored["measure_attributes"], curves, schema)
    if row["in_percent"] is not None:
        adjustment = Adjustment(curves.additive("adjustment"), row["in_percent"], row["stops_at_0"])
    return Learned(measure, adjustment)


class _Curves:
    def __init__(self, rows: pa.Table, schema: Schema) -> None:
        self._rows, self._schema = rows.sort_by([("attribute", "ascending"), ("low", "ascending")]), schema

    def by_slot(self, role: str) -> dict[int, Piecewise]:
        """In the order of the attributes' names, as they were learned."""
        rows = self._rows.filter(pc.equal(self._rows["role"], role))
        owners, attributes = rows["attribute"].to_numpy(), self._schema.attributes
        found = {}
        for slot in sorted(range(len(attributes)), key=lambda slot: fold(attributes[slot].name)):
            first, end = np.searchsorted(owners, [attributes[slot].key, attributes[slot].key + 1])
            if first < end:
                pieces = rows[first:end]
                found[slot] = Piecewise(floats(pieces["low"]), _matrix(pieces["levels"]), _matrix(pieces["slopes"]))
        return found

    def additive(self, role: str) -> Additive:
        return Additive(tuple(self.by_slot(role).items()))


def _matrix(lists: pa.ChunkedArray) -> Floats:
    return floats(whole(lists).flatten()).reshape(len(lists), -1)


def _measure(row: dict[str, Any], attributes: pa.Table, curves: _Curves, schema: Schema) -> Measure:
    slot_of = {attribute.key: slot for slot, attribute in enumerate(schema.attributes)}
    positions = curves.by_slot("distance")
    locals_: list[LocalDistance] = []
    for fields in attributes.drop_columns("measure").to_pylist():
        slot, kind = slot_of[fields.pop("attribute")], fields.pop("kind")
        if kind == Curve.kind:
            fields["positions"] = positions[slot]
        locals_.append(registry.class_of(kind)(slot, **fields))
    locals_.sort(key=lambda local: (fold(schema.attributes[local.slot].name), isinstance(local, Curve)))
    score = None
    if row["score_weight"] is not None:
        score = Score(weight=row["score_weight"], points=curves.additive("score"))
    return Measure(row["metric"], row["form"], row["power"], row["average"], row["skip"], 0.0, tuple(locals_), score)

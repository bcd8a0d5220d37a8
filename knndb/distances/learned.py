"""What learning gives, and its way back from stored rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.columns.words import text_array
from knndb.common.arrays import Floats, floats, whole
from knndb.common.text import fold
from knndb.distances import registry
from knndb.distances.additive import Additive
from knndb.distances.local.base import LocalDistance
from knndb.distances.local.curve import Curve
from knndb.distances.measure import Measure
from knndb.distances.piecewise import Piecewise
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
    found = [("distance", local.slot, local.vocabulary) for local in measure.locals if local.vocabulary is not None]
    if measure.score is not None:
        found += [("score", slot, points) for slot, points in measure.score.points.items]
    if adjustment is not None:
        found += [("adjustment", slot, effects) for slot, effects in adjustment.effects.items]
    return found


def read(store: Store, dataset: int, schema: Schema, **owner: Any) -> Learned:
    """What is stored with the measure of a `run` or a `model`. `schema` is of the version that it serves."""
    keys = measures.keys_of(store, dataset, **owner)
    if not keys:
        return Learned()
    stored = measures.read(store, keys[0])
    if not set(stored["measure_attributes"]["attribute"].to_pylist()) <= {each.key for each in schema.attributes}:
        return Learned()  # it was learned from values that this version does not have
    (row,) = stored["measures"].to_pylist()
    fitted = _Fitted(stored, schema)
    measure = adjustment = None
    if METRICS[row["metric"]].is_learned:
        measure = _measure(row, stored["measure_attributes"], fitted, schema)
    if row["in_percent"] is not None:
        adjustment = Adjustment(fitted.additive("adjustment"), row["in_percent"], row["stops_at_0"])
    return Learned(measure, adjustment)


class _Fitted:
    """A measure's stored curves and vocabularies, by slot. They come in the order of the attributes' names."""

    def __init__(self, stored: measures.Tables, schema: Schema) -> None:
        self._curves = stored["curves"].sort_by([("attribute", "ascending"), ("low", "ascending")])
        self._vocabularies = stored["vocabularies"].sort_by([("attribute", "ascending"), ("item", "ascending")])
        self._attributes = sorted(enumerate(schema.attributes), key=lambda each: fold(each[1].name))

    def curves(self, role: str) -> dict[int, Piecewise]:
        return {
            slot: Piecewise(floats(pieces["low"]), _matrix(pieces["levels"]), _matrix(pieces["slopes"]))
            for slot, pieces in self._by_slot(self._curves, role)
        }

    def vocabularies(self, role: str) -> dict[int, Vocabulary]:
        return {
            slot: Vocabulary(whole(rows["item"]).cast(pa.large_string()), _matrix(rows["outputs"]))
            for slot, rows in self._by_slot(self._vocabularies, role)
        }

    def additive(self, role: str) -> Additive:
        return Additive(tuple(self.curves(role).items()), tuple(self.vocabularies(role).items()))

    def _by_slot(self, rows: pa.Table, role: str) -> Iterator[tuple[int, pa.Table]]:
        rows = rows.filter(pc.equal(rows["role"], role))
        owners = rows["attribute"].to_numpy()
        for slot, attribute in self._attributes:
            first, end = np.searchsorted(owners, [attribute.key, attribute.key + 1])
            if first < end:
                yield slot, rows[first:end]


def _matrix(lists: pa.ChunkedArray) -> Floats:
    return floats(whole(lists).flatten()).reshape(len(lists), -1)


def _measure(row: dict[str, Any], attributes: pa.Table, fitted: _Fitted, schema: Schema) -> Measure:
    slot_of = {attribute.key: slot for slot, attribute in enumerate(schema.attributes)}
    positions, idf = fitted.curves("distance"), fitted.vocabularies("distance")
    locals_: list[LocalDistance] = []
    for fields in attributes.drop_columns("measure").to_pylist():
        slot, kind = slot_of[fields.pop("attribute")], fields.pop("kind")
        if kind == Curve.kind:
            fields["positions"] = positions[slot]
        elif kind == "text":
            fields["idf"] = idf.get(slot, Vocabulary(text_array(), np.empty((0, 1))))
        elif schema.attributes[slot].parts:
            fields["parts"] = schema.attributes[slot].parts
        locals_.append(registry.class_of(kind)(slot, **fields))
    locals_.sort(key=lambda local: (fold(schema.attributes[local.slot].name), isinstance(local, Curve)))
    score = None
    if row["score_weight"] is not None:
        score = Score(weight=row["score_weight"], points=fitted.additive("score"))
    return Measure(row["metric"], row["form"], row["power"], row["average"], row["skip"], 0.0, tuple(locals_), score)

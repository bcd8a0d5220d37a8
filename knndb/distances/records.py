"""Turns a measure into the rows from which SQL can work its distances out again."""

import contextlib
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, as_lists, nullable
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.distances.measure import Local, Measure, fit
from knndb.examples.training import Training
from knndb.options.settings import METRICS, Settings

Tables = dict[str, pa.Table]
UNSEEN = -1.0
_MOST_CLASS_SHARES = 1_000_000


def dataset_measures(training: Training, dataset: int, first_key: int) -> Tables:
    """Each metric that suits a dataset, worked out ahead for the macro `nearest`."""
    attributes, found = training.schema.attributes, []
    not_numbers = {fold(each.name): 0.0 for each in attributes if each.has_words or each.distance}
    words = sum(len(attributes[slot].words) for slot in training.schema.compared)
    for metric in METRICS:
        if metric != "hvdm" or not words or words * len(training.classes) <= _MOST_CLASS_SHARES:
            with contextlib.suppress(KnnError):
                found.append(fit(training, Settings(metric=metric), not_numbers if metric == "cosine" else {}))
    every_word = lambda local: np.arange(UNSEEN, len(attributes[local.slot].words))  # noqa: E731
    tables = [
        measure_tables(measure, training.schema, first_key + number, dataset, None, every_word)
        for number, measure in enumerate(found)
    ]
    return {name: pa.concat_tables([each[name] for each in tables]) for name in tables[0]}


def measure_tables(
    measure: Measure, schema: Schema, key: int, dataset: int, run: int | None, numbers_of: Callable[[Local], Floats]
) -> Tables:
    described = {field: [getattr(measure, field)] for field in ("metric", "form", "power", "average", "skip")}
    parameters = {
        field: nullable(np.array([getattr(local, field) for local in measure.locals], float))
        for field in ("weight", "scale", "gap", "low", "high")
    }
    attributes = [schema.attributes[local.slot].key for local in measure.locals]
    coordinates = [_coordinates(key, -1, np.empty(0), np.empty((0, 1)))]
    for attribute, local in zip(attributes, measure.locals, strict=True):
        if local.lookup is not None:
            numbers = numbers_of(local)
            coordinates.append(_coordinates(key, attribute, numbers, local.stand_ins(numbers)))
    return {
        "measures": pa.table({"measure": [key], "dataset": [dataset], "run": pa.array([run], pa.int32())} | described),
        "measure_attributes": pa.table(
            {
                "measure": [key] * len(attributes),
                "attribute": attributes,
                "kind": [each.kind for each in measure.locals],
            }
            | parameters
        ),
        "measure_coordinates": pa.concat_tables(coordinates),
    }


def _coordinates(measure: int, attribute: int, numbers: Floats, stand_ins: Floats) -> pa.Table:
    keys = {"measure": np.full(len(numbers), measure), "attribute": np.full(len(numbers), attribute)}
    return pa.table(keys | {"number": numbers, "coordinates": as_lists(stand_ins)})

"""Turns a measure into the rows from which SQL can work its distances out again."""

import contextlib
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, as_lists, nullable
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure, fit, is_plain_number
from knndb.examples.training import Training
from knndb.options.metrics import METRICS
from knndb.options.settings import Settings

Tables = dict[str, pa.Table]
NumbersOf = Callable[[LocalDistance], Floats]
UNSEEN = -1.0
_MOST_CLASS_SHARES = 1_000_000


def dataset_measures(training: Training, dataset: int, first_key: int) -> Tables:
    """Each metric that suits a dataset, worked out ahead for the macro `nearest`."""

    def every_word(local: LocalDistance) -> Floats:
        return np.arange(UNSEEN, len(training.schema.attributes[local.slot].words))

    tables = [
        measure_tables(measure, training.schema, key, dataset, None, every_word)
        for key, measure in enumerate(_suitable_measures(training), start=first_key)
    ]
    return {name: pa.concat_tables([each[name] for each in tables]) for name in tables[0]}


def _suitable_measures(training: Training) -> list[Measure]:
    attributes = training.schema.attributes
    numbers_only = {fold(attribute.name): 0.0 for attribute in attributes if not is_plain_number(attribute)}
    words = sum(len(attributes[slot].words) for slot in training.schema.compared)
    measures = []
    for metric in METRICS:
        settings = Settings(metric=metric)
        if settings.uses_class_shares and words and words * len(training.classes) > _MOST_CLASS_SHARES:
            continue
        with contextlib.suppress(KnnError):
            measures.append(fit(training, settings, numbers_only if METRICS[metric].form == "cosine" else {}))
    return measures


def measure_tables(
    measure: Measure, schema: Schema, key: int, dataset: int, run: int | None, numbers_of: NumbersOf
) -> Tables:
    """`numbers_of` gives the values whose coordinates are to be kept, for a local distance that has any."""
    columns = {"measure": [key], "dataset": [dataset], "run": pa.array([run], pa.int32())}
    for field in "metric", "form", "power", "average", "skip":
        columns[field] = [getattr(measure, field)]
    return {
        "measures": pa.table(columns),
        "measure_attributes": _attribute_rows(measure, schema, key),
        "measure_coordinates": _coordinate_rows(measure, schema, key, numbers_of),
    }


def _attribute_rows(measure: Measure, schema: Schema, key: int) -> pa.Table:
    columns = {
        "measure": [key] * len(measure.locals),
        "attribute": [schema.attributes[local.slot].key for local in measure.locals],
        "kind": [local.kind for local in measure.locals],
    }
    for field in "weight", "scale", "gap", "low", "high":
        columns[field] = nullable(np.array([getattr(local, field) for local in measure.locals], float))
    return pa.table(columns)


def _coordinate_rows(measure: Measure, schema: Schema, key: int, numbers_of: NumbersOf) -> pa.Table:
    def rows(attribute: int, numbers: Floats, coordinates: Floats) -> pa.Table:
        keys = {"measure": np.full(len(numbers), key), "attribute": np.full(len(numbers), attribute)}
        return pa.table({**keys, "number": numbers, "coordinates": as_lists(coordinates)})

    tables = [rows(-1, np.empty(0), np.empty((0, 1)))]
    for local in measure.locals:
        if local.width:
            numbers = numbers_of(local)
            tables.append(rows(schema.attributes[local.slot].key, numbers, local.coordinates(numbers)))
    return pa.concat_tables(tables)

"""Turns a measure into the rows from which SQL can work its distances out again."""

import contextlib
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, as_lists, nullable
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.distances.learned import Adjustment, curves_of, vocabularies_of
from knndb.distances.local.base import LocalDistance
from knndb.distances.measure import Measure, fit, is_plain_number
from knndb.distances.piecewise import Piecewise
from knndb.examples.training import Training
from knndb.options.metrics import METRICS
from knndb.options.settings import Settings
from knndb.storage.measures import Tables

NumbersOf = Callable[[LocalDistance], Floats]
UNSEEN = -1.0
_MOST_CLASS_SHARES = 1_000_000
_CURVES = pa.schema(
    {
        "measure": pa.int64(),
        "attribute": pa.int64(),
        "role": pa.string(),
        "low": pa.float64(),
        "high": pa.float64(),
        "levels": pa.large_list(pa.float64()),
        "slopes": pa.large_list(pa.float64()),
    }
)
_USES = pa.schema({"measure": pa.int64(), "attribute": pa.int64(), "role": pa.string(), "vocabulary": pa.string()})
_VOCABULARIES = pa.schema(
    {"vocabulary": pa.string(), "item": pa.large_string(), "outputs": pa.large_list(pa.float64())}
)


def dataset_measures(training: Training, dataset: int, first_key: int) -> Tables:
    """Each metric that suits a dataset, worked out ahead for the macro `nearest`."""
    tables = [
        measure_tables(measure, None, training.schema, every_word_of(training.schema), measure_key=key, dataset=dataset)
        for key, measure in enumerate(_suitable_measures(training), start=first_key)
    ]
    joined = {name: pa.concat_tables([each[name] for each in tables]) for name in tables[0]}
    # Every metric that compares texts by their words has the same vocabularies, and the first one does.
    return {**joined, "vocabularies": tables[0]["vocabularies"]}


def every_word_of(schema: Schema) -> NumbersOf:
    """For a measure that must serve any query. `nearest` works out the quantiles of numbers itself."""

    def codes(local: LocalDistance) -> Floats:
        attribute = schema.attributes[local.slot]
        return np.arange(UNSEEN, len(attribute.words)) if attribute.has_words else np.empty(0)

    return codes


def _suitable_measures(training: Training) -> list[Measure]:
    attributes = training.schema.attributes
    numbers_only = {
        fold(attribute.name): 0.0
        for attribute in attributes
        if not (is_plain_number(attribute) or attribute.type == "vector")
    }
    words = sum(len(attributes[slot].words) for slot in training.schema.compared if not attributes[slot].has_items)
    measures = []
    for metric in METRICS:
        settings = Settings(metric=metric)
        if settings.learns_distance:
            continue
        if settings.uses_class_shares and words and words * len(training.classes) > _MOST_CLASS_SHARES:
            continue
        with contextlib.suppress(KnnError):
            measures.append(fit(training, settings, numbers_only if METRICS[metric].form == "cosine" else {}))
    return measures


def measure_tables(
    measure: Measure,
    adjustment: Adjustment | None,
    schema: Schema,
    numbers_of: NumbersOf,
    measure_key: int,
    **owner: int | str,
) -> Tables:
    """`numbers_of` gives the values whose coordinates are to be kept. `owner` is a dataset, and any run or model."""
    columns = {"measure": [measure_key], **{name: [value] for name, value in owner.items()}}
    for field in "metric", "form", "power", "average", "skip":
        columns[field] = [getattr(measure, field)]
    columns["score_weight"] = pa.array([measure.score and measure.score.weight], pa.float64())
    for field in "in_percent", "stops_at_0":
        columns[field] = pa.array([adjustment and getattr(adjustment, field)], pa.bool_())
    return {
        "measures": pa.table(columns),
        "measure_attributes": _attribute_rows(measure, schema, measure_key),
        "measure_coordinates": _coordinate_rows(measure, schema, measure_key, numbers_of),
        "curves": _curve_rows(measure, adjustment, schema, measure_key),
        **_vocabulary_tables(measure, adjustment, schema, measure_key),
    }


def pieces_of(role: str, curve: Piecewise) -> dict[str, pa.Array]:
    """The columns of the table `curves`, but for the keys."""
    return {
        "role": pa.repeat(role, len(curve.lows)),
        "low": pa.array(curve.lows),
        "high": pa.array(curve.highs),
        "levels": as_lists(curve.levels),
        "slopes": as_lists(curve.slopes),
    }


def _curve_rows(measure: Measure, adjustment: Adjustment | None, schema: Schema, key: int) -> pa.Table:
    tables = [_CURVES.empty_table()]
    for role, slot, curve in curves_of(measure, adjustment):
        count = len(curve.lows)
        keys = {"measure": np.full(count, key), "attribute": np.full(count, schema.attributes[slot].key)}
        tables.append(pa.table({**keys, **pieces_of(role, curve)}, _CURVES))
    return pa.concat_tables(tables)


def _vocabulary_tables(measure: Measure, adjustment: Adjustment | None, schema: Schema, key: int) -> Tables:
    used = vocabularies_of(measure, adjustment)
    uses = [
        {"measure": key, "attribute": schema.attributes[slot].key, "role": role, "vocabulary": vocabulary.digest}
        for role, slot, vocabulary in used
    ]
    entries = [_VOCABULARIES.empty_table()]
    for each in {vocabulary for _, _, vocabulary in used}:
        digests = pa.repeat(each.digest, len(each.items))
        entries.append(pa.table([digests, each.items, as_lists(each.outputs)], _VOCABULARIES.names))
    return {"measure_vocabularies": pa.Table.from_pylist(uses, _USES), "vocabularies": pa.concat_tables(entries)}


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
        if local.looks_up_coordinates:
            numbers = numbers_of(local)
            tables.append(rows(schema.attributes[local.slot].key, numbers, local.coordinates(numbers)))
    return pa.concat_tables(tables)

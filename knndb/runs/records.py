"""Turns measures and answers into the rows that the database keeps of them."""

import contextlib
import dataclasses
import json
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, as_lists, mask, nullable
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.distances.measure import Local, Measure, fit
from knndb.examples.training import Training
from knndb.options.settings import METRICS, Settings
from knndb.prediction.answer import Answer
from knndb.storage import formats
from knndb.storage.datasets import Dataset

Tables = dict[str, pa.Table]
_UNSEEN = -1.0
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
    every_word = lambda local: np.arange(_UNSEEN, len(attributes[local.slot].words))  # noqa: E731
    tables = [
        _measure_tables(measure, training.schema, first_key + number, dataset, None, every_word)
        for number, measure in enumerate(found)
    ]
    return {name: pa.concat_tables([each[name] for each in tables]) for name in tables[0]}


def run_tables(
    answer: Answer, dataset: Dataset, texts: list[pa.Array | None], name: str, run: int, measure: int
) -> Tables:
    queries, outcome = answer.queries, answer.outcome
    numbers = _with_unseen_marked(dataset.schema, queries.cells)

    def numbers_used(local: Local) -> Floats:
        examples = answer.searched.examples
        rows = examples.rows_of(np.unique(outcome.ballots["example"].to_numpy()))
        used: Floats = np.unique(np.r_[numbers[:, local.slot], examples.cells[rows, local.slot]])
        return used[~np.isnan(used)]

    described = {"run": run, "name": name, "dataset": dataset.key, "version": dataset.version, "task": answer.task}
    described |= {"settings": settings_json(answer.settings), "queries": len(queries), "created_at": formats.now()}
    asked = {"query": np.arange(len(queries), dtype=np.int32), "name": queries.names(), "actual": queries.labels}
    asked["target"] = nullable(queries.targets)
    tables = {
        "queries": pa.table(asked | {"texts": _text_lists(texts, len(queries)), "numbers": as_lists(numbers)}),
        "neighbours": outcome.ballots.drop_columns(["place", "label", "target"]),
    }
    if outcome.scores is not None:
        tables["votes"] = outcome.scores.select(["query", "label", "score", "share"])
    if answer.task != "neighbours":
        tables["predictions"] = outcome.predictions
    tables = {
        table: rows.append_column("run", pa.array(np.full(len(rows), run, np.int32))) for table, rows in tables.items()
    }
    measures = _measure_tables(answer.measure, dataset.schema, measure, dataset.key, run, numbers_used)
    return {"runs": pa.Table.from_pylist([described])} | tables | measures


def settings_json(settings: Settings) -> str:
    """Where a cluster was, and where its files were staged, may hold credentials and changes no result."""
    recorded = dataclasses.asdict(settings)
    return json.dumps({option: value for option, value in recorded.items() if option not in ("master", "staging")})


def _with_unseen_marked(schema: Schema, cells: Floats) -> Floats:
    """Codes past the dataset's own would come to mean the words of a later append."""
    known = np.array([len(each.words) if each.has_words else np.inf for each in schema.attributes])
    return np.where(cells >= known, _UNSEEN, cells) if np.isfinite(known).any() else cells


def _text_lists(texts: list[pa.Array | None], count: int) -> pa.Array:
    written = [slot for slot, text in enumerate(texts) if text is not None]
    if not written:
        return pa.nulls(count, pa.list_(pa.string()))
    pool = pa.concat_arrays([*(texts[slot] for slot in written), pa.nulls(1, pa.large_string())])
    has_texts = mask(pool.is_valid())[:-1].reshape(len(written), count).any(axis=0)
    picks = np.full((has_texts.sum(), len(texts)), len(pool) - 1)
    picks[:, written] = np.flatnonzero(has_texts)[:, None] + np.arange(len(written)) * count
    offsets = np.r_[0, np.cumsum(has_texts)] * len(texts)
    return pa.LargeListArray.from_arrays(offsets, pool.take(picks.ravel()), mask=pa.array(~has_texts))


def _measure_tables(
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

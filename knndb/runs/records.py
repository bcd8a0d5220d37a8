"""Turns answers into the rows that the database keeps of a run."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, as_lists, mask, nullable
from knndb.common.version import VERSION
from knndb.decisions.calibration import Calibration, OfClasses, as_json
from knndb.distances.local.base import LocalDistance
from knndb.distances.records import UNSEEN, measure_tables
from knndb.options.settings import Settings
from knndb.prediction.model import Answer
from knndb.storage import formats
from knndb.storage.datasets import Dataset
from knndb.storage.measures import Tables
from knndb.storage.tables import votes


@dataclass(frozen=True)
class Origin:
    """Where a run's answers came from, beside its settings."""

    model: str | None = None
    calibration: Calibration | None = None


class RunRecords:
    """Takes a run's answers in order, a batch of queries at a time. `run` and `measure` are keys."""

    def __init__(self, dataset: Dataset, name: str, run: int, measure: int) -> None:
        self._dataset, self._name, self._run, self._measure = dataset, name, run, measure
        self._queries = 0
        self._recorded_numbers: dict[int, Floats] = {}

    def heading(self, answer: Answer, queries: int, origin: Origin) -> Tables:
        """The run's own row. Any of its answers will do."""
        row = {
            "run": self._run,
            "name": self._name,
            "dataset": self._dataset.key,
            "version": self._dataset.version,
            "task": answer.task.name,
            "settings": _settings_json(answer.settings),
            "queries": queries,
            "created_at": formats.now(),
            "model": origin.model,
            "knndb_version": VERSION,
            "calibration": _calibration_json(origin.calibration),
        }
        return {"runs": pa.Table.from_pylist([row])}

    def of(self, answer: Answer) -> Tables:
        numbers = _with_unseen_marked(self._dataset.schema, answer.queries.cells)
        tables = {name: self._as_part_of_run(rows) for name, rows in _answer_tables(answer, numbers).items()}
        measures = self._measure_tables(answer, numbers)
        if self._queries:
            tables["measure_coordinates"] = measures["measure_coordinates"]
        else:
            tables.update(measures)
        self._queries += len(answer.queries)
        return tables

    def _as_part_of_run(self, rows: pa.Table) -> pa.Table:
        numbered_on = pc.add(rows["query"], pa.scalar(self._queries, pa.int32()))
        run = pa.array(np.full(len(rows), self._run, np.int32))
        return rows.drop_columns("query").append_column("query", numbered_on).append_column("run", run)

    def _measure_tables(self, answer: Answer, numbers: Floats) -> Tables:
        """Coordinates are kept for the numbers of the queries and their neighbours, each once."""

        def new_numbers(local: LocalDistance) -> Floats:
            used = np.r_[numbers[:, local.slot], answer.examples.cells[:, local.slot]]
            recorded = self._recorded_numbers.get(local.slot, np.empty(0))
            new = np.setdiff1d(used[~np.isnan(used)], recorded)
            self._recorded_numbers[local.slot] = np.r_[recorded, new]
            return new

        dataset = self._dataset
        owner = {"dataset": dataset.key, "run": self._run}
        return measure_tables(answer.measure, answer.adjustment, dataset.schema, new_numbers, self._measure, **owner)


def _answer_tables(answer: Answer, numbers: Floats) -> Tables:
    queries, outcome = answer.queries, answer.outcome
    asked = {
        "query": np.arange(len(queries), dtype=np.int32),
        "name": queries.names(),
        "actual": queries.labels,
        "target": nullable(queries.targets),
        "texts": _text_lists(queries.texts, len(queries)),
        "numbers": as_lists(numbers),
    }
    tables = {"queries": pa.table(asked), "neighbours": outcome.neighbours.drop_columns(["place", "label", "target"])}
    if outcome.scores is not None:
        tables["votes"] = outcome.scores.select([name for name in outcome.scores.column_names if name in votes.c])
    if answer.task.predicts:
        tables["predictions"] = outcome.predictions
    return tables


def _settings_json(settings: Settings) -> str:
    """Where a cluster was, and where its files were staged, may hold credentials and changes no result."""
    recorded = dataclasses.asdict(settings)
    return json.dumps({option: value for option, value in recorded.items() if option not in ("master", "staging")})


def _calibration_json(calibration: Calibration | None) -> str | None:
    """The held-out examples' own probabilities would be long, and the votes have the thresholds from them."""
    if not isinstance(calibration, OfClasses):
        return None
    return json.dumps(dict(as_json(calibration), own_probabilities={}))


def _with_unseen_marked(schema: Schema, cells: Floats) -> Floats:
    """Codes past the dataset's own would come to mean the words of a later append."""
    known = np.array([len(each.words) if each.has_words else np.inf for each in schema.attributes])
    return np.where(cells >= known, UNSEEN, cells) if np.isfinite(known).any() else cells


def _text_lists(texts: Sequence[pa.Array | None], count: int) -> pa.Array:
    written = [slot for slot, text in enumerate(texts) if text is not None]
    if not written:
        return pa.nulls(count, pa.list_(pa.string()))
    pool = pa.concat_arrays([*(texts[slot] for slot in written), pa.nulls(1, pa.large_string())])
    has_texts = mask(pool.is_valid())[:-1].reshape(len(written), count).any(axis=0)
    picks = np.full((has_texts.sum(), len(texts)), len(pool) - 1)
    picks[:, written] = np.flatnonzero(has_texts)[:, None] + np.arange(len(written)) * count
    offsets = np.r_[0, np.cumsum(has_texts)] * len(texts)
    return pa.LargeListArray.from_arrays(offsets, pool.take(picks.ravel()), mask=pa.array(~has_texts))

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
from knndb.prediction.voting import Outcome
from knndb.storage import formats
from knndb.storage.datasets import Dataset
from knndb.storage.measures import Tables
from knndb.storage.tables import votes


@dataclass(frozen=True)
class Origin:
    """Where a run's answers came from, beside its settings."""

    model: str | None = None
    calibration: Calibration | None = None
    held_out: str | None = None  # how, if the queries are examples


class RunRecords:
    """Takes a run's answers in order, a batch of queries at a time. `run` is a key."""

    def __init__(self, dataset: Dataset, name: str, run: int) -> None:
        self._dataset, self._name, self._run = dataset, name, run
        self.queries, self._fold, self._measure = 0, -1, -1
        self._recorded_numbers: dict[int, Floats] | None = None

    def heading(self, answer: Answer, origin: Origin) -> Tables:
        """The run's own row, as if this were its only answer."""
        row = {
            "run": self._run,
            "name": self._name,
            "dataset": self._dataset.key,
            "version": self._dataset.version,
            "task": answer.task.name,
            "settings": _settings_json(answer.settings),
            "queries": len(answer.queries),
            "created_at": formats.now(),
            "model": origin.model,
            "knndb_version": VERSION,
            "calibration": _calibration_json(origin.calibration),
            "held_out": origin.held_out,
        }
        return {"runs": pa.Table.from_pylist([row])}

    def start_fold(self, measure: int) -> None:
        """The answers from here on share one measure, which gets this key. Most runs have one fold."""
        self._fold, self._measure, self._recorded_numbers = self._fold + 1, measure, None

    def of_search(self, answer: Answer) -> Tables:
        """All but the votes and predictions."""
        numbers = _with_unseen_marked(self._dataset.schema, answer.queries.cells)
        found = _search_tables(answer, numbers, self._fold)
        tables = {name: self._as_part_of_run(rows, self.queries) for name, rows in found.items()}
        is_first = self._recorded_numbers is None
        measures = self._measure_tables(answer, numbers)
        tables.update(measures if is_first else {"measure_coordinates": measures["measure_coordinates"]})
        self.queries += len(answer.queries)
        return tables

    def of_votes(self, outcome: Outcome) -> Tables:
        """For the last queries that `of_search` was given."""
        if outcome.predictions is None:
            return {}
        tables = {"predictions": outcome.predictions}
        if outcome.scores is not None:
            tables["votes"] = outcome.scores.select([name for name in outcome.scores.column_names if name in votes.c])
        first = self.queries - len(outcome.predictions)
        return {name: self._as_part_of_run(rows, first) for name, rows in tables.items()}

    def _as_part_of_run(self, rows: pa.Table, first_query: int) -> pa.Table:
        numbered_on = pc.add(rows["query"], pa.scalar(first_query, pa.int32()))
        run = pa.array(np.full(len(rows), self._run, np.int32))
        return rows.drop_columns("query").append_column("query", numbered_on).append_column("run", run)

    def _measure_tables(self, answer: Answer, numbers: Floats) -> Tables:
        """Coordinates are kept for the numbers of the queries and their neighbours, each once."""
        by_slot = self._recorded_numbers = self._recorded_numbers or {}

        def new_numbers(local: LocalDistance) -> Floats:
            used = np.r_[numbers[:, local.slot], answer.examples.cells[:, local.slot]]
            recorded = by_slot.get(local.slot, np.empty(0))
            new = np.setdiff1d(used[~np.isnan(used)], recorded)
            by_slot[local.slot] = np.r_[recorded, new]
            return new

        dataset = self._dataset
        owner = {"dataset": dataset.key, "run": self._run, "fold": self._fold}
        return measure_tables(answer.measure, answer.adjustment, dataset.schema, new_numbers, self._measure, **owner)


def _search_tables(answer: Answer, numbers: Floats, fold: int) -> Tables:
    queries, outcome = answer.queries, answer.outcome
    asked = {
        "query": np.arange(len(queries), dtype=np.int32),
        "name": queries.names(),
        "actual": queries.labels,
        "target": nullable(queries.targets),
        "texts": _text_lists(queries.texts, len(queries)),
        "numbers": as_lists(numbers),
        "fold": np.full(len(queries), fold, np.int32),
    }
    return {"queries": pa.table(asked), "neighbours": outcome.neighbours.drop_columns(["place", "label", "target"])}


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

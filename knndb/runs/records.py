"""Turns an answer into the rows that the database keeps of a run."""

import dataclasses
import json

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, as_lists, mask, nullable
from knndb.distances.measure import Local
from knndb.distances.records import UNSEEN, Tables, measure_tables
from knndb.options.settings import Settings
from knndb.prediction.answer import Answer
from knndb.storage import formats
from knndb.storage.datasets import Dataset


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
    measures = measure_tables(answer.measure, dataset.schema, measure, dataset.key, run, numbers_used)
    return {"runs": pa.Table.from_pylist([described])} | tables | measures


def settings_json(settings: Settings) -> str:
    """Where a cluster was, and where its files were staged, may hold credentials and changes no result."""
    recorded = dataclasses.asdict(settings)
    return json.dumps({option: value for option, value in recorded.items() if option not in ("master", "staging")})


def _with_unseen_marked(schema: Schema, cells: Floats) -> Floats:
    """Codes past the dataset's own would come to mean the words of a later append."""
    known = np.array([len(each.words) if each.has_words else np.inf for each in schema.attributes])
    return np.where(cells >= known, UNSEEN, cells) if np.isfinite(known).any() else cells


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

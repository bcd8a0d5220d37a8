"""Reads a stored run back as the search that made it."""

import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import floats, whole
from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.decisions import calibration
from knndb.decisions.policy import policy_for
from knndb.distances import learned
from knndb.distances.records import UNSEEN
from knndb.examples.stored import StoredTraining
from knndb.options.settings import Settings
from knndb.plain_sql.select import check_query_count, written
from knndb.prediction.model import fit
from knndb.prediction.tasks import IMPUTE, TASKS
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage import datasets
from knndb.storage.runs import StoredRun
from knndb.storage.weights import WeightSet


def for_run(training: StoredTraining, run: StoredRun) -> str:
    """One SELECT that gives a run's own result. `training` is its dataset, at the version that it searched."""
    store, schema = training.store, training.schema
    check_query_count(run.queries)
    settings = Settings(**run.settings).but(engine="duckdb")
    task = TASKS[run.task]
    if task is IMPUTE:
        raise KnnError(f"Run {run.name!r} is an imputation, with a search for each attribute, so it is no one SELECT.")
    is_outdated = datasets.token_of(store, run.dataset) != training.token
    if is_outdated and task.has_classes and settings.memberships == "keller" and settings.prototypes is None:
        raise KnnError(
            f"Run {run.name!r} took Keller's memberships from examples that the views no longer show, because "
            f"{training.dataset.name!r} has changed since. `classify --show-sql` gives the SELECT for it as it is now."
        )

    recorded = {row.pop("position"): row for row in store.fetch("plain/read/run_measure", run=run.key).to_pylist()}
    weights = {fold(schema.attributes[slot].weighed_as): row["weight"] for slot, row in recorded.items()}
    queries = _queries(schema, store.fetch("plain/read/run_queries", run=run.key))
    kept = learned.read(store, run.dataset_key, schema, run=run.key)
    search = fit(task, training, settings, WeightSet(learned=weights), kept).empty_answer(Engine(store), queries)
    if kept.measure is None:
        as_recorded = tuple(dataclasses.replace(local, **recorded[local.slot]) for local in search.measure.locals)
        search = dataclasses.replace(search, measure=dataclasses.replace(search.measure, locals=as_recorded))
    policy = None if run.calibration is None else policy_for(settings, calibration.from_json(run.calibration), training)
    return written(training, search, queries, policy, run.name if is_outdated else None)


def _queries(schema: Schema, stored: pa.Table) -> Queries:
    """A word that the dataset lacked gets a code past the dataset's own again, as it had in the search."""
    keep_case = schema.conventions.keep_case
    cells = np.empty((len(stored), len(schema.attributes)))
    attributes, texts = list(schema.attributes), []
    for slot, attribute in enumerate(schema.attributes):
        cells[:, slot] = floats(pc.list_element(stored["numbers"], slot))
        texts.append(whole(pc.list_element(stored["texts"], slot)).cast(pa.large_string()))
        is_unseen = cells[:, slot] == UNSEEN
        if attribute.has_words and is_unseen.any():
            unseen = texts[slot].filter(is_unseen)
            counted = pc.value_counts(unseen)
            words = attribute.words.including(counted.field("values"), counted.field("counts").to_numpy(), keep_case)
            attributes[slot] = dataclasses.replace(attribute, words=words)
            cells[is_unseen, slot] = words.codes(unseen, keep_case)
    with_unseen = Schema(tuple(attributes), schema.conventions)
    labels, names = (whole(stored[column]).cast(pa.large_string()) for column in ("actual", "name"))
    return Queries(with_unseen, cells, labels, floats(stored["target"]), lambda: names, texts=texts)

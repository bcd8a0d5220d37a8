"""Reads a stored run back as the search that made it."""

import dataclasses

from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.decisions import calibration
from knndb.decisions.policy import policy_for
from knndb.distances import learned
from knndb.examples.stored import StoredTraining
from knndb.options.settings import Settings
from knndb.plain_sql.select import check_query_count, written
from knndb.prediction.model import fit
from knndb.prediction.tasks import IMPUTE, TASKS
from knndb.runs import stored_queries
from knndb.search.engine import Engine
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
    if run.held_out is not None:
        raise KnnError(f"Run {run.name!r} was scored on {run.held_out}, so it is no one search of the dataset.")
    is_outdated = datasets.token_of(store, run.dataset) != training.token or training.dataset.cluster is not None
    if is_outdated and task.has_classes and settings.memberships == "keller" and settings.prototypes is None:
        training.check_in_file("A SELECT with Keller's memberships")
        raise KnnError(
            f"Run {run.name!r} took Keller's memberships from examples that the views no longer show, because "
            f"{training.dataset.name!r} has changed since. `classify --show-sql` gives the SELECT for it as it is now."
        )

    recorded = {row.pop("position"): row for row in store.fetch("plain/read/run_measure", run=run.key).to_pylist()}
    weights = {fold(schema.attributes[slot].weighed_as): row["weight"] for slot, row in recorded.items()}
    queries = stored_queries.read(store, run, schema)
    kept = learned.read(store, run.dataset_key, schema, run=run.key)
    search = fit(task, training, settings, WeightSet(learned=weights), kept).empty_answer(Engine(store), queries)
    if kept.measure is None:
        as_recorded = tuple(dataclasses.replace(local, **recorded[local.slot]) for local in search.measure.locals)
        search = dataclasses.replace(search, measure=dataclasses.replace(search.measure, locals=as_recorded))
    policy = None if run.calibration is None else policy_for(settings, calibration.from_json(run.calibration), training)
    return written(training, search, queries, policy, run.name if is_outdated else None)

"""Carries held-out distances over to the model that is fitted to all the examples.

Where the labels say little, one fit of the learned distance may come out at several times the scale of another.
"""

import dataclasses

import numpy as np

from knndb.common.arrays import floats, nullable
from knndb.distances.measure import Measure
from knndb.examples.training import Training
from knndb.prediction.model import Model
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request
from knndb.validation.held_out import HeldOut

_EXAMPLES = 300


def in_units_of(engine: Engine, model: Model, held: HeldOut) -> HeldOut:
    """With each `nearest` as that model would measure it, near enough."""
    if not model.settings.learns_distance:
        return held
    few = model.training.with_examples(model.training.first_drawn(_EXAMPLES))
    on_duckdb = Engine(engine.store, threads=1)
    own, *of_folds = (_spacing(on_duckdb, few, measure) for measure in (model.measure, *held.measures))
    factors = np.array([own / each if own and each else 1.0 for each in of_folds])
    predictions = held.outcome.predictions
    nearest = nullable(floats(predictions["nearest"]) * factors[held.folds])
    predictions = predictions.set_column(predictions.column_names.index("nearest"), "nearest", nearest)
    return dataclasses.replace(held, outcome=dataclasses.replace(held.outcome, predictions=predictions))


def _spacing(engine: Engine, few: Training, measure: Measure) -> float:
    """The mean distance from one of these examples to the nearest other."""
    queries = Queries.of(few, few.examples, leave_out=True)
    distances = floats(finder.find(engine, few, measure, queries, Request(1, 1))["distance"])
    return float(np.sort(distances).mean()) if len(distances) else 0.0

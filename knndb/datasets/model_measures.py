"""Keeps each saved model's measure in step with its dataset, for the macro `nearest`."""

import contextlib

from knndb.common.errors import KnnError
from knndb.distances import learned, records
from knndb.distances.learned import Adjustment
from knndb.distances.measure import Measure, fit
from knndb.examples.stored import StoredTraining
from knndb.options.settings import Settings
from knndb.storage import measures, models, weights


def write(training: StoredTraining, model: str, measure: Measure, adjustment: Adjustment | None) -> None:
    store, dataset, schema = training.store, training.dataset.key, training.schema
    measures.drop(store, dataset, model=model)
    key, every_word = measures.new_key(store), records.every_word_of(schema)
    tables = records.measure_tables(measure, adjustment, schema, every_word, key, dataset=dataset, model=model)
    measures.write(store, tables)


def refresh(training: StoredTraining) -> None:
    """What was learned stays as it is. The scales of any other metric follow the examples."""
    store, dataset = training.store, training.dataset
    for model in models.read_all(store, dataset):
        settings = Settings(**model.settings)
        if settings.learns_distance or model.misfit(dataset):
            continue
        adjustment = learned.read(store, dataset.key, dataset.schema, model=model.name).adjustment
        measures.drop(store, dataset.key, model=model.name)
        with contextlib.suppress(KnnError):  # a search with the model will say what no longer suits it
            values = weights.read(store, dataset, settings.weights).values
            write(training, model.name, fit(training, settings, values), adjustment)

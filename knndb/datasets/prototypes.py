"""Stores prototypes as a dataset that measures distance exactly as its parent does."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.columns.spelling import texts_to_store
from knndb.common.errors import KnnError
from knndb.datasets import reduction, versions
from knndb.examples import reading, writing
from knndb.examples.batch import Examples
from knndb.examples.stored import StoredTraining
from knndb.examples.training import ValueCounts
from knndb.options.settings import Settings
from knndb.prediction import centres
from knndb.prediction.model import fit
from knndb.prediction.tasks import CLASSIFY
from knndb.search.engine import Engine
from knndb.storage import weights as stored_weights
from knndb.storage.datasets import Dataset


@dataclass(frozen=True)
class Prototypes:
    examples: Examples
    ids: pa.Array
    texts: list[pa.Array | None]


def choose(
    engine: Engine, parent: StoredTraining, method: str, settings: Settings, weights: stored_weights.WeightSet
) -> Prototypes:
    CLASSIFY.check(parent, settings)
    if method in ("cnn", "enn"):
        reduce = reduction.condense if method == "cnn" else reduction.edit
        chosen = parent.examples.take(reduce(engine, parent, settings, weights))
    else:
        chosen = centres.find(engine, parent, fit(CLASSIFY, parent, settings, weights).measure, method)
    if not len(chosen):
        raise KnnError("Every example's neighbours disagree with its label, so editing would keep none.")
    if method == "centroid":
        return Prototypes(chosen, chosen.labels, texts_to_store(parent.schema, chosen.cells))
    texts = reading.texts(parent.store, parent.schema.attributes, chosen.keys)
    return Prototypes(chosen, parent.names(chosen.keys), list(texts))


def store_as(parent: StoredTraining, name: str, chosen: Prototypes, replaced: Dataset | None) -> StoredTraining:
    store, old = parent.store, parent.schema
    unkeyed = Schema(tuple(dataclasses.replace(each, key=-1) for each in old.attributes), old.conventions)
    dataset = versions.start(store, name, unkeyed, replaced, parent=parent.dataset.name)
    examples = writing.add_with_values(store, dataset, chosen.examples, chosen.ids, chosen.texts)
    for slot in old.compared_with_parts:
        key = dataset.schema.attributes[slot].key
        store.append(
            "inherited_counts", _counted(parent.value_counts(slot), old.attributes[slot].has_words), attribute=key
        )
        store.append("word_distances", parent.word_distances(slot).drop_columns("attribute"), attribute=key)
    for set_name, weights in stored_weights.read_all(store, parent.dataset).items():
        stored_weights.write(store, dataset, set_name, stored_weights.WeightSet({**weights.learned, **weights.given}))
    dataset = dataclasses.replace(dataset, size=len(examples), rows_loaded=parent.dataset.rows_loaded)
    return versions.finish(store, dataset, examples=examples)


def _counted(counted: ValueCounts, by_class: bool) -> pa.Table:
    numbers, positions = np.unique(counted.numbers, return_inverse=True)
    width = len(counted.classes) + 1
    pairs, inverse = np.unique(positions * width + (counted.class_codes + 1) * by_class, return_inverse=True)
    codes = pairs % width - 1
    labels = counted.classes.take(pa.array(codes, mask=codes < 0))
    return pa.table(
        {"number": numbers[pairs // width], "label": labels, "examples": np.bincount(inverse, counted.counts)}
    )

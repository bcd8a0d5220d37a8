"""Reads a run's queries back."""

import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import Ints, floats, whole
from knndb.distances.records import UNSEEN
from knndb.search.queries import Queries
from knndb.storage.runs import StoredRun
from knndb.storage.store import Store


def read(store: Store, run: StoredRun, schema: Schema, numbers: Ints | None = None) -> Queries:
    """All in their order, or those with these numbers from 0.

    A word that the dataset lacked gets its code in `schema`, or else one past those.
    """
    stored = store.fetch("report/run_queries", run=run.key)
    stored = stored if numbers is None else stored.take(numbers)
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

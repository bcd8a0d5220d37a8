"""Starts and finishes a new version of a dataset: its statistics, its catalogue rows, its index and its measures."""

import dataclasses

from knndb.columns.schema import Schema
from knndb.common import limits
from knndb.datasets import model_measures
from knndb.distances import records
from knndb.examples import classes, counting, reading, statistics, writing
from knndb.examples.batch import Examples
from knndb.examples.reading import Selection
from knndb.examples.stored import StoredTraining
from knndb.examples.training import summarised
from knndb.index import stored
from knndb.storage import datasets, folders, measures, models, sources
from knndb.storage.datasets import Dataset
from knndb.storage.store import Store

# A dataset of up to this many values is read whole at each change: that is as quick as patching its statistics.
SMALL = 300_000
# Up to this many examples are quick to count when the dataset first changes, which most never do.
_COUNTED_AT_FIRST_CHANGE = 200_000


def start(store: Store, name: str, schema: Schema, replaced: Dataset | None, parent: str | None = None) -> Dataset:
    """A version with no examples yet, of a new dataset or in place of all that one holds."""
    dataset = planned(store, name, schema, replaced, parent)
    if replaced is not None:
        empty(store, dataset)
    return dataset


def planned(store: Store, name: str, schema: Schema, replaced: Dataset | None, parent: str | None = None) -> Dataset:
    """The same, with nothing changed yet."""
    blank = replaced or Dataset(datasets.new_key(store), name, 0, schema)
    keyed = datasets.with_attribute_keys(store, schema)
    return blank.next_version(schema=keyed, parent=parent, size=0, rows_loaded=0, cluster=None)


def empty(store: Store, dataset: Dataset) -> None:
    """Leave out of this version all that the earlier ones held."""
    writing.end_all(store, dataset)
    folders.release(store, held_by=dataset.key)
    sources.forget_rows(store, dataset)
    models.drop_fitted_parts(store, dataset)


def finish(
    store: Store, dataset: Dataset, before: Dataset | None = None, examples: Examples | None = None
) -> StoredTraining:
    """Work everything out from all the examples. `examples` are all of them, if they are in memory anyway."""
    examples = examples or _if_small(store, dataset)
    if examples is None:
        schema = statistics.of_all(store, dataset)
    else:
        schema = summarised(dataset.schema, examples.cells, keep_scales=dataset.parent is not None)
    training = _recorded(store, dataclasses.replace(dataset, schema=schema), before, examples)
    _keep_classes(training)
    if training.size > _COUNTED_AT_FIRST_CHANGE:
        counting.cache(store, training.dataset, _worth_counting(training), before=None)
    stored.build_index(training)
    _replace_measures(training)
    return training


def finish_change(dataset: Dataset, before: StoredTraining, keeps_values: bool = False) -> StoredTraining:
    """Patch what the last version had, for the examples that this one adds, removes or relabels."""
    store = before.store
    examples = _if_small(store, dataset)
    if keeps_values:
        schema = dataset.schema
    elif examples is None:
        schema = statistics.after_change(store, dataset)
    else:
        schema = summarised(dataset.schema, examples.cells, keep_scales=dataset.parent is not None)
    classes_before = classes.cached(store, before.dataset)
    counts_before = counting.cached(store, before.dataset)
    training = _recorded(store, dataclasses.replace(dataset, schema=schema), before.dataset, examples)
    if len(classes_before):
        training.classes = classes.patched(store, training.dataset, classes_before)
    _keep_classes(training)
    counting.cache(store, training.dataset, _worth_counting(training), counts_before)
    stored.update_index(training, before)
    _replace_measures(training)
    return training


def _is_small(dataset: Dataset) -> bool:
    return dataset.size * len(dataset.schema.attributes) <= SMALL


def _if_small(store: Store, dataset: Dataset) -> Examples | None:
    return reading.read(store, dataset.schema.attributes, Selection.of(dataset)) if _is_small(dataset) else None


def _recorded(store: Store, dataset: Dataset, before: Dataset | None, examples: Examples | None) -> StoredTraining:
    datasets.write(store, dataset, before)
    training = StoredTraining(store, dataset)
    if examples is not None:
        training.examples = examples
    return training


def _keep_classes(training: StoredTraining) -> None:
    if not _is_small(training.dataset):
        classes.cache(training.store, training.dataset, training.classes)


def _worth_counting(training: StoredTraining) -> list[int]:
    """The keys of the attributes whose value differences each version works out, for the macro `nearest`."""
    compared = [training.schema.attributes[slot] for slot in training.schema.compared]
    nominal = [attribute for attribute in compared if attribute.type == "nominal" and attribute.missing < training.size]
    if _is_small(training.dataset) or training.keeps_parent_scales or not nominal:
        return []
    has_few_classes = 0 < len(nominal) * len(training.classes) <= limits.CLASS_SHARE_COLUMNS
    return [attribute.key for attribute in nominal] if has_few_classes else []


def _replace_measures(training: StoredTraining) -> None:
    store, key = training.store, training.dataset.key
    measures.drop(store, key, run=None, model=None)
    measures.write(store, records.dataset_measures(training, key, measures.new_key(store)))
    model_measures.refresh(training)

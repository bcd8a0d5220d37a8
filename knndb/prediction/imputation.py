"""Fills one attribute's gaps by the vote of the nearest examples that have a value for it."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled
from knndb.common.arrays import Floats, floats, whole
from knndb.distances.measure import usual_kind
from knndb.prediction import voting
from knndb.prediction.model import Answer, Model
from knndb.prediction.tasks import IMPUTE
from knndb.prediction.voting import Outcome, Poll
from knndb.search.engine import Engine
from knndb.search.queries import Queries
from knndb.storage.session import Session


class Filled(NamedTuple):
    numbers: Floats  # NaN for a query without neighbours
    answer: Answer  # to be stored, with each query named for its gap


def fill(engine: Engine, model: Model, queries: Queries, slot: int) -> Filled:
    """The queries all lack the attribute in `slot`. The model is for listing neighbours."""
    attribute = model.training.schema.attributes[slot]
    found = model.search(engine, queries, with_value=slot)
    poll = model.poll(engine, found)
    lent = found.examples.cells[found.examples.rows_of(poll.neighbours["example"].to_numpy()), slot]
    values = spelled(attribute, lent).cast(pa.string())
    neighbours = poll.neighbours.drop_columns(["label", "target"]).append_column("label", values)
    neighbours = neighbours.append_column("target", [lent])
    poll = dataclasses.replace(poll, neighbours=neighbours)
    with engine.store.session() as session:
        numbers, outcome = (_averaged if _has_means(attribute) else _elected)(session, poll, attribute)
    answer = dataclasses.replace(found, task=IMPUTE, queries=_as_gaps(queries, attribute), outcome=outcome)
    return Filled(numbers, answer)


def _has_means(attribute: Attribute) -> bool:
    """Halfway between two codes, or between 23 and 1 on a clock, is no sensible value."""
    return not attribute.has_words and usual_kind(attribute) == "difference"


def _averaged(session: Session, poll: Poll, attribute: Attribute) -> tuple[Floats, Outcome]:
    outcome = voting.estimate(session, poll)
    numbers = floats(outcome.predictions["estimate"])
    if attribute.type != "numeric":  # whole days, or whole seconds
        numbers = numbers.round()
        predictions = outcome.predictions.append_column("label", spelled(attribute, numbers))
        outcome = dataclasses.replace(outcome, predictions=predictions)
    return numbers, _with_lent_values(outcome, attribute)


def _elected(session: Session, poll: Poll, attribute: Attribute) -> tuple[Floats, Outcome]:
    """No value counts as a larger class, and a query without neighbours gets none."""
    lent = whole(poll.neighbours["label"])
    values = pc.unique(pa.concat_arrays([lent, pa.array([""])]))  # never no class at all
    classes = pa.table({"label": values, "size": np.ones(len(values), int)})
    outcome = voting.elect(session, dataclasses.replace(poll, classes=classes, is_blank=np.ones_like(poll.is_blank)))
    lenders = pc.index_in(outcome.predictions["label"], lent)
    return floats(poll.neighbours["target"].take(lenders)), _with_lent_values(outcome, attribute)


def _with_lent_values(outcome: Outcome, attribute: Attribute) -> Outcome:
    """A stored neighbour shows the value that it voted with in place of its label. A word's code is not shown."""
    neighbours = outcome.neighbours.append_column("lent", outcome.neighbours["label"])
    if not attribute.has_codes:
        neighbours = neighbours.append_column("lent_number", neighbours["target"])
    return dataclasses.replace(outcome, neighbours=neighbours)


def _as_gaps(queries: Queries, attribute: Attribute) -> Queries:
    """A row's own label is no right answer for its gap."""
    suffix, nothing = pa.scalar(f":{attribute.name}", pa.large_string()), pa.scalar("", pa.large_string())
    names = pc.binary_join_element_wise(queries.names(), suffix, nothing)
    no_labels, no_targets = pa.nulls(len(queries), pa.large_string()), np.full(len(queries), np.nan)
    return dataclasses.replace(queries, names=lambda: names, labels=no_labels, targets=no_targets)

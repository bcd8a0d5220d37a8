"""Decides about held-out examples, each by a calibration that it had no part in."""

import dataclasses

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, Mask
from knndb.decisions.calibration import Calibration
from knndb.decisions.policy import TooFewError, policy_for
from knndb.examples.training import Training
from knndb.prediction.tasks import Prediction
from knndb.prediction.voting import Outcome, in_order
from knndb.search.engine import Engine
from knndb.validation.calibrating import MOST_HELD_OUT, Record, check_possible
from knndb.validation.held_out import HeldOut

_PARTS = 5
_IN_PARTS = "Each part of the examples is calibrated on the others only."
_IN_TIME = "With --time, the first fold is calibrated on the earliest examples only; fewer --folds give it more."


def decided(
    engine: Engine, task: Prediction, training: Training, held: HeldOut, before_all: Calibration | None, by_fold: bool
) -> tuple[Outcome, list[str]]:
    """The outcome with its decisions, and notes on them.

    Folds in time are calibrated on the earlier ones, and the first by `before_all`, which only they are given.
    `by_fold` keeps the examples of a fold together, as those of a group or of one time must be.
    """
    check_possible(task, training)
    record, by_draw = Record(engine, task, training, held), np.argsort(training.examples.draws[held.rows])
    parts = held.folds if by_fold else _dealt_out(by_draw, task.labels_of(training.examples)[held.rows])
    outcomes: list[Outcome] = []
    notes: list[str] = []
    for part in np.unique(parts):
        teachers = by_draw[(parts < part if before_all is not None else parts != part)[by_draw]][:MOST_HELD_OUT]
        calibration = before_all if before_all is not None and part == 0 else record.calibration(teachers)
        try:
            policy = policy_for(held.settings, calibration, training)
            notes = notes or policy.notes()
        except TooFewError as error:
            raise TooFewError(f"{error} {_IN_PARTS if before_all is None else _IN_TIME}") from error
        with engine.store.session() as session:
            outcomes.append(policy.decide(session, _of_queries(held.outcome, parts == part)))
    scores = pa.concat_tables([each.scores for each in outcomes]) if task.has_classes else None
    predictions = in_order(pa.concat_tables([each.predictions for each in outcomes]))
    return dataclasses.replace(held.outcome, scores=scores, predictions=predictions), notes


def _dealt_out(by_draw: Ints, labels: Ints | Floats) -> Ints:
    """Each part gets its share of every class, or the others would be calibrated against it."""
    parts = np.empty(len(labels), np.int64)
    parts[by_draw[np.argsort(labels[by_draw], kind="stable")]] = np.arange(len(labels)) % _PARTS
    return parts


def _of_queries(outcome: Outcome, is_chosen: Mask) -> Outcome:
    def rows_of(table: pa.Table | None) -> pa.Table | None:
        return None if table is None else table.filter(is_chosen[table["query"].to_numpy()])

    return Outcome(rows_of(outcome.neighbours), rows_of(outcome.scores), rows_of(outcome.predictions))

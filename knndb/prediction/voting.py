"""From neighbours to predictions. The steps are in sql/vote, and the vote rules in its rules.sql."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Ints, Mask
from knndb.distances.learned import Adjustment
from knndb.examples.batch import Examples
from knndb.examples.cases import Cases
from knndb.options.settings import Settings
from knndb.storage.session import Session


@dataclass(frozen=True)
class Poll:
    """All that a vote is taken from."""

    settings: Settings
    neighbours: pa.Table
    classes: pa.Table
    is_blank: Mask  # for each query: it has no known value to compare
    own_labels: pa.Array | None = None  # of queries that are examples left out, which must not count as training
    memberships: pa.Table | None = None
    example_weights: pa.Table | None = None  # example and weight, for each neighbour at least

    @property
    def some_lack_neighbours(self) -> bool:
        """Whether some query has no neighbour."""
        neighbours_each = np.bincount(self.neighbours["query"].to_numpy(), minlength=len(self.is_blank))
        return not neighbours_each.all()


@dataclass(frozen=True)
class Outcome:
    """A search that takes no vote has only the neighbours."""

    neighbours: pa.Table  # with their votes, if one was taken
    scores: pa.Table = None  # each class's score and share; regression has none
    predictions: pa.Table = None  # a row for each query, in order


def elect(session: Session, poll: Poll) -> Outcome:
    """A class for each query."""
    leaves_out, some_lack_neighbours = poll.own_labels is not None, poll.some_lack_neighbours
    if leaves_out or some_lack_neighbours:
        session.put("asked", _asked(poll))
    ballots = _ballots(session, poll)
    if poll.memberships is not None:
        session.put("memberships", poll.memberships)
    scores = session.fetch("vote/scores", settings=poll.settings)
    session.put("scores", scores)
    predictions = session.fetch("vote/classify", leaves_out=leaves_out, some_lack_neighbours=some_lack_neighbours)
    return Outcome(ballots, scores, in_order(predictions))


def estimate(session: Session, poll: Poll) -> Outcome:
    """A number for each query."""
    session.put("asked", _asked(poll))
    ballots = _ballots(session, poll)
    predictions = session.fetch("vote/regress", settings=poll.settings)
    return Outcome(ballots, predictions=in_order(predictions))


def adjusted(
    session: Session, neighbours: pa.Table, adjustment: Adjustment, queries: Cases, examples: Examples
) -> pa.Table:
    """The neighbours, with each one's label as `adjusted` to its query. They are among the `examples`."""
    of_queries = adjustment.effects(queries)[:, 0]
    of_examples = adjustment.effects(Cases(queries.schema, examples.cells))[:, 0]
    session.put("neighbours", neighbours)
    session.put("query_effects", pa.table({"query": np.arange(len(of_queries)), "effect": of_queries}))
    session.put("example_effects", pa.table({"example": examples.keys, "effect": of_examples}))
    return session.fetch("vote/adjusted", adjustment=adjustment)


def for_every_k(session: Session, poll: Poll, ks: list[int], ties: int) -> Poll:
    """Each query is repeated for each k, with the neighbours that it has at that k."""
    session.put("found", poll.neighbours)
    neighbours = session.fetch("vote/every_k", ks=ks, extra=ties)
    return dataclasses.replace(poll, neighbours=neighbours, is_blank=np.repeat(poll.is_blank, len(ks)))


def memberships(session: Session, keys: Ints, labels: pa.Array, neighbours: pa.Table) -> pa.Table:
    """Keller's, for the examples with these keys and labels, from their own neighbours."""
    session.put("members", pa.table({"query": np.arange(len(keys)), "example": keys, "label": labels}))
    session.put("neighbours", neighbours)
    return session.fetch("vote/memberships")


def _ballots(session: Session, poll: Poll) -> pa.Table:
    session.put("neighbours", poll.neighbours)
    session.put("classes", poll.classes)
    ballots = session.fetch("vote/ballots", settings=poll.settings)
    if poll.example_weights is not None:
        session.put("unweighted_ballots", ballots)
        session.put("example_weights", poll.example_weights)
        ballots = session.fetch("vote/weighted")
    session.put("ballots", ballots)
    return ballots


def _asked(poll: Poll) -> pa.Table:
    asked = pa.table({"query": np.arange(len(poll.is_blank), dtype=np.int32), "is_blank": poll.is_blank})
    return asked if poll.own_labels is None else asked.append_column("own_label", poll.own_labels)


def in_order(predictions: pa.Table) -> pa.Table:
    return predictions.take(np.argsort(predictions["query"].to_numpy()))

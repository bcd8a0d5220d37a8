"""A fitted model: all that a prediction needs."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Ints, nullable
from knndb.common.errors import KnnError
from knndb.distances import measure as measures
from knndb.distances.learned import Adjustment, Learned
from knndb.distances.measure import Measure
from knndb.examples.batch import Examples
from knndb.examples.training import Training
from knndb.options.settings import DEFAULT_K, EXTRA_TIES, Settings
from knndb.prediction import voting
from knndb.prediction.tasks import CLASSIFY, Prediction, Task
from knndb.prediction.voting import Outcome, Poll
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request
from knndb.storage.weights import WeightSet


@dataclass(frozen=True)
class Answer:
    task: Task
    settings: Settings  # with k settled
    searched: Training  # the examples, or their prototypes
    measure: Measure
    queries: Queries
    outcome: Outcome
    adjustment: Adjustment | None = None

    @functools.cached_property
    def examples(self) -> Examples:
        """Those that are somebody's neighbour."""
        return self.searched.take(self.neighbour_keys)

    @property
    def neighbour_keys(self) -> Ints:
        return np.unique(self.outcome.neighbours["example"].to_numpy())


@dataclass(frozen=True)
class Model:
    task: Task
    training: Training
    settings: Settings
    weights: WeightSet
    measure: Measure
    adjustment: Adjustment | None

    @property
    def parts_that_saw_labels(self) -> list[str]:
        """These would give an example's own label away, if it were predicted from all the others."""
        saw_labels = {
            "the learned distance": self.settings.learns_distance,
            "value differences": self.settings.uses_class_shares
            and any(each.sees_labels for each in self.measure.active),
            "adjustments": self.adjustment is not None,
            "learned weights": self.weights.recipe is not None,
            "memberships": self.settings.memberships == "keller",
            "prototypes": self.settings.prototypes is not None,
            "class sizes": self.settings.balance,
        }
        return [part for part, saw in saw_labels.items() if saw]

    def searched(self, engine: Engine) -> Training:
        """The examples, or their prototypes."""
        if self.settings.prototypes is None:
            return self.training
        from knndb.prediction import centres

        return self.training.with_examples(centres.find(engine, self.training, self.measure, self.settings.prototypes))

    def settled(self, searched: Training, queries: Queries) -> Settings:
        """The settings with k filled in, and checked against the examples that there are."""
        settings = self.settings
        available = searched.labelled if self.task.predicts else searched.size
        if queries.own is not None:
            available -= 1
        if available < (settings.k or 1):
            what = "prototypes" if settings.prototypes else "examples to search"
            raise KnnError(f"k is {settings.k or 1}, but there are only {available} {what}. Lower -k.")
        if settings.k is None and settings.radius is None:
            return settings.but(k=1 if settings.prototypes else min(DEFAULT_K, available))
        return settings

    def empty_answer(self, engine: Engine, queries: Queries) -> Answer:
        """The answer to none of the queries. It has the checks, k and prototypes of the answer to them all."""
        return self.search(engine, queries.take(np.arange(0)))

    def search(
        self, engine: Engine, queries: Queries, but_class: str | None = None, with_value: int | None = None
    ) -> Answer:
        """Find the neighbours, with no vote yet. `Request` says which examples the last two arguments leave."""
        searched = self.searched(engine)
        settings = self.settled(searched, queries)
        request = dataclasses.replace(request_for(settings, self.task), but_class=but_class, with_value=with_value)
        neighbours = finder.find(engine, searched, self.measure, queries, request)
        return Answer(self.task, settings, searched, self.measure, queries, Outcome(neighbours), self.adjustment)

    def poll(self, engine: Engine, found: Answer) -> Poll:
        """All that the vote on these neighbours is taken from."""
        queries = found.queries
        neighbours = found.outcome.neighbours if self.adjustment is None else _adjusted(engine, found, self.adjustment)
        return Poll(
            settings=found.settings,
            neighbours=neighbours,
            classes=self.training.classes,
            is_blank=finder.blank(queries, self.measure),
            own_labels=None if queries.own is None else queries.labels,
            memberships=_keller_memberships(engine, found) if self.settings.memberships == "keller" else None,
            example_weights=_example_weights(found),
        )

    def predict(self, engine: Engine, queries: Queries) -> Answer:
        found = self.search(engine, queries)
        if not isinstance(self.task, Prediction):
            return found
        poll = self.poll(engine, found)
        with engine.store.session() as session:
            return dataclasses.replace(found, outcome=self.task.vote(session, poll))


def fit(
    task: Task,
    training: Training,
    settings: Settings,
    weights: WeightSet,
    kept: Learned | None = None,
    group: int | None = None,
) -> Model:
    """`kept` is what was learned before, for a saved model or a run. Whatever else is needed is learned now.

    Examples that share a value in the slot `group` are taken for one case, which new cases will not be part of.
    """
    task.check(training, settings)
    kept = kept or Learned()
    measure, adjustment = kept.measure, kept.adjustment
    if measure is None:
        measure = measures.fit(training, settings, weights.values)
    lacks_distance = settings.learns_distance and kept.measure is None
    if lacks_distance or (settings.adjust and adjustment is None):
        from knndb import learning  # most commands need not wait for this import

        lesson = learning.Lesson(tuple(measure.own_slots), task.has_numbers_in(training), settings.adjust, group)
        if lacks_distance:
            lesson = dataclasses.replace(lesson, start=measure, set_weights=frozenset(weights.values))
        teacher = training.learned_from
        # What is remembered is a cached call, so that other threads need not wait for the training while it learns.
        learned = teacher.remember(
            lesson, lambda: functools.cache(functools.partial(learning.learn, teacher, lesson))
        )()
        measure, adjustment = learned.measure or measure, learned.adjustment
    return Model(task, training, settings, weights, measure, adjustment if settings.adjust else None)


def request_for(settings: Settings, task: Task) -> Request:
    ties = EXTRA_TIES if settings.ties == "all" else 0
    most = None if settings.k is None else settings.k + ties
    return Request(settings.k, most, settings.radius, task.predicts, settings.where, scan=settings.search == "scan")


def members_request(settings: Settings) -> Request:
    """The search that gives examples their Keller memberships."""
    return request_for(settings.but(k=settings.k or DEFAULT_K, radius=None, where=None), CLASSIFY)


def _adjusted(engine: Engine, found: Answer, adjustment: Adjustment) -> pa.Table:
    with engine.store.session() as session:
        return voting.adjusted(session, found.outcome.neighbours, adjustment, found.queries.cases, found.examples)


def _example_weights(found: Answer) -> pa.Table | None:
    slot = found.searched.schema.example_weight_slot
    if slot is None:
        return None
    return pa.table({"example": found.examples.keys, "weight": nullable(found.examples.cells[:, slot])})


def _keller_memberships(engine: Engine, found: Answer) -> pa.Table:
    """For just the examples that are somebody's neighbour, from their own k neighbours."""
    members = Queries.of(found.searched, found.examples, leave_out=True)
    their_neighbours = finder.find(engine, found.searched, found.measure, members, members_request(found.settings))
    with engine.store.session() as session:
        return voting.memberships(session, found.examples.keys, members.labels, their_neighbours)

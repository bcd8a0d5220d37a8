"""A calibration with what the user wants decided by it. The steps are in sql/decide."""

import dataclasses
from dataclasses import dataclass

import pyarrow as pa

from knndb.common.errors import KnnError, listing
from knndb.decisions import evidence
from knndb.decisions.calibration import Calibration, OfClasses, OfNumbers, fewest_for
from knndb.decisions.costs import Costs
from knndb.decisions.evidence import Classes
from knndb.examples.training import Training
from knndb.options.settings import Settings
from knndb.prediction.voting import Outcome, in_order
from knndb.storage.session import Session


class TooFewError(KnnError):
    """The coverage needs more held-out examples."""


@dataclass(frozen=True, eq=False)
class ClassPolicy:
    settings: Settings
    calibration: OfClasses
    classes: Classes
    costs: Costs

    @property
    def terms(self) -> pa.Table:
        """A row for each class. One that has too few held-out examples is in every set."""
        labels, coverage = self.classes.labels.to_pylist(), self.settings.coverage
        columns = {
            "label": self.classes.labels,
            "prior": self.classes.priors,
            "factor": [self.calibration.factors.get(label, 1.0) for label in labels],
            "miss_cost": self.costs.of_missing,
        }
        if coverage is not None:
            columns["threshold"] = [self.calibration.threshold(label, coverage) or 0.0 for label in labels]
        return pa.table(columns)

    def notes(self) -> list[str]:
        """Raises if the coverage cannot be had at all."""
        coverage, labels = self.settings.coverage, self.classes.labels.to_pylist()
        if coverage is None:
            return []
        too_rare = [label for label in labels if self.calibration.threshold(label, coverage) is None]
        needs = f"--coverage {coverage:g} needs {fewest_for(coverage):,} held-out examples of a class"
        if too_rare == labels:
            raise TooFewError(f"{needs}, and no class has as many. Ask for less, or add examples.")
        notes = [f"{needs}. Every set holds those that have fewer: {listing(too_rare)}."] if too_rare else []
        if any("|" in label for label in labels):
            notes.append("Some labels have a |, which also parts those of a set. `votes.in_labels` tells them apart.")
        return notes

    def decide(self, session: Session, outcome: Outcome) -> Outcome:
        """The outcome with each class's probability and expected cost, and with all that follows from those."""
        session.put("predictions", outcome.predictions)
        session.put("scores", outcome.scores)
        session.put("class_terms", self.terms)
        if self.costs.listed:
            session.put("surcharges", self.costs.surcharges(self.classes))
        chances = session.fetch("decide/chances", policy=self)
        session.put("chances", chances)
        decisions = session.fetch("decide/classify", settings=self.settings)
        return dataclasses.replace(outcome, scores=chances, predictions=in_order(decisions))


@dataclass(frozen=True, eq=False)
class RangePolicy:
    calibration: OfNumbers
    reach: float

    @classmethod
    def of(cls, calibration: OfNumbers, coverage: float) -> "RangePolicy":
        reach = calibration.reach(coverage)
        if reach is None:
            raise TooFewError(
                f"--coverage {coverage:g} needs {fewest_for(coverage):,} held-out examples, and there are "
                f"{len(calibration.errors):,} that got an estimate. Ask for less, or add examples."
            )
        return cls(calibration, reach)

    def notes(self) -> list[str]:
        return []

    def decide(self, session: Session, outcome: Outcome) -> Outcome:
        """The outcome with a range around each estimate."""
        session.put("doubts", evidence.doubts(session, outcome))
        ranges = session.fetch("decide/regress", calibration=self.calibration, reach=self.reach)
        return dataclasses.replace(outcome, predictions=in_order(ranges))


Policy = ClassPolicy | RangePolicy


def policy_for(settings: Settings, calibration: Calibration, training: Training) -> Policy:
    if isinstance(calibration, OfNumbers):
        assert settings.coverage is not None
        return RangePolicy.of(calibration, settings.coverage)
    classes = Classes.of(training.classes)
    return ClassPolicy(settings, calibration, classes, Costs.of(settings, training, classes))

"""The options of a search, as one checked object for everything below the API."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from knndb.common import limits
from knndb.common.errors import UsageError
from knndb.options import search
from knndb.options.costs import costs_by_class, costs_by_mistake
from knndb.options.declaration import check_fields, declared
from knndb.options.metrics import METRICS

DEFAULT_K = 5
EXTRA_TIES = 200
TOLERANCE = 1e-9


# A dataclass takes its last base's fields first. Stored runs list their settings in that order.
@dataclass(frozen=True, kw_only=True)
class Settings(
    search.Probabilities,
    search.Coverage,
    search.Costs,
    search.Execution,
    search.ClassPrototypes,
    search.NumberVoting,
    search.ClassVoting,
    search.Voting,
    search.Filter,
    search.Distance,
    search.Neighbourhood,
):
    """The search options, named as on the command line. None means the metric's or the task's default."""

    def __post_init__(self) -> None:
        check_fields(self)
        if not isinstance(self.weights, str | None):
            raise UsageError("weights takes the name of a weight set. Make one with `weights.set`.")
        self._check_distance()
        self._check_learning()
        self._check_voting()
        self._check_decision()
        if self.engine != "spark" and (self.master or self.staging) is not None:
            raise UsageError("--master and --staging go with --engine spark.")

    def _check_distance(self) -> None:
        metric = METRICS[self.metric]
        if self.p is not None and metric.power is not None:
            raise UsageError("-p goes with --metric minkowski.")
        if not 0 < self.power <= limits.LARGEST_POWER:
            raise UsageError(f"-p must be above 0 and at most {limits.LARGEST_POWER}; --metric chebyshev is its limit.")
        if self.smoothing > 0 and not self.uses_class_shares:
            raise UsageError("--smoothing goes with --vdm or hvdm.")
        if self.average and metric.form != "sum":
            raise UsageError(f"{self.metric} has no sum to --average.")
        if self.missing == "skip" and metric.form == "cosine":
            raise UsageError("cosine cannot skip missing values.")
        if self.vdm and metric.only_kind:
            raise UsageError(f"{self.metric} counts disagreements, so it does not take --vdm.")

    def _check_learning(self) -> None:
        if self.learns_distance and self.prescribes_distance:
            raise UsageError(
                f"{self.metric} fits scales and gaps, so it takes no --scale, --vdm, --average or --missing skip."
            )

    def _check_voting(self) -> None:
        if self.bandwidth == 0:
            raise UsageError("--bandwidth must be above 0.")
        if self.vote != "exponential" and self.bandwidth != 1:
            raise UsageError("--bandwidth goes with --vote exponential.")
        if self.fuzzifier <= 1:
            raise UsageError("--fuzzifier must be above 1.")
        if self.vote != "fuzzy" and (self.memberships != "crisp" or self.fuzzifier != 2):
            raise UsageError("--memberships and --fuzzifier go with --vote fuzzy.")
        if self.balance and self.prototypes is not None:
            raise UsageError("Each class has one prototype, so leave out --balance.")

    def _check_decision(self) -> None:
        object.__setattr__(self, "cost", costs_by_class(self.cost))
        object.__setattr__(self, "costs", costs_by_mistake(self.costs))
        if self.coverage is not None and not 0 < self.coverage < 1:
            raise UsageError(f"--coverage is a share between 0 and 1, such as 0.9, not {self.coverage:g}.")
        if self.calibrate is False and self.has_policy:
            raise UsageError("Costs, --refer and --coverage need probabilities, so leave out --no-calibrate.")

    @property
    def weighs_costs(self) -> bool:
        return any(option is not None for option in self._of(search.Costs).values())

    @property
    def has_policy(self) -> bool:
        """Whether anything is to be decided beyond the vote."""
        return self.weighs_costs or self.coverage is not None

    @property
    def needs_calibration(self) -> bool:
        return self.has_policy or bool(self.calibrate)

    @property
    def up_to_the_vote(self) -> "Settings":
        """Only the options that a calibration depends on."""
        voting = (search.Voting, search.ClassVoting, search.NumberVoting)
        return Settings(**self._of(search.Neighbourhood, *voting), **self.distance_options)

    @property
    def power(self) -> float:
        own = METRICS[self.metric].power
        if own is not None:
            return float(own)
        return 2.0 if self.p is None else self.p

    @property
    def uses_class_shares(self) -> bool:
        return self.vdm or METRICS[self.metric].nominal_kind is not None

    @property
    def learns_distance(self) -> bool:
        return METRICS[self.metric].is_learned

    @property
    def prescribes_distance(self) -> bool:
        """Whether an option settles something that a learned metric would fit."""
        return self.scale is not None or self.vdm or self.average or self.missing == "skip"

    @property
    def distance_options(self) -> dict[str, Any]:
        """The options that decide which example is nearest, and how near."""
        return self._of(search.Distance, search.Filter, search.ClassPrototypes)

    def but(self, **changes: Any) -> "Settings":
        return dataclasses.replace(self, **changes)

    def for_voteless_search(self, k: int) -> "Settings":
        """The same distance and engine, for a plain top-k search that a method makes for itself."""
        return Settings(k=k, **self._of(search.Distance, search.Execution))

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            field.name: getattr(self, field.name)
            for field in dataclasses.fields(self)
            if getattr(self, field.name) != field.default
        }

    def _of(self, *groups: type) -> dict[str, Any]:
        return {name: getattr(self, name) for group in groups for name in declared(group)}

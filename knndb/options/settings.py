"""How a search measures distance, picks neighbours and counts votes."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from knndb.common import limits
from knndb.common.errors import UsageError, suggestion

DEFAULT_K = 5
EXTRA_TIES = 200
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Metric:
    """What a metric's name means. `power` is the p of (Σ w·dᵖ)^(1/p); None leaves it to the user."""

    power: float | None
    scale: str
    missing: str = "far"
    average: bool = False
    unit_gap: bool = False  # a missing value is at distance 1, as published


METRICS = {
    "mixed": Metric(1, "robust", average=True),
    "gower": Metric(1, "range", missing="skip", average=True),
    "hamming": Metric(1, "none"),
    "manhattan": Metric(1, "none"),
    "euclidean": Metric(2, "none"),
    "minkowski": Metric(None, "none"),
    "chebyshev": Metric(math.inf, "none"),
    "cosine": Metric(2, "none", unit_gap=True),
    "heom": Metric(2, "range", unit_gap=True),
    "hvdm": Metric(2, "4std", unit_gap=True),
}

CHOICES: dict[str, tuple[str, ...]] = {
    "ties": ("all", "cut"),
    "metric": tuple(METRICS),
    "scale": ("none", "robust", "range", "std", "rank"),
    "missing": ("far", "skip"),
    "vote": ("majority", "dudani", "inverse", "fuzzy"),
    "memberships": ("crisp", "keller"),
    "aggregate": ("mean", "median"),
    "prototypes": ("centroid", "medoid"),
    "search": ("auto", "scan"),
    "engine": ("duckdb", "spark"),
}
SCORES = ("accuracy", "balanced-accuracy", "macro-f1", "mae", "rmse")
WEIGHT_METHODS = ("mutual-info", "relieff")
AUDITS = ("labels", "duplicates", "isolated")
PROTOTYPE_METHODS = ("centroid", "medoid", "cnn", "enn")
_MEASURING = ("metric", "p", "scale", "missing", "average", "vdm", "smoothing", "weights")
_EXECUTING = ("search", "engine", "master", "staging")


@dataclass(frozen=True)
class Settings:
    """The search options, named as on the command line. None means the metric's or the task's default."""

    k: int | None = None
    radius: float | None = None
    ties: str = "all"
    metric: str = "mixed"
    p: float | None = None
    scale: str | None = None
    missing: str | None = None
    average: bool = False
    vdm: bool = False
    smoothing: float = 0.0
    weights: str | None = None
    where: str | None = None
    vote: str = "majority"
    fuzzifier: float = 2.0
    memberships: str = "crisp"
    balance: bool = False
    aggregate: str = "mean"
    prototypes: str | None = None
    search: str = "auto"
    engine: str = "duckdb"
    master: str | None = None
    staging: str | None = None

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if getattr(self, option) is not None:
                check_choice(option, getattr(self, option), choices)
        for option in "average", "vdm", "balance":
            if getattr(self, option) not in (True, False):
                raise UsageError(f"{option} must be True or False, not {getattr(self, option)!r}.")
        if not isinstance(self.weights, str | None):
            raise UsageError("weights takes the name of a weight set. Make one with `weights.set`.")
        if self.k is not None:
            object.__setattr__(self, "k", whole_number("k", self.k, least=1))
        for option in "radius", "p", "smoothing", "fuzzifier":
            if getattr(self, option) is not None:
                object.__setattr__(self, option, amount(option, getattr(self, option)))
        for is_broken, message in self._conflicts():
            if is_broken:
                raise UsageError(message)

    def _conflicts(self) -> list[tuple[bool, str]]:
        metric = self.metric
        return [
            (self.p is not None and metric != "minkowski", "-p goes with --metric minkowski."),
            (not 0 < self.power <= limits.LARGEST_POWER and metric == "minkowski",
             f"-p must be above 0 and at most {limits.LARGEST_POWER}; --metric chebyshev is its limit."),
            (self.fuzzifier <= 1, "--fuzzifier must be above 1."),
            (self.vote != "fuzzy" and (self.memberships != "crisp" or self.fuzzifier != 2),
             "--memberships and --fuzzifier go with --vote fuzzy."),
            (self.smoothing > 0 and not self.uses_class_shares, "--smoothing goes with --vdm or hvdm."),
            (self.average and metric in ("chebyshev", "cosine"), f"{metric} has no sum to --average."),
            (self.missing == "skip" and metric == "cosine", "cosine cannot skip missing values."),
            (self.vdm and metric == "hamming", "hamming counts disagreements, so it does not take --vdm."),
            (self.balance and self.prototypes is not None, "Each class has one prototype, so leave out --balance."),
            (self.engine != "spark" and (self.master or self.staging) is not None,
             "--master and --staging go with --engine spark."),
        ]  # fmt: skip

    @property
    def power(self) -> float:
        return float(METRICS[self.metric].power or (2 if self.p is None else self.p))

    @property
    def uses_class_shares(self) -> bool:
        return self.vdm or self.metric == "hvdm"

    @property
    def distance_options(self) -> dict[str, Any]:
        """The options that decide which example is nearest, and how near."""
        return {option: getattr(self, option) for option in (*_MEASURING, "where", "prototypes")}

    def but(self, **changes: Any) -> "Settings":
        return dataclasses.replace(self, **changes)

    def for_voteless_search(self, k: int) -> "Settings":
        """The same distance and engine, for a plain top-k search that a method makes for itself."""
        return Settings(k=k, **{option: getattr(self, option) for option in (*_MEASURING, *_EXECUTING)})

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            field.name: getattr(self, field.name)
            for field in dataclasses.fields(self)
            if getattr(self, field.name) != field.default
        }


def check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{value!r} is no choice for --{option}.{suggestion(str(value), choices)}")


def whole_number(option: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{option} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def amount(option: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= limits.LARGEST_NUMBER:
        raise UsageError(f"{option} must be a finite number of at least 0, not {value!r}.")
    return float(value)


def sort_options(options: Mapping[str, Any], *groups: type) -> list[dict[str, Any]]:
    """Deal keyword options out to the dataclasses that have such fields. None means not given."""
    names = [{field.name for field in dataclasses.fields(group)} for group in groups]
    known = set().union(*names)
    for option in options.keys() - known:
        raise UsageError(f"There is no option {option!r}.{suggestion(option, sorted(known))}")
    given = {option: value for option, value in options.items() if value is not None}
    return [{option: given[option] for option in given.keys() & fields} for fields in names]

"""The groups of options that say how a search measures distance, picks neighbours and counts votes."""

from collections.abc import Mapping
from typing import Annotated, Any

from knndb.options.declaration import Option, group
from knndb.options.metrics import METRICS

_BY_METRIC = "the metric's"


@group
class Neighbourhood:
    """How many examples are a query's neighbours."""

    k: Annotated[int | None, Option("How many neighbours.", otherwise="5")] = None
    radius: Annotated[float | None, Option("Take the examples within this distance; with -k, the nearest k.")] = None
    ties: Annotated[str, Option("Keep up to 200 more that tie with the k-th, or cut at k.", choices=("all", "cut"))] = (
        "all"
    )


@group
class Distance:
    """How far an example is from a query."""

    metric: Annotated[str, Option("The distance.", choices=tuple(METRICS))] = "mixed"
    p: Annotated[float | None, Option("The power of minkowski.", otherwise="2")] = None
    scale: Annotated[
        str | None,
        Option(
            "What numeric differences are divided by.",
            choices=("none", "robust", "range", "std", "rank"),
            otherwise=_BY_METRIC,
        ),
    ] = None
    missing: Annotated[
        str | None,
        Option("A missing value is far from all, or is skipped.", choices=("far", "skip"), otherwise=_BY_METRIC),
    ] = None
    average: Annotated[bool, Option("Divide the sum by the sum of the weights.")] = False
    vdm: Annotated[
        bool, Option("Compare nominal values by how they divide among the classes.", flags="--vdm/--no-vdm")
    ] = False
    smoothing: Annotated[float, Option("With --vdm, add N typical examples to each value.", "N")] = 0.0
    weights: Annotated[str | None, Option("Weigh the attributes by this weight set.", "SET")] = None


@group
class Filter:
    """Which examples may be a query's neighbours."""

    where: Annotated[
        str | None, Option("A condition on example.COL and query.COL, applied before the top k.", "SQL")
    ] = None


@group
class ClassPrototypes:
    """Whether each class is searched as one example."""

    prototypes: Annotated[
        str | None,
        Option("Search one prototype for each class; k is then 1 by default.", choices=("centroid", "medoid")),
    ] = None


@group
class Voting:
    """How much each neighbour's vote counts."""

    vote: Annotated[
        str,
        Option(
            "How neighbours' votes are weighted; dudani is the modified kNN.",
            choices=("majority", "dudani", "inverse", "fuzzy", "exponential"),
        ),
    ] = "majority"
    fuzzifier: Annotated[float, Option("The m of fuzzy kNN.", "M")] = 2.0
    bandwidth: Annotated[float, Option("The distance over which an exponential vote falls to 37%.", "H")] = 1.0


@group
class ClassVoting:
    """How votes become a class."""

    memberships: Annotated[
        str, Option("The examples' class memberships in fuzzy kNN.", choices=("crisp", "keller"))
    ] = "crisp"
    balance: Annotated[bool, Option("Divide each vote by the size of its class.", flags="--balance/--no-balance")] = (
        False
    )


@group
class NumberVoting:
    """How votes become a number."""

    aggregate: Annotated[str, Option("How a regression combines the labels.", choices=("mean", "median"))] = "mean"
    adjust: Annotated[
        bool, Option("Adjust each neighbour's label for how it differs from the query.", flags="--adjust/--no-adjust")
    ] = False


@group
class Costs:
    """What mistakes cost. With any of these, the prediction is the class of least expected cost."""

    cost: Annotated[
        Mapping[str, float] | None,
        Option("The cost of getting a case of this class wrong; others cost 1.", "LABEL=COST"),
    ] = None
    costs: Annotated[Any, Option("The costs of single mistakes: rows of actual, predicted, cost.", "FILE")] = None
    refer: Annotated[
        float | None,
        Option("A person's review costs this. Refer outliers, and cases whose answer would cost more.", "COST"),
    ] = None


@group
class Coverage:
    """How often a range or a set of labels should hold the truth."""

    coverage: Annotated[
        float | None, Option("Add a range, or a set of labels, that holds the truth this often, such as 0.9.", "SHARE")
    ] = None


@group
class Probabilities:
    """Whether shares of the vote are turned into probabilities."""

    calibrate: Annotated[
        bool | None,
        Option(
            "Add probabilities, calibrated on held-out examples.",
            otherwise="with a model, costs or coverage",
            flags="--calibrate/--no-calibrate",
        ),
    ] = None


@group
class Execution:
    """Where and how the search runs. None of these changes an answer."""

    search: Annotated[str, Option("scan compares every pair; the result is the same.", choices=("auto", "scan"))] = (
        "auto"
    )
    engine: Annotated[
        str, Option("Where the search runs. A dataset on a cluster needs none.", choices=("duckdb", "spark"))
    ] = "duckdb"
    master: Annotated[str | None, Option("The Spark master, or sc://HOST.", "URL", otherwise="local mode")] = None
    staging: Annotated[str | None, Option("A folder or URL that Spark's workers can read too.", "DIR")] = None

"""What each command takes: its arguments, its own options, and the groups that it uses."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any

from knndb.options import local_distances
from knndb.options.call import Call
from knndb.options.declaration import Option, group
from knndb.options.search import (
    ClassPrototypes,
    ClassVoting,
    Costs,
    Coverage,
    Distance,
    Execution,
    Filter,
    Neighbourhood,
    NumberVoting,
    Probabilities,
    Voting,
)
from knndb.options.sources import (
    TYPES,
    ColumnRoles,
    ColumnTypes,
    Images,
    MissingValues,
    Reading,
    Selection,
    Spelling,
)

FilePath = str | os.PathLike[str]

SCORES = ("accuracy", "balanced-accuracy", "macro-f1", "auc", "log-loss", "cost", "mae", "rmse")
WEIGHT_METHODS = ("mutual-info", "relieff", "nca")
AUDITS = ("labels", "duplicates", "isolated")
PROTOTYPE_METHODS = ("centroid", "medoid", "cnn", "enn")

_Replace = Annotated[bool, Option("Take the place of one that has this name.")]
_Regress = Annotated[bool, Option("Predict the label as a number.")]
_Plot = Annotated[FilePath | None, Option("Also draw it, as .png or .svg.", "PICTURE")]
_Query = Annotated[
    Mapping[str, Any] | None,
    Option("A value of one query; repeat for each. One left out is missing.", "ATTR=VALUE", flags="-q --query"),
]


@group
class Reuse:
    """What a search takes over from earlier work."""

    model: Annotated[str | None, Option("Use what `tune --save` chose, but for options given here.", "MODEL")] = None
    spark: Annotated[Any, Option("A SparkSession of your own to search with.", python_only=True)] = None


@group
class Home:
    """Where a dataset's examples are kept."""

    engine: Annotated[
        str | None,
        Option("spark keeps the examples on a cluster.", choices=("duckdb", "spark"), otherwise="duckdb, or as before"),
    ] = None
    master: Annotated[str | None, Option("The Spark master, or sc://HOST.", "URL", otherwise="local mode")] = None
    staging: Annotated[str | None, Option("The folder or URL that Spark keeps the examples under.", "DIR")] = None
    spark: Annotated[Any, Option("A SparkSession of your own to load with.", python_only=True)] = None


@group
class Storing:
    """Whether a run is stored, and under what name."""

    run: Annotated[str | None, Option("Store the run under this name.", "NAME", otherwise="run-1, run-2, ...")] = None
    save: Annotated[bool, Option("Store the run. False is the same as no_save=True.", python_only=True)] = True
    no_save: Annotated[bool, Option("Store nothing, and only read the database.")] = False
    replace: _Replace = False

    @property
    def is_stored(self) -> bool:
        return self.save and not self.no_save


@group
class Validation:
    """How the examples are held out to be scored."""

    folds: Annotated[int | None, Option("Validate by N stratified folds.", "N", least=2)] = None
    group: Annotated[str | None, Option("Keep the examples that share this column's value in one fold.", "COL")] = None
    time: Annotated[str | None, Option("Predict examples only from those earlier in this column.", "COL")] = None


@group
class Replay:
    """Which examples are searched."""

    version: Annotated[
        int | None, Option("Search the dataset as it was at this version.", "N", otherwise="as it is")
    ] = None


class SearchCall(Call, Neighbourhood, Filter, Distance, Reuse, Execution):
    """What every command that searches a dataset takes."""

    name: str

    @property
    def usual_settings(self) -> dict[str, Any]:
        """Where this command's defaults are not those of the others."""
        return {}


class RunCall(SearchCall, Storing, Replay, Reading, Spelling, Selection):
    """What every command that makes a run takes."""

    source: Any = None
    _: KW_ONLY
    query: _Query = None
    queries: Annotated[
        Sequence[Mapping[str, Any]] | None,
        Option("Several queries. As in `query`, a value that is left out is missing.", python_only=True),
    ] = None
    show: Annotated[
        Sequence[str],
        Option("Add this column of the query, or in `neighbours` of the example; repeat for each.", "COL"),
    ] = ()
    into: Annotated[
        str | None, Option("On a cluster, store no run, and have Spark write the answers to this new folder.", "DIR")
    ] = None
    show_sql: Annotated[bool, Option("Run nothing, and give one plain SELECT that has the same result.")] = False

    @property
    def is_stored(self) -> bool:
        return super().is_stored and not self.show_sql and self.into is None


class Classify(RunCall, ClassPrototypes, Voting, ClassVoting, Costs, Coverage, Probabilities):
    _: KW_ONLY
    shares: Annotated[bool, Option("Add a column for each class's share of the vote, and any probability.")] = False


class Regress(RunCall, Voting, NumberVoting, Coverage):
    pass


class Neighbours(RunCall, ClassPrototypes):
    pass


class Impute(SearchCall, Storing, Voting, NumberVoting, Reading, Spelling, Selection):
    leaves_out = ("model", "adjust")

    source: Any = None

    @property
    def usual_settings(self) -> dict[str, Any]:
        """Many examples have gaps too, and would all be far. A metric that the user names keeps its own rule."""
        return {} if "metric" in self.given(Distance) else {"missing": "skip"}


class Evaluate(
    SearchCall,
    Validation,
    Replay,
    ClassPrototypes,
    Voting,
    ClassVoting,
    NumberVoting,
    Costs,
    Coverage,
    Probabilities,
    Reading,
    Spelling,
    Selection,
):
    source: Any = None
    _: KW_ONLY
    run: Annotated[str | None, Option("Store the predictions as a run of this name.", "NAME")] = None
    replace: _Replace = False
    regress: _Regress = False
    plot: _Plot = None


class Tune(SearchCall, Validation, Voting, ClassVoting, NumberVoting, Costs):
    leaves_out = ("radius", "memberships", "engine", "master", "staging", "spark")

    _: KW_ONLY
    save: Annotated[str | None, Option("Store the best settings, for --model.", "MODEL")] = None
    replace: _Replace = False
    score: Annotated[
        str | None, Option("What to aim for.", choices=SCORES, otherwise="accuracy; cost with costs; rmse")
    ] = None
    equal_weights: Annotated[bool, Option("Try neither learned weights nor the learned distance.")] = False
    regress: _Regress = False
    plot: _Plot = None


class MakePrototypes(SearchCall, ClassPrototypes, Voting, ClassVoting):
    new: str
    _: KW_ONLY
    method: Annotated[str, Option("cnn is Hart's condensing, and enn is Wilson's editing.", choices=PROTOTYPE_METHODS)]
    k: Annotated[int | None, Option("How many neighbours judge an example in enn.", otherwise="3")] = None
    replace: _Replace = False


class Plot(SearchCall, ClassPrototypes, Voting, ClassVoting, NumberVoting, Spelling):
    output: FilePath | None = None
    _: KW_ONLY
    x: Annotated[str | None, Option("The attribute across.", "ATTR", otherwise="the most telling")] = None
    y: Annotated[str | None, Option("The attribute up.", "ATTR", otherwise="the next most telling")] = None
    query: _Query = None
    regress: _Regress = False


class Audit(SearchCall, ClassPrototypes, Voting, ClassVoting):
    _: KW_ONLY
    check: Annotated[str, Option("What to look for.", choices=AUDITS, python_only=True)] = "labels"


class Explain(Call):
    run: Any
    query: str | int
    _: KW_ONLY
    neighbours: Annotated[int, Option("The most neighbours to display.", "N")] = 5
    attributes: Annotated[
        int | None,
        Option("The most attributes to display.", "N", otherwise="10, or all of up to 20 under a classic metric"),
    ] = None
    attribute: Annotated[Sequence[str] | None, Option("Display this attribute; repeat for each.", "ATTR")] = None
    plot: _Plot = None


class Load(Call, ColumnRoles, ColumnTypes, MissingValues, Reading, Spelling, Selection, Images, Home):
    name: str
    source: Any
    _: KW_ONLY
    append: Annotated[bool, Option("Add the rows to an existing dataset.")] = False
    again: Annotated[bool, Option("Append the rows even if these very rows were loaded before.")] = False
    replace: _Replace = False


class Relabel(Call, Reading, Spelling, Selection):
    name: str
    changes: Any


class AddOutcomes(Call, Reading, Spelling, Selection):
    run: Any
    source: Any
    _: KW_ONLY
    append: Annotated[bool, Option("Also add those cases to the dataset, as examples.")] = False
    replace: Annotated[bool, Option("Correct outcomes that were added before.")] = False


class ShowRun(Call):
    run: Any
    _: KW_ONLY
    wrong: Annotated[bool, Option("List only the mistakes; in a regression, the largest first.")] = False


class ScoreRun(Call):
    run: Any
    _: KW_ONLY
    plot: _Plot = None


class Backup(Call):
    path: FilePath
    _: KW_ONLY
    replace: _Replace = False


class SetAttribute(Call, Reading, Spelling):
    name: str
    attribute: str
    _: KW_ONLY
    type: Annotated[str | None, Option("Read its values as this type.", choices=TYPES)] = None
    levels: Annotated[Sequence[str] | None, Option("Make it ordinal, with these levels, lowest first.", "A,B,C")] = None
    range: Annotated[
        Sequence[float] | None, Option("Scale it by this range; 'auto' goes back to the data's.", "LOW:HIGH")
    ] = None
    distance: Annotated[str | None, Option("Its local distance.", choices=local_distances.CHOICES)] = None
    period: Annotated[float | None, Option("Compare it the shorter way round a cycle of this length.", "NUMBER")] = None
    table: Annotated[Any, Option("Your own distances: rows of value, value, distance, or a square.", "FILE")] = None
    compare: Annotated[bool | None, Option("Compare it, or only keep it.", flags="--compare/--keep")] = None
    keep: Annotated[bool | None, Option("The opposite of compare.", python_only=True)] = None


class ShowModel(Call):
    name: str
    model: str
    _: KW_ONLY
    plot: _Plot = None


class LearnWeights(Call):
    name: str
    weight_set: str
    _: KW_ONLY
    method: Annotated[str, Option("How to score the attributes.", choices=WEIGHT_METHODS)] = "mutual-info"
    regress: Annotated[
        bool | None,
        Option(
            "The label is a number, or a class.",
            otherwise="a number if it has over 20 values, all numbers",
            flags="--regress/--classify",
        ),
    ] = None
    power: Annotated[float, Option("Raise the weights to this; 0.5 evens them out.")] = 1.0
    replace: _Replace = False

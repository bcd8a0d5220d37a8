"""Options that several commands share. One that is not given is None, so that the API's default applies."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from knndb.options.settings import CHOICES
from knndb.options.sources import DATE_ORDERS, DECIMALS

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, default=None, help=help)


def _choice(option: str, help: str) -> Decorator:
    return click.option(f"--{option}", type=click.Choice(CHOICES[option], case_sensitive=False), help=help)


def pairs(texts: Iterable[str], form: str, from_right: bool = False) -> dict[str, str]:
    """NAME=VALUE arguments as a dictionary."""
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = text.rpartition("=") if from_right else text.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"expected {form}, not {text!r}.")
        if name in found:
            raise click.BadParameter(f"{name!r} is given twice.")
        found[name] = value
    return found


def bounds(text: str) -> tuple[float, ...]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise click.BadParameter(f"expected a range as LOW:HIGH, not {text!r}.") from None
    return low, high


replace = click.option("--replace", is_flag=True, help="Take the place of one that has this name.")
regress = click.option("--regress", is_flag=True, help="Predict the label as a number.")
plot = click.option("--plot", type=click.Path(dir_okay=False), help="Also draw it, as .png or .svg.")
query = click.option(
    "-q",
    "--query",
    multiple=True,
    metavar="ATTR=VALUE",
    callback=lambda _, __, given: pairs(given, "ATTR=VALUE") or None,
    help="A value of one query; repeat for each. One left out is missing.",
)
folds = together(
    click.option("--folds", type=int, metavar="N", help="Validate by N stratified folds."),
    click.option("--group", metavar="COL", help="Keep the examples that share this column's value in one fold."),
)

spelling = together(
    click.option("--decimal", type=click.Choice(DECIMALS), help="The decimal mark, if 1,234 leaves it open."),
    click.option("--dates", type=click.Choice(DATE_ORDERS), help="The order in dates, if 01/02/03 leaves it open."),
)
reading = together(
    flag("--no-header", help="The first row is data. Columns are named column1, column2, ..."),
    click.option("--delimiter", metavar="CHAR", help="The separator, if it is not a comma, semicolon, tab or bar."),
    click.option("--encoding", metavar="NAME", help="The encoding, if it is not UTF-8, UTF-16 or Windows-1252."),
    spelling,
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--table", metavar="NAME", help="The table of a database URL, or the matrix of an .npz file."),
    click.option("--select", metavar="SQL", help="A query to run at a database URL."),
)

distance = together(
    _choice("metric", "The distance.  [default: mixed]"),
    click.option("-p", type=float, help="The power of minkowski.  [default: 2]"),
    _choice("scale", "What numeric differences are divided by.  [default: the metric's]"),
    _choice("missing", "A missing value is far from all, or is skipped.  [default: the metric's]"),
    flag("--average", help="Divide the sum by the sum of the weights."),
    click.option("--vdm/--no-vdm", default=None, help="Compare nominal values by how they divide among the classes."),
    click.option("--smoothing", type=float, metavar="N", help="With --vdm, add N typical examples to each value."),
    click.option("--weights", metavar="SET", help="Weigh the attributes by this weight set."),
    click.option("--model", metavar="MODEL", help="Use what `tune --save` chose, but for options given here."),
)
neighbourhood = together(
    click.option("-k", type=int, help="How many neighbours.  [default: 5]"),
    click.option("--radius", type=float, help="Take the examples within this distance; with -k, the nearest k."),
    _choice("ties", "Keep every example tied with the k-th, or cut at k.  [default: all]"),
    click.option("--where", metavar="SQL", help="A condition on example.COL and query.COL, applied before the top k."),
    _choice("prototypes", "Search one prototype for each class; k is then 1 by default."),
)
voting = together(
    _choice("vote", "How neighbours' votes are weighted; dudani is the modified kNN.  [default: majority]"),
    click.option("--fuzzifier", type=float, metavar="M", help="The m of fuzzy kNN.  [default: 2]"),
    _choice("memberships", "The examples' class memberships in fuzzy kNN.  [default: crisp]"),
    click.option("--balance/--no-balance", default=None, help="Divide each vote by the size of its class."),
    _choice("aggregate", "How a regression combines the labels.  [default: mean]"),
)
engine = together(
    _choice("search", "scan compares every pair; the result is the same.  [default: auto]"),
    _choice("engine", "Where the search runs.  [default: duckdb]"),
    click.option("--master", metavar="URL", help="The Spark master.  [default: local mode]"),
    click.option("--staging", metavar="DIR", help="A folder that Spark's workers can read too."),
)
search = together(neighbourhood, distance, voting, engine)

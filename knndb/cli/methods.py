"""`evaluate`, `tune`, `prototypes`, `explain`, `plot` and `audit`."""

from pathlib import Path
from typing import Any

import click

from knndb.cli import options
from knndb.cli.output import check_destination, prints_rows
from knndb.cli.root import database, say


@click.command(cls=options.Command, takes="Evaluate")
@click.argument("name")
@click.argument("sources", nargs=-1, metavar="[FILE]")
@prints_rows
def evaluate(name: str, sources: tuple[str, ...], **given: Any) -> Any:
    """Score some settings on a labelled FILE, by folds, in time, or by leave-one-out.

    \b
    Example:
      knndb evaluate penguins --folds 5 -k 3
    """
    with database(writes=given["run"] is not None) as db:
        return db.evaluate(name, sources or None, **given)


@click.command(cls=options.Command, takes="Tune")
@click.argument("name")
@prints_rows
def tune(name: str, **given: Any) -> Any:
    """Choose k, the vote rule, the distance and the weights by validation.

    Any search option that you give is pinned; the others are searched, whatever their usual default.

    \b
    Example:
      knndb tune penguins --scale std --equal-weights --save best --replace
    """
    with database(writes=given["save"] is not None) as db:
        return db.tune(name, **given)


@click.command(cls=options.Command, takes="MakePrototypes")
@click.argument("name")
@click.argument("new")
@prints_rows
def prototypes(name: str, new: str, **given: Any) -> Any:
    """Store a smaller dataset, NEW, that stands for NAME.

    \b
    Example:
      knndb prototypes penguins few --method cnn
    """
    with database(writes=True) as db:
        return db.prototypes(name, new, **given)


@click.command(cls=options.Command, takes="Explain")
@click.argument("run")
@click.argument("query")
@prints_rows
def explain(run: str, query: str, **given: Any) -> Any:
    """Show why a query of a stored run got its answer.

    QUERY is as the run's column `query` shows it. With -o FILE.html, it writes a page to hand to someone.

    \b
    Examples:
      knndb explain monday 2 --plot why.png
      knndb explain monday 2 -o case.html
    """
    with database() as db:
        return db.explain(run, query, **given)


@click.command(cls=options.Command, takes="Plot")
@click.argument("name")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="plot.png",
    show_default=True,
    help="The .png or .svg file to write.",
)
def plot(name: str, output: Path, **given: Any) -> None:
    """Draw two attributes with the classes, decision regions and a query.

    The regions and the neighbours are those of a search on these two attributes alone.

    \b
    Example:
      knndb plot penguins -q bill_length_mm=44 -q flipper_length_mm=196 -o penguins.png
    """
    check_destination(output)
    with database() as db:
        db.plot(name, output, **given)
    say(f"Wrote {output}.")


@click.command(cls=options.Command, takes="Audit")
@click.argument("name")
@click.option(
    "--labels",
    "check",
    flag_value="labels",
    default=True,
    help="List examples that their neighbours outvote.  [default]",
)
@click.option("--duplicates", "check", flag_value="duplicates", help="List identical examples whose labels differ.")
@click.option("--isolated", "check", flag_value="isolated", help="List examples that are far from all others.")
@prints_rows
def audit(name: str, **given: Any) -> Any:
    """List the examples whose label is suspect, most suspect first.

    \b
    Example:
      knndb audit penguins -o suspects.csv
    """
    with database() as db:
        return db.audit(name, **given)


COMMANDS = [evaluate, tune, prototypes, explain, plot, audit]

"""`classify`, `regress`, `neighbours` and `impute`: the commands that make runs."""

from typing import Any

import click

from knndb.cli import options
from knndb.cli.output import prints_rows
from knndb.cli.root import database


def _run(task: str, name: str, sources: tuple[str, ...], **given: Any) -> Any:
    with database(writes=bool(given.get("into")) or not (given["no_save"] or given.get("show_sql"))) as db:
        run = getattr(db, task)(name, sources or None, **given)
    if run.name is not None:
        run.notes.append(f"Stored as run {run.name!r}.")
    return run


@click.command(cls=options.Command, takes="Classify")
@click.argument("name")
@click.argument("sources", nargs=-1, metavar="[FILE]")
@prints_rows
def classify(**given: Any) -> Any:
    """Predict the class of each row of FILE, or of one query.

    \b
    Examples:
      knndb classify penguins examples/new_penguins.csv -k 7 --vote dudani
      knndb classify penguins -q bill_length_mm=46 -q island=Dream --shares
    """
    return _run("classify", **given)


@click.command(cls=options.Command, takes="Regress")
@click.argument("name")
@click.argument("sources", nargs=-1, metavar="[FILE]")
@prints_rows
def regress(**given: Any) -> Any:
    """Predict a number for each row of FILE, or for one query.

    \b
    Example:
      knndb load masses examples/penguins.csv --label body_mass_g
      knndb regress masses -q species=Gentoo -q sex=male -q flipper_length_mm=220
    """
    return _run("regress", **given)


@click.command(cls=options.Command, takes="Neighbours")
@click.argument("name")
@click.argument("sources", nargs=-1, metavar="[FILE]")
@prints_rows
def neighbours(**given: Any) -> Any:
    """List the neighbours of each row of FILE, or of one query.

    \b
    Example:
      knndb neighbours penguins examples/new_penguins.csv --where 'example.sex = query.sex'
    """
    return _run("neighbours", **given)


@click.command(cls=options.Command, takes="Impute")
@click.argument("name")
@click.argument("sources", nargs=-1, metavar="[FILE]")
@prints_rows
def impute(**given: Any) -> Any:
    """Print the rows of FILE, or the dataset's, with their gaps filled.

    Each gap gets the vote of the nearest examples that have a value for it. The dataset does not change.

    \b
    Example:
      knndb impute penguins -o filled.csv
    """
    return _run("impute", **given)


COMMANDS = [classify, regress, neighbours, impute]

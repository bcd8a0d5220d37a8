"""`runs`, `sql`, `backup` and `compact`."""

from typing import Any

import click

from knndb.cli import options
from knndb.cli.output import prints_rows
from knndb.cli.root import database, say
from knndb.common.display import count


@click.group()
def runs() -> None:
    """List, show, score, compare and drop stored runs.

    \b
    Example:
      knndb runs show monday
    """


@runs.command("list")
@prints_rows
def list_runs() -> Any:
    """List the runs, oldest first.

    \b
    Example:
      knndb runs list
    """
    with database() as db:
        return db.runs.list()


@runs.command(cls=options.Command, takes="ShowRun")
@click.argument("run")
@prints_rows
def show(run: str, **given: Any) -> Any:
    """Show a run's settings and results.

    \b
    Example:
      knndb runs show monday
    """
    with database() as db:
        return db.runs.show(run, **given)


@runs.command(cls=options.Command, takes="AddOutcomes")
@click.argument("run")
@click.argument("sources", nargs=-1, required=True, metavar="FILE")
@prints_rows
def outcomes(run: str, sources: tuple[str, ...], **given: Any) -> Any:
    """Add true labels that came later beside a run.

    FILE has a column `query`, or the dataset's id column, and the dataset's label column.

    \b
    Example:
      knndb runs outcomes monday examples/penguin_outcomes.csv
    """
    with database(writes=True) as db:
        return db.runs.outcomes(run, sources, **given)


@runs.command(cls=options.Command, takes="ScoreRun")
@click.argument("run")
@prints_rows
def score(run: str, **given: Any) -> Any:
    """Score a run by its outcomes, and name the attributes that have drifted.

    \b
    Example:
      knndb runs outcomes monday examples/penguin_outcomes.csv
      knndb runs score monday
    """
    with database() as db:
        return db.runs.score(run, **given)


@runs.command("sql")
@click.argument("run")
def run_sql(run: str) -> None:
    """Print one plain SELECT that gives a run's result in any DuckDB client.

    \b
    Example:
      knndb runs sql monday
    """
    with database() as db:
        click.echo(db.runs.sql(run))


@runs.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@prints_rows
def diff(first: str, second: str) -> Any:
    """Show which answers changed between two runs, and what differs.

    \b
    Example:
      knndb classify penguins examples/new_penguins.csv -k 1 --run tuesday
      knndb runs diff monday tuesday
    """
    with database() as db:
        return db.runs.diff(first, second)


@runs.command()
@click.argument("names", nargs=-1, required=True, metavar="RUN...")
def drop(names: tuple[str, ...]) -> None:
    """Drop runs.

    \b
    Example:
      knndb runs drop monday
    """
    with database(writes=True) as db:
        db.runs.drop(*names)
    say(f"Dropped {count(len(set(names)), 'run')}.")


@click.command()
@click.argument("select", required=False)
@prints_rows
def sql(select: str | None) -> Any:
    """Run a SELECT on the views, without changing anything. With none, prompt for one after another.

    The views are datasets, attributes, examples, example_values, weights, models, runs, query_values,
    neighbours, neighbour_values, votes, predictions, contributions, model_curves, score_parts and adjustments.

    \b
    Example:
      knndb sql "SELECT * FROM neighbours WHERE run = 'monday' AND query = '2' ORDER BY rank"
    """
    if select is None:
        return _prompt()
    with database() as db:
        return db.sql(select)


def _prompt() -> None:
    given = click.get_current_context().params
    if given["output"] is not None:
        raise click.UsageError("-o takes the rows of one statement. Give it as an argument.")
    from knndb.cli import prompt

    prompt.converse(given["format_"])


@click.command(cls=options.Command, takes="Backup")
@click.argument("path", metavar="COPY")
def backup(path: str, **given: Any) -> None:
    """Write a whole copy of the database: to keep, or for a program that holds its file open.

    \b
    Example:
      knndb backup copy.duckdb
    """
    with database() as db:
        size = db.backup(path, **given)
    say(f"Wrote {path}, of {size / 1e6:,.1f} MB.")


@click.command()
def compact() -> None:
    """Return unused space, and erase what was dropped or removed.

    \b
    Example:
      knndb compact
    """
    with database(writes=True) as db:
        before, after = db.compact()
    say(f"The file went from {before / 1e6:,.1f} MB to {after / 1e6:,.1f} MB.")


COMMANDS = [runs, sql, backup, compact]

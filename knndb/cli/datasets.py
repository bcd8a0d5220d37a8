"""`load`, `datasets`, `examples` and `attributes`."""

import sys
from typing import Any

import click

from knndb.cli import options
from knndb.cli.output import prints_rows
from knndb.cli.root import database, say
from knndb.common.display import count


@click.command(cls=options.Command, takes="Load")
@click.argument("name")
@click.argument("sources", nargs=-1, required=True, metavar="FILE")
@prints_rows
def load(name: str, sources: tuple[str, ...], **given: Any) -> Any:
    """Store a table as a dataset, and show how each column was read.

    FILE is CSV, TSV, Parquet, JSON, xlsx, ARFF, .npy or .npz, a folder of images, a database URL, or -.
    With --engine spark, it is Parquet, CSV or the name of a Spark table.

    \b
    Example:
      knndb load penguins examples/penguins.csv --label species --keep year --replace
    """
    with database(writes=True) as db:
        return db.load(name, sources, **given)


@click.group(invoke_without_command=True)
@click.pass_context
def datasets(ctx: click.Context) -> None:
    """List, show, export and drop datasets.

    \b
    Example:
      knndb datasets show penguins
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_datasets)


@datasets.command("list")
@prints_rows
def list_datasets() -> Any:
    """List the datasets.

    \b
    Example:
      knndb datasets list
    """
    with database() as db:
        return db.datasets.list()


@datasets.command()
@click.argument("name")
@prints_rows
def show(name: str) -> Any:
    """Show each column's type, values and missing count, and the classes.

    \b
    Example:
      knndb datasets show penguins
    """
    with database() as db:
        return db.datasets.show(name)


@datasets.command()
@click.argument("name")
@click.option("--ids", is_flag=True, help="Add the row numbers that examples without an id column go by.")
@prints_rows
def export(name: str, ids: bool) -> Any:
    """Write a dataset's examples out as a table.

    \b
    Example:
      knndb datasets export penguins -o penguins.parquet
    """
    with database() as db:
        return db.datasets.export(name, ids=ids)


@datasets.command()
@click.argument("name")
@click.option("-y", "--yes", is_flag=True, help="Drop its runs too, without asking.")
def drop(name: str, yes: bool) -> None:
    """Drop a dataset with its weight sets, models and runs.

    \b
    Example:
      knndb datasets drop penguins --yes
    """
    if not yes and sys.stdin.isatty():
        with database() as db:
            runs = db.datasets.runs(name)
        if runs:
            yes = click.confirm(f"Drop {name!r} and its {count(len(runs), 'run')}?", abort=True, err=True)
    with database(writes=True) as db:
        notes = db.datasets.drop(name, yes=yes)
    say(f"Dropped {name!r}. `knndb compact` erases its data from the file.", *notes)


@click.group()
def examples() -> None:
    """Correct a dataset's examples. Old runs stay as they were.

    \b
    Example:
      knndb examples relabel penguins 74=Chinstrap
    """


@examples.command()
@click.argument("name")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
def remove(name: str, ids: tuple[str, ...]) -> None:
    """Remove examples by id.

    \b
    Example:
      knndb examples remove penguins 4 272
    """
    with database(writes=True) as db:
        version = db.examples.remove(name, ids)
    say(f"Removed {count(len(set(ids)), 'example')}; {name!r} is now at version {version}.")


@examples.command(cls=options.Command, takes="Relabel")
@click.argument("name")
@click.argument("changes", nargs=-1, metavar="[ID=LABEL]...")
@click.option("--file", "source", metavar="FILE", help="Take the changes from a file, such as the output of `audit`.")
def relabel(name: str, changes: tuple[str, ...], source: str | None, **given: Any) -> None:
    """Give examples new labels.

    A file needs the dataset's id column or `example`. The new labels are the first that it has of
    `suggested`, the dataset's label column and `label`.

    \b
    Example:
      knndb examples relabel penguins 74=Chinstrap 130=Adelie
    """
    if bool(changes) == (source is not None):
        raise click.UsageError("Give either ID=LABEL pairs or --file.")
    with database(writes=True) as db:
        report = db.examples.relabel(name, source or options.pairs(changes, "ID=LABEL"), **given)
    say(*report.notes)


@click.group()
def attributes() -> None:
    """Change how a dataset's attributes are compared.

    \b
    Example:
      knndb attributes set penguins year --type nominal
    """


@attributes.command("set", cls=options.Command, takes="SetAttribute")
@click.argument("name")
@click.argument("attribute")
@prints_rows
def set_attribute(**given: Any) -> Any:
    """Change an attribute's type, levels, range or local distance.

    \b
    Example:
      knndb attributes set penguins body_mass_g --range 2000:7000
    """
    with database(writes=True) as db:
        return db.attributes.set(**given)


COMMANDS = [load, datasets, examples, attributes]

"""`weights` and `models`."""

from typing import Any

import click

from knndb.cli import options
from knndb.cli.output import prints_rows
from knndb.cli.root import database, say


@click.group()
def weights() -> None:
    """Set or learn named sets of attribute weights.

    \b
    Example:
      knndb weights set penguins bills bill_length_mm=3 year=0
      knndb classify penguins examples/new_penguins.csv --weights bills
    """


@weights.command("set")
@click.argument("name")
@click.argument("weight_set", metavar="SET")
@click.argument("given", nargs=-1, required=True, metavar="ATTR=WEIGHT...")
@click.option("--replace", is_flag=True, help="Start an existing set afresh, and do not just edit it.")
@prints_rows
def set_weights(name: str, weight_set: str, given: tuple[str, ...], replace: bool) -> Any:
    """Set weights in a new set or an existing one. An attribute not named weighs 1.

    \b
    Example:
      knndb weights set penguins bills bill_length_mm=3 year=0
    """
    texts = options.pairs(given, "ATTR=WEIGHT", from_right=True)
    values = {attribute: click.FLOAT(text) for attribute, text in texts.items()}
    with database(writes=True) as db:
        return db.weights.set(name, weight_set, values, replace=replace)


@weights.command(cls=options.Command, takes="LearnWeights")
@click.argument("name")
@click.argument("weight_set", metavar="SET")
@prints_rows
def learn(name: str, weight_set: str, **given: Any) -> Any:
    """Learn weights from the labels.

    \b
    Example:
      knndb weights learn penguins learned --method relieff
    """
    with database(writes=True) as db:
        return db.weights.learn(name, weight_set, **given)


@weights.command("list")
@click.argument("name", required=False)
@prints_rows
def list_weights(name: str | None) -> Any:
    """List the weight sets of one dataset, or of all.

    \b
    Example:
      knndb weights list penguins
    """
    with database() as db:
        return db.weights.list(name)


@weights.command()
@click.argument("name")
@click.argument("weight_set", metavar="SET")
@prints_rows
def show(name: str, weight_set: str) -> Any:
    """Show each attribute's weight in a set.

    \b
    Example:
      knndb weights show penguins bills
    """
    with database() as db:
        return db.weights.show(name, weight_set)


@weights.command("drop")
@click.argument("name")
@click.argument("weight_set", metavar="SET")
def drop_weights(name: str, weight_set: str) -> None:
    """Drop a weight set. Runs keep the weights that they used.

    \b
    Example:
      knndb weights drop penguins bills
    """
    with database(writes=True) as db:
        db.weights.drop(name, weight_set)
    say(f"Dropped the weight set {weight_set!r}.")


@click.group()
def models() -> None:
    """List, show and drop the models that `tune --save` stored.

    \b
    Example:
      knndb models list
    """


@models.command("list")
@click.argument("name", required=False)
@prints_rows
def list_models(name: str | None) -> Any:
    """List the models of one dataset, or of all.

    \b
    Example:
      knndb models list penguins
    """
    with database() as db:
        return db.models.list(name)


@models.command("show", cls=options.Command, takes="ShowModel")
@click.argument("name")
@click.argument("model")
@prints_rows
def show_model(name: str, model: str, **given: Any) -> Any:
    """Show a model's settings, its score and each attribute's importance.

    \b
    Example:
      knndb models show penguins best --plot learned.png
    """
    with database() as db:
        return db.models.show(name, model, **given)


@models.command("drop")
@click.argument("name")
@click.argument("model")
def drop_model(name: str, model: str) -> None:
    """Drop a model.

    \b
    Example:
      knndb models drop penguins best
    """
    with database(writes=True) as db:
        db.models.drop(name, model)
    say(f"Dropped the model {model!r}.")


COMMANDS = [weights, models]

"""The `knndb` command itself: its own options, and how failures end."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from knndb.common.display import printable
from knndb.common.errors import KnnError, UsageError
from knndb.common.version import VERSION

if TYPE_CHECKING:
    from knndb.api.database import Database

_FEWEST_STEPS = 3  # that are worth a progress bar


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except click.NoSuchOption as error:
            if any(error.option_name in option.opts for option in self.params):
                raise click.UsageError(f"{error.option_name} goes before the command, right after `knndb`.") from error
            raise
        except KnnError as error:
            say(f"Error: {error}")
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except MemoryError as error:
            raise click.ClickException("Out of memory; nothing was changed. Try fewer rows at a time.") from error
        except UnicodeError as error:
            raise click.ClickException(f"An argument is not valid text: {error}") from error
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would complain at exit
            if isinstance(error, BrokenPipeError):
                ctx.exit(0)
            raise click.ClickException(f"Cannot write the output: {error.strerror or error}") from error


@click.group(cls=_Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--db",
    "path",
    type=click.Path(),
    envvar="KNNDB_DB",
    default="knndb.duckdb",
    show_default=True,
    show_envvar=True,
    help="The database file.",
)
@click.option("--threads", type=click.IntRange(min=1), metavar="N", help="Use at most N cores.  [default: all]")
@click.option("--memory", metavar="SIZE", help="Hold about this much at most.  [default: half the machine's]")
@click.option(
    "--wait",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="How long to wait for another program to let go of the file.  [default: 60]",
)
@click.version_option(VERSION)
@click.pass_context
def cli(ctx: click.Context, /, **access: Any) -> None:
    """Exact k-nearest-neighbour classification and regression, inside a DuckDB file.

    \b
    Example:
      knndb load penguins examples/penguins.csv --label species
      knndb classify penguins examples/new_penguins.csv --run monday
      knndb explain monday 2
    """
    ctx.obj = {option: value for option, value in access.items() if value is not None}


@contextmanager
def database(writes: bool = False, shows_progress: bool = True) -> Iterator["Database"]:
    """Commands that only read share the file with each other."""
    access = click.get_current_context().obj
    if "threads" in access:  # NumPy and Arrow read these when they are imported
        os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(access["threads"])
    from knndb.api.database import Database

    with _progress_bar(shows_progress) as progress, Database(**access, read_only=not writes, progress=progress) as db:
        yield db


@contextmanager
def _progress_bar(is_wanted: bool) -> Iterator[Callable[[str, int, int], None] | None]:
    if not (is_wanted and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        line = bar.add_task("", visible=False)

        def show(task: str, done: int, total: int) -> None:
            is_new = task != bar.tasks[0].description or done == 0
            is_visible = total >= _FEWEST_STEPS and done < total
            if is_new:  # or its time left would be worked out from the speed of the task before
                bar.reset(line, description=task, total=total, completed=done, visible=is_visible)
            else:
                bar.update(line, total=total, completed=done, visible=is_visible)

        yield show


def say(*messages: str) -> None:
    for message in messages:
        click.echo(printable(message), err=True)

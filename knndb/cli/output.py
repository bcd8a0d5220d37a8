"""`--format` and `-o`, for every command that prints rows."""

import functools
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from knndb.cli.root import database, say
from knndb.common.errors import KnnError, UsageError

if TYPE_CHECKING:
    from knndb.results.tables import Table

_BY_EXTENSION = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".txt": "table",
    ".html": "html",
    ".htm": "html",
}
_ROWS_ON_A_TERMINAL = 1000


def prints_rows(command: Callable[..., Any]) -> Callable[..., None]:
    """Have a command's result written where, and how, the user asked."""

    @click.option(
        "--format",
        "format_",
        type=click.Choice(["table", "csv", "json", "jsonl"]),
        help="Default: table on a terminal, else csv.",
    )
    @click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Write to a .csv, .tsv, .json, .jsonl, .parquet, .xlsx or .txt file.",
    )
    @functools.wraps(command)
    def run(format_: str | None, output: Path | None, **options: Any) -> None:
        output = None if output == Path("-") else output
        if options.get("show_sql"):
            _show_sql(command, options, asks_for_rows=bool(format_ or output))
            return
        if output is not None:
            format_ = _file_format(output, format_)
        for path in filter(None, [output, options.get("plot")]):
            check_destination(Path(path))
        result = command(**options)
        if result is not None:
            emit(result, format_, output)

    return run


def _show_sql(command: Callable[..., "Table"], options: dict[str, Any], asks_for_rows: bool) -> None:
    if asks_for_rows:
        raise UsageError("--show-sql prints a SELECT, not rows, so it takes no --format or -o. Save it with > FILE.")
    result = command(**options)
    click.echo(str(result))
    say(*result.notes)


def _file_format(path: Path, asked: str | None) -> str:
    by_extension = _BY_EXTENSION.get(path.suffix.lower())
    if by_extension == "html" and click.get_current_context().command.name != "explain":
        raise UsageError("Only `explain` writes a page. For rows, use a file such as .csv or .xlsx.")
    if by_extension in ("parquet", "xlsx", "html"):
        return by_extension
    if asked is None and by_extension is None and path.suffix:
        raise UsageError(
            f"-o cannot tell a format from {path.suffix!r}. Use one of {', '.join(_BY_EXTENSION)}, or add --format."
        )
    return asked or by_extension or "csv"


def check_destination(path: Path) -> None:
    """Before any work is done: an output must be writable, and must not be the database, an input or a source."""
    for other, what in _files_in_use().items():
        if _would_overwrite(path, other):
            raise KnnError(f"{path} is {what}, and will not be overwritten. Choose another name.")
    if not (path.exists() or os.access(path.parent, os.W_OK)):
        raise KnnError(f"Cannot write {path}: there is no folder {path.parent}, or it is read-only.")
    if path.is_file():
        with database() as db:
            db.check_output(path)


def _files_in_use() -> dict[Path, str]:
    """The files and folders that this command reads, and what each is."""
    from knndb.options.sources import as_list
    from knndb.readers import files_of

    context = click.get_current_context()
    own_file = Path(context.obj["path"]).expanduser()
    in_use = {own_file: "the database", Path(f"{own_file}.wal"): "the database's log"}
    for parameter in context.command.params:
        if parameter.metavar in ("FILE", "[FILE]"):
            for source in as_list(context.params[str(parameter.name)] or ()):
                in_use.update(dict.fromkeys(files_of(source), "an input"))
    return in_use


def _would_overwrite(path: Path, other: Path) -> bool:
    if path.resolve() == other.resolve():
        return True
    if other.is_dir():
        return path.exists() and other.resolve() in path.resolve().parents
    return path.is_file() and other.exists() and path.samefile(other)


def is_terminal() -> bool:
    return sys.stdout.isatty()


def emit(result: "Table", format_: str | None, output: Path | None) -> None:
    from knndb.cli import writers
    from knndb.results.tables import Report, section_lines

    width = shutil.get_terminal_size((100, 24)).columns
    if output is not None:
        writers.write_file(result, output, str(format_))
    elif format_ is None and is_terminal():
        sys.stdout.writelines(f"{line}\n" for line in result.lines(width, _ROWS_ON_A_TERMINAL))
    else:
        writers.write_text(result, sys.stdout, format_ or "csv", width)
    sys.stdout.flush()
    is_piped = format_ is None and not is_terminal()
    if isinstance(result, Report) and format_ != "html" and (output is not None or is_piped):
        # The rows went to a program or a file; the rest of the report is for whoever is watching.
        rest = [each for each in result.sections if isinstance(each, str) or each.to_arrow() is not result.to_arrow()]
        say(*section_lines(rest, width))
    say(*section_lines(result.notes, width))

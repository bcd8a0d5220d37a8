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

_BY_EXTENSION = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_BY_EXTENSION |= {".parquet": "parquet", ".xlsx": "xlsx", ".txt": "table"}
_ROWS_ON_A_TERMINAL = 1000


def prints_rows(command: Callable[..., "Table"]) -> Callable[..., None]:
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
        if output is not None:
            format_ = _file_format(output, format_)
        for path in filter(None, [output, options.get("plot")]):
            check_destination(Path(path))
        _emit(command(**options), format_, output)

    return run


def _file_format(path: Path, asked: str | None) -> str:
    by_extension = _BY_EXTENSION.get(path.suffix.lower())
    if by_extension in ("parquet", "xlsx") or asked is None:
        if by_extension is None and path.suffix:
            raise UsageError(
                f"-o cannot tell a format from {path.suffix!r}. Use one of {', '.join(_BY_EXTENSION)}, or add --format."
            )
        return by_extension or "csv"
    return asked


def check_destination(path: Path) -> None:
    """Before any work is done: an output must be writable, and must not be the database, an input or a source."""
    from knndb.readers import files_of

    context = click.get_current_context()
    given = [context.params.get(name) or () for name in ("source", "sources", "table_file")]
    sources = [source for each in given for source in ([each] if isinstance(each, str) else each)]
    own_file = Path(context.obj["path"]).expanduser()
    guarded = {own_file: "the database", Path(f"{own_file}.wal"): "the database's log"}
    guarded |= {file: "an input" for source in sources for file in files_of(source)}
    for other, what in guarded.items():
        is_same_file = path.is_file() and other.exists() and path.samefile(other)
        if (
            is_same_file
            or path.resolve() == other.resolve()
            or (other.is_dir() and path.exists() and other.resolve() in path.resolve().parents)
        ):
            raise KnnError(f"{path} is {what}, and will not be overwritten. Choose another name.")
    if not (path.exists() or os.access(path.parent, os.W_OK)):
        raise KnnError(f"Cannot write {path}: there is no folder {path.parent}, or it is read-only.")
    if path.is_file():
        with database() as db:
            db.check_output(path)


def is_terminal() -> bool:
    return sys.stdout.isatty()


def _emit(result: "Table", format_: str | None, output: Path | None) -> None:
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
    if isinstance(result, Report) and (output is not None or (format_ is None and not is_terminal())):
        # The rows went to a program or a file; the rest of the report is for whoever is watching.
        rest = [each for each in result.sections if isinstance(each, str) or each.to_arrow() is not result.to_arrow()]
        say(*section_lines(rest, width))
    say(*section_lines(result.notes, width))

"""`sql` without a statement. Each one opens the file and closes it again."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from knndb.cli.output import emit
from knndb.cli.root import database, say
from knndb.common.errors import KnnError
from knndb.storage.tokens import is_ended

_FAREWELLS = ("exit", "quit")
_KEYWORDS = "SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT JOIN USING DISTINCT DESCRIBE SUMMARIZE QUALIFY nearest"
_NAMES = """
    SELECT unnest([table_name, column_name]) AS name FROM duckdb_columns() WHERE schema_name = 'main' AND NOT internal
    UNION SELECT dataset FROM datasets
    UNION (SELECT run FROM runs ORDER BY created_at DESC LIMIT 100)
"""


def converse(format_: str | None) -> None:
    """A mistake that is typed can be tried again, but one in a script ends it."""
    if not sys.stdin.isatty():
        for statement in _piped():
            _answer(statement, format_)
        return
    with database() as db:
        words = sorted({*_KEYWORDS.split(), *db.sql(_NAMES)["name"]})
    completer = WordCompleter([word for word in words if word.isprintable()], ignore_case=True)
    session: PromptSession[str] = PromptSession(history=_history(), completer=completer, complete_while_typing=False)
    say("End a statement with ; and leave with Ctrl-D. Tab completes names, and SHOW TABLES; lists the views.")
    while True:
        try:
            _answer(_typed(session), format_)
        except KnnError as error:
            say(f"Error: {error}")
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _answer(statement: str, format_: str | None) -> None:
    with database() as db:
        rows = db.sql(statement)
    emit(rows, format_, output=None)


def _typed(session: PromptSession[str]) -> str:
    text = ""
    while not is_ended(text):
        text += session.prompt("   ... " if text.strip() else "knndb> ") + "\n"
        if text.strip().rstrip(";").lower() in _FAREWELLS:
            raise EOFError
    return text


def _piped() -> Iterator[str]:
    text = ""
    for line in sys.stdin:
        text += line
        if is_ended(text):
            yield text
            text = ""
    if text.strip():
        yield text


def _history() -> History:
    """Statements hold values, so only the user may read them."""
    path = Path(click.get_app_dir("knndb"), "sql_history")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        return FileHistory(path)
    return InMemoryHistory()

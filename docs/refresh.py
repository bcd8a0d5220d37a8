"""Runs the examples in the docs, and writes what they print into them. `make docs` calls this.

A page's blocks run in order, in a folder of their own that holds examples/:
`console` has commands and their output, `sh` has commands, and `python` and `sql` are what they say.
tests/test_docs.py fails if a page is not as this would leave it. A `console learned` block must only run there,
because another kind of processor rounds a fit in another way.
"""

import contextlib
import os
import re
import runpy
import shlex
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import click
import duckdb
from click.testing import CliRunner

from knndb.cli import cli, output

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT / "docs" / "commands.md"
API_REFERENCE = ROOT / "docs" / "api.md"
api_page = runpy.run_path(str(ROOT / "docs" / "api_page.py"))
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {REFERENCE, API_REFERENCE})]


def on_a_terminal(line):
    line = line.replace("\\\n", "")
    with mock.patch.object(output, "is_terminal", lambda: True), mock.patch.dict(os.environ, COLUMNS="80"):
        result = CliRunner().invoke(cli, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    return result.output


def run_both_ways(select):
    """Through `knndb sql`, and in a read-only DuckDB client."""
    result = CliRunner().invoke(cli, ["sql", select, "--format", "jsonl"], catch_exceptions=False)
    assert result.exit_code == 0, f"{select}\n{result.output}"
    with duckdb.connect("knndb.duckdb", read_only=True) as client:
        rows = client.sql(select).fetchall()
    assert rows, f"no rows from {select}"
    assert len(result.stdout.splitlines()) == len(rows), select


def refreshed(page, keep_learned=False):
    """Call this in an empty folder."""
    shutil.copytree(ROOT / "examples", "examples")
    variables = {}

    def run(block):
        language, is_learned, body = block.groups("")
        lines = re.findall(r"^(?:\$ )?(knndb (?:.*\\\n)*.*)", body, re.MULTILINE)
        if language == "console":
            printed = "".join(f"$ {line}\n{on_a_terminal(line)}" for line in lines)
            body = body if is_learned and keep_learned else printed
        elif language == "sh":
            for line in lines:
                on_a_terminal(line)
        elif language == "python":
            exec(body, variables)
        else:
            run_both_ways(body)
        return f"```{language}{is_learned}\n{body}```"

    return re.sub(r"```(console|sh|python|sql)( learned)?\n(.*?)```", run, page.read_text(), flags=re.DOTALL)


def commands(group=cli, path="knndb"):
    yield path, group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, f"{path} {name}")


def reference():
    sections = ["# Commands\n\nMade from the commands' own `--help` by `make docs`."]
    for path, command in commands():
        text = command.get_help(click.Context(command, info_name=path, terminal_width=100, **cli.context_settings))
        sections.append(f"## {path}\n\n```text\n{text}\n```")
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference())
    API_REFERENCE.write_text(api_page["page"]())
    for each in PAGES:
        if each.name != "spark.md":  # `make test-spark` runs that one
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                each.write_text(refreshed(each))
                for picture in re.findall(r"pictures/([\w-]+\.png)", each.read_text()):
                    if Path(picture).exists():
                        shutil.copy(picture, ROOT / "docs" / "pictures")

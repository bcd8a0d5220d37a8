"""Every example in the docs, in the help and in the docstrings runs, and prints what is shown."""

import doctest
import importlib
import re
import runpy
import socket

import pytest
from click.testing import CliRunner
from conftest import ROOT, run

import knndb
from knndb.cli import cli

pytestmark = pytest.mark.thorough

docs = runpy.run_path(str(ROOT / "docs" / "refresh.py"))
METHODS = docs["api_page"]["commands"]()
PAGES = [
    pytest.param(page, id=page.name, marks=[pytest.mark.spark] * (page.name == "spark.md")) for page in docs["PAGES"]
]


@pytest.mark.parametrize("page", PAGES)
def test_page_is_up_to_date(page):
    assert docs["refreshed"](page, keep_learned=True) == page.read_text(), "run `make docs`"
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


def test_command_reference_is_up_to_date():
    assert docs["reference"]() == docs["REFERENCE"].read_text(), "run `make docs`"


@pytest.mark.parametrize(
    ("path", "command"), list(docs["commands"]()), ids=lambda each: each if isinstance(each, str) else ""
)
def test_help_has_an_example_that_runs(stored, path, command, monkeypatch):
    examples = re.findall(r"^ *(knndb .*)", command.help, re.MULTILINE)
    assert any(example.startswith(path) for example in examples)
    if path == "knndb":
        stored.unlink()
    elif path.startswith("knndb weights"):
        run("weights set penguins bills year=0")
    elif path == "knndb serve":  # it would run for ever
        monkeypatch.setattr("knndb.server.app._listening", lambda *_: socket.create_server(("127.0.0.1", 0)))
        monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    elif path.startswith("knndb models"):
        run("tune penguins -k 1 --metric mixed --scale std --no-vdm --equal-weights --save best")
    for example in examples:
        docs["on_a_terminal"](example)


@pytest.mark.parametrize("module", ["knndb", "knndb.sklearn"])
def test_docstring_examples(module):
    results = doctest.testmod(importlib.import_module(module))
    assert results.attempted > 0 == results.failed


def test_api_reference_is_up_to_date():
    assert docs["api_page"]["page"]() == docs["API_REFERENCE"].read_text(), "run `make docs`"


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if ">>>" in method.__doc__])
def test_method_examples(stored, name):
    with knndb.open() as db:
        example = doctest.DocTestParser().get_doctest(METHODS[name].__doc__, {"db": db}, name, None, 0)
        assert doctest.DocTestRunner().run(example).failed == 0


def test_shell_completion():
    asked = {"_KNNDB_COMPLETE": "bash_complete", "COMP_WORDS": "knndb classify d --metric he", "COMP_CWORD": "4"}
    assert CliRunner().invoke(cli, prog_name="knndb", env=asked).output == "plain,heom\n"

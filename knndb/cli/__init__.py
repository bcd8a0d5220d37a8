"""The command line. It parses options, calls the Python API and prints; it holds no logic."""

import gc
import importlib.abc
import io
import sys

from knndb.cli import datasets, methods, runs, searches, weights
from knndb.cli.root import cli

for module in datasets, searches, methods, weights, runs:
    for command in module.COMMANDS:
        cli.add_command(command)


class _WithoutPandas(importlib.abc.MetaPathFinder):
    """pyarrow imports pandas if it can. No command needs it, and it would double the time to start."""

    def find_spec(self, fullname: str, *_: object, **__: object) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(name=fullname)


def main() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace", write_through=False
        )
    cli(prog_name="knndb")

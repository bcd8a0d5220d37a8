"""The command line. It parses options, calls the Python API and prints; it holds no logic."""

import atexit
import gc
import io
import sys

from knndb.cli import datasets, methods, runs, searches, serving, weights
from knndb.cli.root import cli

for module in datasets, searches, methods, weights, runs, serving:
    for command in module.COMMANDS:
        cli.add_command(command)


class _WithoutPandas:
    """pyarrow imports pandas if it can. Only Spark needs it, and it would double the time to start."""

    def find_spec(self, fullname: str, *_: object, **__: object) -> None:
        if fullname == "pandas" and "pyspark" not in sys.modules:
            raise ModuleNotFoundError(name=fullname)


def main() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    # Imports make many objects and no garbage, so Python need not look for any, then or at exit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", write_through=False)
    cli(prog_name="knndb")

"""The Parquet files by which examples, index and queries reach Spark's workers."""

import hashlib
import itertools
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from knndb.common.errors import KnnError

_ROWS_PER_FILE = 100_000
_FEWEST_FILES = 8


class Staging:
    """Files for one command lie in a folder that goes with it. Those to be reused move out once whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._scratch = folder / f"knndb-job-{secrets.token_hex(8)}"
        self._numbers = itertools.count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    def write(self, table: pa.Table) -> Path:
        """Rows are dealt out in turn, so that a crowd of like rows is spread over all the files."""
        path = self._scratch / str(next(self._numbers))
        files = max(1, min(len(table), _FEWEST_FILES), -(-len(table) // _ROWS_PER_FILE))
        try:
            path.mkdir(parents=True)
            for number in range(files):
                pyarrow.parquet.write_table(
                    table.take(np.arange(number, len(table), files)), path / f"{number}.parquet"
                )
        except OSError as error:
            raise KnnError(f"Cannot stage files in {self._folder}: {error.strerror or error}") from error
        return path

    def write_once(self, identity: object, table: Callable[[], pa.Table]) -> Path:
        path = self._folder / f"knndb-{hashlib.sha256(repr(identity).encode()).hexdigest()[:24]}"
        if not path.is_dir():
            try:
                self.write(table()).rename(path)
            except OSError:
                if not path.is_dir():  # otherwise another command has just staged the same
                    raise
        return path

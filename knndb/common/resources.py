"""How much of the machine a command may use, and how it shows its progress."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from knndb.common.errors import UsageError

Progress = Callable[[str, int, int], None]

_PREFIXES = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_ASSUMED_MACHINE = 8 * 10**9
_MEMORY_PER_BATCH_CELL = 700
_FEWEST_BATCH_CELLS, _MOST_BATCH_CELLS = 100_000, 3_000_000
_WIDE_BATCH_ROWS = 10_000
_MOST_SPOOL_BYTES = 100_000_000
_SEARCH_BYTES_PER_THREAD = 150_000_000


@dataclass(frozen=True)
class Resources:
    """`memory` is in bytes, for the whole command. Half is DuckDB's, and the rest is for batches and arrays."""

    memory: int
    threads: int
    progress: Progress | None = None

    @property
    def database_memory(self) -> int:
        return self.memory // 2

    @property
    def search_memory(self) -> int:
        """DuckDB's part in a search of more examples than fit. It would fill any more with blocks that it has read."""
        wanted = max(self.memory // 3, self.threads * _SEARCH_BYTES_PER_THREAD)
        return min(wanted, self.database_memory)

    @property
    def batch_cells(self) -> int:
        """How many cells to read or convert at once. A few batches are alive at a time, each in several forms."""
        return min(max(self.memory // _MEMORY_PER_BATCH_CELL, _FEWEST_BATCH_CELLS), _MOST_BATCH_CELLS)

    @property
    def spool_bytes(self) -> int:
        """How much of what waits its turn stays in memory, and does not go to a temporary file."""
        return min(self.memory // 25, _MOST_SPOOL_BYTES)

    @property
    def result_bytes(self) -> int:
        """How much of a result stays in memory. The rest is mapped from a temporary file."""
        return self.memory // 10

    def batch_rows(self, columns: int) -> int:
        """Each column costs some time in every batch, so a wide table takes more cells, if there is room."""
        cells = self.batch_cells
        if cells == _MOST_BATCH_CELLS:
            cells = min(max(cells, _WIDE_BATCH_ROWS * columns), self.memory // _MEMORY_PER_BATCH_CELL)
        return max(1, cells // max(columns, 1))

    def report(self, task: str, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(task, done, total)


def memory_in_bytes(size: str | None) -> int:
    """By default, half of the machine's."""
    if size is None:
        return _machine_memory() // 2
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *([kmgt]?)(i?)b?", str(size).strip().lower())
    if match is None or float(match[1]) == 0:
        raise UsageError(f"--memory takes a size such as 4GB, not {size!r}.")
    base = 1024 if match[3] else 1000
    return int(float(match[1]) * base ** _PREFIXES[match[2]])


def _machine_memory() -> int:
    if not hasattr(os, "sysconf"):
        return _ASSUMED_MACHINE
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

"""What every reader is told."""

from collections.abc import Collection
from dataclasses import dataclass

from knndb.common.resources import Resources
from knndb.options.sources import ReadOptions


@dataclass(frozen=True)
class ReadRequest:
    """The arguments of `readers.batches`."""

    options: ReadOptions
    resources: Resources
    expected: Collection[str]
    as_queries: bool

    def report(self, done: int, total: int, *, rows: int, columns: int) -> None:
        """Show progress, once the rows so far are more than one batch."""
        if rows > self.resources.batch_rows(columns):
            self.resources.report("Reading", done, total)

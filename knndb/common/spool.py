"""Tables that wait their turn: the first in memory, and those past an allowance in a temporary file."""

import mmap
import tempfile
import threading
from typing import IO, Self

import pyarrow as pa

from knndb.common.arrays import from_bytes


class Spool:
    def __init__(self, allowance: int) -> None:
        """`allowance` is in bytes."""
        self._allowance = allowance
        self._entries: list[pa.Table | tuple[int, int]] = []  # a table, or where it starts and ends in the file
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            self._file.close()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, table: pa.Table) -> int:
        """Returns the table's number."""
        self._allowance -= table.nbytes
        is_held = self._allowance >= 0 or not self._entries
        self._entries.append(table if is_held else self._written(table))
        return len(self._entries) - 1

    def __getitem__(self, number: int) -> pa.Table:
        entry = self._entries[number]
        if isinstance(entry, pa.Table):
            return entry
        assert self._file is not None
        start, end = entry
        with self._lock:
            self._file.seek(start)
            data = self._file.read(end - start)
        return from_bytes(data)

    def joined(self) -> pa.Table:
        """All the tables as one, which outlives the spool. What is in the file is mapped, so it may be of any size."""
        tables = []
        mapped = (
            None if self._file is None else pa.py_buffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ))
        )
        for entry in self._entries:
            if isinstance(entry, pa.Table):
                tables.append(entry)
            elif mapped is not None:
                tables.append(from_bytes(mapped[entry[0] : entry[1]]))
        if len(tables) == 1:
            return tables[0]
        # Whole numbers in one table may stand beside fractions in another.
        schema = pa.unify_schemas([table.schema for table in tables], promote_options="permissive")
        return pa.concat_tables([table.cast(schema, safe=False) for table in tables])

    def _written(self, table: pa.Table) -> tuple[int, int]:
        with self._lock:
            self._file = self._file or tempfile.TemporaryFile(prefix="knndb-")  # noqa: SIM115
            start = self._file.seek(0, 2)
            with pa.ipc.new_stream(self._file, table.schema) as writer:
                writer.write_table(table)
            self._file.flush()
            return start, self._file.tell()

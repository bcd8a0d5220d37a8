"""A temporary file that holds Arrow streams one after another."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from knndb.common.errors import KnnError, first_line


class Span(NamedTuple):
    """Where a stream lies in the file."""

    start: int
    length: int


class StreamFile:
    """One thread writes. Any thread may read what has been written."""

    def __init__(self, folder: Path, writing: pa.NativeFile, reading: pa.NativeFile) -> None:
        self.folder = folder
        self._writing = writing
        self._reading = reading

    def write(self, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Span:
        start = self._writing.tell()
        writer = pa.ipc.new_stream(self._writing, schema)
        for batch in batches:
            with _needing_room():
                writer.write_batch(batch)
        with _needing_room():
            writer.close()
        return Span(start, self._writing.tell() - start)

    def read(self, span: Span) -> pa.RecordBatchReader:
        return pa.ipc.open_stream(self._reading.get_stream(*span))

    def put(self, batch: pa.RecordBatch) -> Span:
        return self.write(batch.schema, [batch])

    def get(self, span: Span) -> pa.RecordBatch:
        # Read at one go, since most are small.
        return pa.ipc.open_stream(self._reading.get_stream(*span).read_buffer(span.length)).read_next_batch()


@contextmanager
def temporary_stream_file() -> Iterator[StreamFile]:
    with _needing_room():
        temporary = tempfile.TemporaryDirectory(prefix="knndb-staging-")
    with temporary as folder:
        path = str(Path(folder) / "staged.arrows")
        with _needing_room():
            writing = pa.OSFile(path, "wb")
        with writing, pa.OSFile(path) as reading:
            yield StreamFile(Path(folder), writing, reading)


def no_room(error: Exception) -> KnnError:
    return KnnError(
        "A long source is kept in the temporary folder while it is read, and that could not be written to. "
        f"Make room in {tempfile.gettempdir()}, or set TMPDIR to a folder on a larger disk. {first_line(error)}"
    )


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise no_room(error) from error

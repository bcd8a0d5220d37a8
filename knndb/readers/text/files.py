"""A text file as blocks of whole lines in UTF-8, however it is compressed and encoded."""

import bz2
import codecs
import gzip
import io
import lzma
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from knndb.common.errors import KnnError, first_line

BLOCK_BYTES = 1 << 22
START_BYTES = 1 << 20
_COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)

_Opener = Callable[[], IO[bytes]]


class Block(NamedTuple):
    data: bytes
    bytes_read: int  # of the file as it is stored


class TextFile:
    """Can be read as often as needed."""

    def __init__(self, origin: str, opener: _Opener, encoding: str | None) -> None:
        self.origin = origin
        self._opener, self._encoding = opener, encoding
        name = Path(origin.lower())
        self._compression = _COMPRESSIONS.get(name.suffix)
        self.suffix = Path(name.stem).suffix if self._compression else name.suffix
        with opener() as file:
            self.size = file.seek(0, io.SEEK_END)
        self._first_blocks, self._is_short = self._read_start()
        start = b"".join(block.data for block in self._first_blocks)
        self.start = start[:START_BYTES].decode(errors="ignore")

    def blocks(self) -> Iterator[Block]:
        """At least one."""
        return iter(self._first_blocks) if self._is_short else self._read()

    def whole(self) -> str:
        return "".join(block.data.decode() for block in self.blocks())

    def _read_start(self) -> tuple[list[Block], bool]:
        """The first blocks, and whether they are all."""
        blocks: list[Block] = []
        length = 0
        for block in self._read():
            if length >= START_BYTES:
                return blocks, False
            blocks.append(block)
            length += len(block.data)
        return blocks, True

    def _read(self) -> Iterator[Block]:
        with self._opener() as stored:
            file = self._compression.open(stored) if self._compression else stored
            try:
                for number, lines in enumerate(_whole_lines(_as_utf8(file, self._encoding))):
                    yield Block(lines.removeprefix(codecs.BOM_UTF8) if number == 0 else lines, stored.tell())
            except (LookupError, UnicodeError) as error:
                raise KnnError(f"Cannot decode {self.origin} ({_cause(error)}). Check --encoding.") from error


@contextmanager
def open_text(path: Path | None, encoding: str | None) -> Iterator[TextFile]:
    """`path` is None for standard input."""
    with ExitStack() as stack:
        if path is None:
            yield TextFile("standard input", _copy_of(sys.stdin.buffer, stack), encoding)
        elif path.is_file():
            yield TextFile(str(path), lambda: path.open("rb"), encoding)
        else:
            yield TextFile(str(path), _copy_of(stack.enter_context(path.open("rb")), stack), encoding)


def _copy_of(pipe: IO[bytes], stack: ExitStack) -> _Opener:
    """A pipe can be read only once, but a row of totals is checked by reading the rows above it again."""
    start = pipe.read(BLOCK_BYTES)
    if len(start) < BLOCK_BYTES:
        return lambda: io.BytesIO(start)
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="knndb-")), "input")
    with copy.open("wb") as file:
        file.write(start)
        shutil.copyfileobj(pipe, file)
    return lambda: copy.open("rb")


def _as_utf8(file: IO[bytes], encoding: str | None) -> Iterator[bytes]:
    """ASCII reads the same in whatever may be guessed, so the guess waits for the first block that is not."""
    data = file.read(BLOCK_BYTES)
    while data and encoding is None and data.isascii():
        yield data
        data = file.read(BLOCK_BYTES)
    if not data:
        return
    import ftfy

    if encoding is None:
        data += _rest_of_character(data, file)
        encoding = ftfy.guess_bytes(data)[1]
    codec = _codec(encoding, data)
    decoder = codec.incrementaldecoder()
    while data:
        text = decoder.decode(data)
        yield data if codec.name == "utf-8" else text.encode(errors="replace")
        data = file.read(BLOCK_BYTES)
    yield decoder.decode(b"", final=True).encode(errors="replace")


def _rest_of_character(data: bytes, file: IO[bytes]) -> bytes:
    """Half a character would spoil the guess. Two bytes at a time keep UTF-16 whole too."""
    rest = bytearray()
    while not data[-1:].isascii():
        data = file.read(2)
        rest += data
    return bytes(rest)


def _codec(encoding: str, start: bytes) -> codecs.CodecInfo:
    "".encode(encoding)  # refuses codecs that are not for text, such as hex
    codec = codecs.lookup(encoding)
    # Without a mark, Python takes these for little-endian when it decodes them whole, but not in parts.
    if codec.name in ("utf-16", "utf-32") and not start.startswith(_BYTE_ORDER_MARKS):
        return codecs.lookup(f"{codec.name}-le")
    return codec


def _cause(error: Exception) -> str:
    """Python's own message gives a position within the block, which would mislead."""
    if not isinstance(error, UnicodeDecodeError):
        return first_line(error)
    around = error.object[max(error.start - 20, 0) : error.end + 20]
    return f"the byte {error.object[error.start]:#04x} in {repr(around).removeprefix('b')} is not {error.encoding}"


def _whole_lines(parts: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut at the ends of lines only. A short file stays in one piece."""
    held: list[bytes | memoryview] = []
    for part in parts:
        end = _end_of_first_line(part) if held else 0
        if end:
            yield b"".join([*held, part[:end]])
            held = []
        held.append(memoryview(part)[end:])
    yield b"".join(held)


def _end_of_first_line(part: bytes) -> int:
    """0 if no line ends. A carriage return at the very end may be half of a line break."""
    if b"\n" in part:
        return part.index(b"\n") + 1
    return part.find(b"\r", 0, -1) + 1

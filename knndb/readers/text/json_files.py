"""JSON Lines, which streams, and JSON documents, which are read whole."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from knndb.common.errors import KnnError
from knndb.readers.request import ReadRequest
from knndb.readers.sheet import Sheet
from knndb.readers.text.files import TextFile
from knndb.readers.text.json_layouts import from_document, from_lists, from_rows
from knndb.readers.typed.records import JsonFloat, JsonInteger, from_named, names_in

# Within one document, a comma would stand between these brackets.
_BETWEEN_DOCUMENTS = re.compile(r"[}\]][ \t]*[\r\n]\s*[{\[]")
_BLANKS = re.compile(r"\s*")


def read_json(text: TextFile, reading: ReadRequest) -> Iterable[Sheet]:
    if _BETWEEN_DOCUMENTS.search(text.start):
        return _read_lines(text, reading)
    documents = _Parser(text.origin).documents(text.whole(), is_last=True)
    if len(documents) == 1 and isinstance(documents[0], dict | list):
        return [from_document(text.origin, documents[0], reading.options.table, reading.expected)]
    return [from_rows(text.origin, documents)]


def _read_lines(text: TextFile, reading: ReadRequest) -> Iterator[Sheet]:
    """Each line is an object, or each is a list."""
    parser = _Parser(text.origin)
    rows: list[Any] = []
    names: list[str] = []
    width = None  # of lists
    rows_before = 0
    for block in text.blocks():
        rows += parser.documents(block.data.decode(), is_last=False)
        if rows and rows_before == 0 and isinstance(rows[0], list):
            width = len(rows[0])
        if width is None:
            names = names_in(text.origin, rows, rows_before, names)
            sheet = from_named(text.origin, rows, names, rows_before)
        else:
            sheet = from_lists(text.origin, rows, width, rows_before=rows_before)
        rows_before += len(sheet)
        reading.report(block.bytes_read, text.size, rows=rows_before, columns=len(sheet.names))
        if len(sheet):  # objects without names wait for one that has some
            rows = []
            yield sheet
    parser.documents("", is_last=True)
    if rows_before == 0:
        yield sheet


class _Parser:
    """The values that stand one after another in a text. Numbers stay as written."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._decoder = json.JSONDecoder(parse_float=JsonFloat, parse_int=JsonInteger, object_pairs_hook=self._object)
        self._unfinished = ""
        self._lines_before = 0

    def documents(self, lines: str, is_last: bool) -> list[Any]:
        """The values that end within these lines."""
        text = self._unfinished + lines
        documents = []
        position = _after_blanks(text, 0)
        try:
            while position < len(text):
                document, end = self._decoder.raw_decode(text, position)
                documents.append(document)
                position = _after_blanks(text, end)
        except json.JSONDecodeError as error:
            if is_last or error.pos < len(text):
                place = f"line {self._lines_before + error.lineno} column {error.colno}"
                raise KnnError(f"{self._origin} is not valid JSON: {error.msg}: {place}") from error
        except RecursionError as error:
            raise KnnError(f"{self._origin} is not valid JSON: {error}") from error
        # Blanks keep the columns of the first line right for a later message.
        line_start = text.rfind("\n", 0, position) + 1
        self._unfinished = " " * (position - line_start) + text[position:]
        self._lines_before += text.count("\n", 0, position)
        return documents

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            raise KnnError(f"{self._origin}: an object repeats a name among {[name for name, _ in pairs]!r:.80}.")
        return record


def _after_blanks(text: str, position: int) -> int:
    blanks = _BLANKS.match(text, position)
    return blanks.end() if blanks else position

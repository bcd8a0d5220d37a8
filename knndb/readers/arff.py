"""Weka's ARFF, in its dense form."""

import re

import numpy as np
import pyarrow as pa

from knndb.errors import KnnError
from knndb.readers.sheet import Sheet, trimmed

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_FIELD = re.compile(rf"""[ ]*+({_QUOTED}|[^,\t%'"]*+)[ ]*+(\s*+,\s*+|\t\s*+(?!%)|\s*+(?:%.*)?$)""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_TYPES = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": None, "date": None}


def read_arff(origin: str, text: str) -> Sheet:
    names: list[str] = []
    types: dict[str, str] = {}
    rows, row_numbers = [], []
    in_data = False
    for number, line in enumerate(map(str.strip, re.split(r"\r\n|\r|\n", text)), start=1):
        place = f"{origin}, row {number}"
        if not line or line.startswith("%"):
            continue
        if in_data:
            rows.append(_row(place, line, len(names)))
            row_numbers.append(number)
        elif declaration := _ATTRIBUTE.fullmatch(line):
            names.append(_unquoted(declaration[1]).strip())
            if declared := _type(place, declaration[2]):
                types[names[-1]] = declared
        elif line.lower().startswith("@data"):
            in_data = True
        elif not line.lower().startswith("@relation"):
            raise KnnError(f"{place}: expected @relation, @attribute or @data, but found {line[:60]!r}.")
    if not (in_data and names):
        raise KnnError(f"{origin} is not a whole ARFF file: it needs @attribute lines, then @data.")
    columns = [trimmed(pa.array([row[at] for row in rows], pa.string())) for at in range(len(names))]
    return Sheet(origin, names, columns, np.array(row_numbers), declared_types=types, decimal_points=types.keys())


def _type(place: str, declaration: str) -> str | None:
    if declaration.startswith("{"):
        return "nominal"
    word = re.split(r"[\s%\[(]", declaration)[0].lower()
    if word not in _TYPES:
        raise KnnError(f"{place}: the ARFF type {word!r} is not supported.")
    return _TYPES[word]


def _row(place: str, line: str, width: int) -> list[str]:
    if line.startswith("{"):
        raise KnnError(f"{place}: sparse ARFF is not supported. Use Weka's SparseToNonSparse filter first.")
    values, position = [], 0
    while field := _FIELD.match(line, position):
        values.append(_unquoted(field[1]))
        position = field.end()
        if position == len(line) and "," not in field[2].partition("%")[0]:
            break
    else:
        raise KnnError(f"{place}: a quote is out of place or never closed in {line[:60]!r}.")
    if len(values) != width:
        raise KnnError(f"{place} has {len(values)} values, but {width} attributes are declared.")
    return values


def _unquoted(token: str) -> str:
    if not re.fullmatch(_QUOTED, token):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])

"""Weka's ARFF, dense or sparse, cut into tokens as Weka cuts it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.common.errors import KnnError
from knndb.common.text import fold
from knndb.readers.sheet import EXAMPLE_WEIGHT, Sheet, trimmed
from knndb.readers.text.java_dates import DatePattern

# Blanks and commas both part tokens. A lone quote is one that is never closed.
_TOKEN = re.compile(r"""[^\x00- ,%'"{}]+|'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[{}'"]""")
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_NUMERIC = ("numeric", "real", "integer")
_MISSING = "?"

_Line = tuple[int, list[str]]


@dataclass
class _Attribute:
    name: str
    type: str | None  # None for a relational attribute
    values: frozenset[str] = frozenset()
    dates: DatePattern | None = None
    omitted: str | None = None  # the value where a sparse row gives none

    def read(self, token: str | None) -> str | None:
        """Raises ValueError for a value that the declaration does not allow."""
        if token is None:
            return self.omitted
        if token == _MISSING or self.type is None:
            return None
        value = _unquoted(token)
        if self.values and value not in self.values:
            raise ValueError(value)
        return value if self.dates is None else self.dates.iso(value)

    @property
    def has_case_twins(self) -> bool:
        return len({fold(value) for value in self.values}) < len({fold(value, True) for value in self.values})


def read_arff(origin: str, text: str) -> Sheet:
    lines = _lines(origin, text)
    attributes, first_line = _header(origin, lines)
    rows: list[Sequence[str | None]] = []
    row_numbers = []
    weights: dict[int, str] = {}
    for number, tokens in _data(first_line, lines):
        place = f"{origin}, row {number}"
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weights[len(rows)] = _unquoted(tokens[-2])
            del tokens[-3:]
        is_sparse = tokens[0] == "{"
        rows.append(_sparse_row(place, tokens, len(attributes)) if is_sparse else _row(place, tokens, len(attributes)))
        row_numbers.append(number)
    columns = [_column(origin, each, [row[at] for row in rows], row_numbers) for at, each in enumerate(attributes)]
    if weights:
        attributes.append(_Attribute(EXAMPLE_WEIGHT, "numeric"))
        columns.append(pa.array([weights.get(row, "1") for row in range(len(rows))], pa.large_string()))
    return Sheet(
        origin,
        [each.name for each in attributes],
        columns,
        np.array(row_numbers),
        declared_types={each.name: each.type for each in attributes if each.type},
        decimal_points={each.name for each in attributes if each.type == "numeric"},
        marks_own_gaps={each.name for each in attributes if each.type == "nominal"},
        case="keep" if any(each.has_case_twins for each in attributes) else None,
        unreadable={
            each.name: "it is relational, with a table in each cell" for each in attributes if each.type is None
        },
    )


def _lines(origin: str, text: str) -> Iterator[_Line]:
    """The number and the tokens of each line that has any. A quoted token keeps its quotes."""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), start=1):
        tokens = _TOKEN.findall(line)
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if "'" in tokens or '"' in tokens:
            raise KnnError(f"{origin}, row {number}: a quote is out of place or never closed in {line[:60]!r}.")
        if tokens:
            yield number, tokens


def _header(origin: str, lines: Iterator[_Line]) -> tuple[list[_Attribute], _Line]:
    """The attributes, and whatever follows @data on its line."""
    attributes: list[_Attribute] = []
    for number, tokens in lines:
        place, keyword = f"{origin}, row {number}", tokens[0].lower()
        if keyword == "@data" and attributes:
            return attributes, (number, tokens[1:])
        if keyword == "@attribute" and len(tokens) > 2:
            attributes.append(_attribute(place, _unquoted(tokens[1]).strip(), tokens[2:]))
            if attributes[-1].type is None:
                _skip_relation(lines, tokens[1])
        elif keyword != "@relation":
            found = " ".join(tokens)[:60]
            raise KnnError(f"{place}: expected @relation, @attribute NAME TYPE or @data, but found {found!r}.")
    raise KnnError(f"{origin} is not a whole ARFF file: it needs @attribute lines, then @data.")


def _skip_relation(lines: Iterator[_Line], name: str) -> None:
    for _, tokens in lines:
        if [token.lower() for token in tokens] == ["@end", name.lower()]:
            return


def _attribute(place: str, name: str, declaration: list[str]) -> _Attribute:
    if declaration[0] == "{":
        if "}" not in declaration:
            raise KnnError(f"{place}: the values of {name!r} need a closing brace on the same line.")
        values = [_unquoted(token) for token in declaration[1 : declaration.index("}")]]
        return _Attribute(name, "nominal", frozenset(values), omitted=values[0] if values else None)
    word = re.split(r"[\[(]", declaration[0])[0].lower()
    if word in _NUMERIC:
        return _Attribute(name, "numeric", omitted="0")
    if word == "string":
        return _Attribute(name, "nominal")
    if word == "relational":
        return _Attribute(name, None)
    if word != "date":
        raise KnnError(f"{place}: the ARFF type {word!r} is not supported.")
    if len(declaration) == 1:  # the default pattern is ISO's
        return _Attribute(name, "datetime", omitted="1970-01-01")
    try:
        dates = DatePattern(_unquoted(declaration[1]))
    except ValueError as error:
        raise KnnError(f"{place}: {error} in a date pattern is not supported. Declare {name!r} a string.") from error
    return _Attribute(name, dates.type, dates=dates, omitted="00:00:00" if dates.type == "time" else "1970-01-01")


def _data(first_line: _Line, lines: Iterator[_Line]) -> Iterator[_Line]:
    if first_line[1]:
        yield first_line
    yield from lines


def _row(place: str, tokens: list[str], width: int) -> Sequence[str | None]:
    if "{" in tokens or "}" in tokens:
        raise KnnError(
            f"{place}: a weight is one number in braces after the values, as {{0.5}}. Quote any other brace."
        )
    if len(tokens) != width:
        raise KnnError(
            f"{place} has {len(tokens)} values, but {width} attributes are declared. "
            "Write ? for a missing value, and quote one that holds a blank."
        )
    return tokens


def _sparse_row(place: str, tokens: list[str], width: int) -> Sequence[str | None]:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise KnnError(f"{place}: a sparse row is pairs of a position and a value, in braces: {{0 1.5, 3 red}}.")
    row: list[str | None] = [None] * width
    for position, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not position.isdecimal() or int(position) >= width or row[int(position)] is not None:
            raise KnnError(f"{place}: {position!r} must be a position from 0 to {width - 1}, given once.")
        row[int(position)] = token
    return row


def _column(origin: str, attribute: _Attribute, tokens: list[str | None], row_numbers: list[int]) -> pa.Array:
    values = {}
    for token in dict.fromkeys(tokens):
        try:
            values[token] = attribute.read(token)
        except (ValueError, OverflowError) as error:
            allowed = "among the values" if attribute.values else "a date in the pattern"
            raise KnnError(
                f"{origin}, row {row_numbers[tokens.index(token)]}: {_unquoted(token or '')!r:.80} is not {allowed} "
                f"declared for {attribute.name!r}. Correct it, or the declaration."
            ) from error
    return trimmed(pa.array([values[token] for token in tokens], pa.large_string()))


def _unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    return re.sub(r"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))", _unescaped, token[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    octal, character = escape.groups()
    return chr(int(octal, 8)) if octal else _ESCAPES.get(character, character)

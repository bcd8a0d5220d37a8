"""A user's SQL as DuckDB's own tokens. DuckDB gives no syntax tree for a PIVOT or an EXPLAIN."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import duckdb

# DuckDB's parser takes these for blanks, but its tokenizer does not.
_UNUSUAL_BLANK = re.compile("[\u00a0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]")


@dataclass(frozen=True)
class Token:
    text: str  # with the blanks after it

    @property
    def name(self) -> str:
        """Without its quotes, of whatever kind."""
        return re.sub(r"\W", "", self.text).lower()

    def is_(self, *texts: str) -> bool:
        return self.text.strip().lower() in texts


def tokenize(sql: str) -> list[Token]:
    """Without comments, and without the semicolons around a statement."""
    return [token for token in _with_semicolons(sql) if not token.is_(";")]


def is_ended(sql: str) -> bool:
    """Whether it ends in a semicolon that is no part of a text or a comment."""
    return any(token.is_(";") for token in _with_semicolons(sql)[-1:])


def _with_semicolons(sql: str) -> list[Token]:
    plain = _UNUSUAL_BLANK.sub(" ", sql)
    encoded = plain.encode()
    starts = [*duckdb.tokenize(plain), (len(encoded), None)]
    tokens: list[Token] = []
    for (start, kind), (end, _) in itertools.pairwise(starts):
        if kind != duckdb.token_type.comment:
            tokens.append(Token(encoded[start:end].decode()))
        elif tokens:
            tokens[-1] = Token(f"{tokens[-1].text} ")
    return tokens


def joined(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens)


def openings(tokens: list[Token]) -> Iterator[tuple[Token, int]]:
    """The token before each opening bracket, and the bracket's position."""
    for position, (before, token) in enumerate(itertools.pairwise(tokens), start=1):
        if token.is_("("):
            yield before, position


def closing(tokens: list[Token], opening: int) -> int:
    """The position of the bracket that closes the one at `opening`."""
    depth = 0
    for position in range(opening, len(tokens)):
        if tokens[position].is_("("):
            depth += 1
        elif tokens[position].is_(")"):
            depth -= 1
        if depth == 0:
            return position
    return len(tokens)

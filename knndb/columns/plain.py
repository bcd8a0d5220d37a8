"""Plain numbers, such as -1.5 or 2e3: those that Arrow parses, with no help from the rules about text."""

import enum
import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats, Ints, Mask, floats, mask, nullable, text_offsets

_GLANCE = 256
_NOT_THOUSANDS = r"\.(\d\d?|\d{4,})$|^-?0\."
# Between these, Arrow and DuckDB both write a number in its shortest form, with no exponent.
_USUAL_FROM, _USUAL_UP_TO = 1e-4, 1e10
_EXACT_DIGITS = 15


class Point(enum.IntEnum):
    """What some plain numbers show of their decimal mark. Of two findings, the greater holds for both."""

    ABSENT = 0
    DOUBTFUL = 1  # as in 1.234, where it could part thousands
    DECIMAL = 2


@dataclass(frozen=True)
class Extent:
    """How many numbers there are, and their ends."""

    count: int = 0
    low: float = math.inf
    high: float = -math.inf

    @classmethod
    def of(cls, numbers: Floats) -> "Extent":
        count = len(numbers) - int(np.count_nonzero(np.isnan(numbers)))
        return cls(count, float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))) if count else cls()

    def joined(self, other: "Extent") -> "Extent":
        return Extent(self.count + other.count, min(self.low, other.low), max(self.high, other.high))


def parsed(texts: pa.Array) -> Floats | None:
    """NaN for null. None unless all the other texts are plain, finite numbers."""
    try:
        if len(texts) > _GLANCE:  # Arrow is slow to fail
            texts[:_GLANCE].cast(pa.float64())
        numbers = floats(texts)
    except pa.ArrowInvalid:
        return None
    return numbers if np.count_nonzero(np.isfinite(numbers)) == len(texts) - texts.null_count else None


def point_in(texts: pa.Array) -> Point:
    if not _holds(texts, "."):
        return Point.ABSENT
    for some in texts[:_GLANCE], texts[_GLANCE:]:
        if pc.any(pc.match_substring_regex(some, _NOT_THOUSANDS)).as_py():
            return Point.DECIMAL
    return Point.DOUBTFUL


def usual_texts(numbers: Floats) -> pa.Array:
    return nullable(numbers).cast(pa.large_string())


def unusual_texts(texts: pa.Array, numbers: Floats) -> pa.Array | None:
    """Of plain texts, those that their numbers do not spell: 1.50, 007, or more digits than a float holds."""
    size = np.abs(numbers)
    is_usual = (size < _USUAL_UP_TO) & ((size >= _USUAL_FROM) | (size == 0))
    if len(texts) <= _GLANCE:
        is_usual &= _are_spelled_so(texts, numbers)
    else:
        doubtful = np.flatnonzero(is_usual & ~_are_surely_shortest(texts))
        is_usual[doubtful] = _are_spelled_so(texts.take(doubtful), numbers[doubtful])
    if np.count_nonzero(is_usual) + texts.null_count == len(texts):
        return None
    return pc.if_else(is_usual, None, texts)


def _are_spelled_so(texts: pa.Array, numbers: Floats) -> Mask:
    return mask(pc.equal(usual_texts(numbers), texts))


def _are_surely_shortest(texts: pa.Array) -> Mask:
    """Judged by the characters at either end, which is several times quicker than spelling each number."""
    characters, bounds = _characters(texts)
    if not len(characters):
        return np.zeros(len(texts), bool)
    starts, ends = bounds[:-1], bounds[1:]
    first = characters.take(starts, mode="clip")
    is_negative = first == ord("-")
    if is_negative.any():
        starts = np.where(is_negative, starts + 1, starts)
        first = characters.take(starts, mode="clip")
    second = characters.take(starts + 1, mode="clip")
    last = characters.take(ends - 1, mode="clip")
    lengths = ends - starts

    starts_well = (first > ord("0")) | ((first == ord("0")) & (second == ord(".")))
    ends_well = last > ord("0") if _holds(texts, ".") else True
    are_shortest: Mask = (starts_well & ends_well & (lengths <= _EXACT_DIGITS)) | (lengths == 1)
    if characters.max() > ord("9"):
        exponents = np.flatnonzero(characters > ord("9"))
        are_shortest[np.searchsorted(ends, exponents, side="right")] = False
    return are_shortest


def _holds(texts: pa.Array, character: str) -> bool:
    characters, _ = _characters(texts)
    are_found = characters == ord(character)
    if not texts.null_count or not are_found.any():
        return bool(are_found.any())
    # A null may lie over the characters of a text that it replaced.
    return bool(pc.any(pc.match_substring(texts, character)).as_py())


def _characters(texts: pa.Array) -> tuple[Ints, Ints]:
    """The bytes of all the texts, and where each text starts and the last one ends."""
    if not len(texts):
        return np.empty(0, np.uint8), np.zeros(1, np.int64)
    bounds, data = text_offsets(texts), texts.buffers()[2]
    characters = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    return characters, bounds - bounds[0] if bounds[0] else bounds

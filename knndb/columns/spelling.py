"""Values as text. A value's own text is stored only where its number would not spell it the same."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import dates
from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, mask, nullable
from knndb.common.display import cell

# Between these, Arrow and DuckDB both write a number in its shortest form, with no exponent.
_PLAIN_FROM, _PLAIN_UP_TO = 1e-4, 1e10
_ROWS_AT_ONCE = 1 << 20


def spelled(attribute: Attribute, numbers: Floats, written: pa.Array | None = None) -> pa.Array:
    if attribute.has_words:
        codes = np.where(numbers < 0, np.nan, numbers)
        usual = attribute.words.spellings.take(nullable(codes).cast(pa.int64()))
    elif attribute.type == "numeric":
        usual = nullable(numbers).cast(pa.large_string())
    else:
        usual = dates.spell(attribute.type, numbers)
    return usual if written is None else pc.coalesce(written, usual)


def unusual_numbers(texts: pa.Array, numbers: Floats) -> pa.Array | None:
    """Keeps texts such as 1.50 or 007, and digits that a float cannot hold."""
    size = np.abs(numbers)
    is_usual = (size < _PLAIN_UP_TO) & ((size >= _PLAIN_FROM) | (size == 0))
    for first in range(0, len(texts), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        is_usual[rows] &= mask(pc.equal(nullable(numbers[rows]).cast(pa.large_string()), texts[rows]))
    return None if is_usual.sum() + texts.null_count == len(texts) else pc.if_else(is_usual, None, texts)


def texts_to_store(attributes: tuple[Attribute, ...], cells: Floats) -> list[pa.Array | None]:
    """For values that no file gave, such as a centroid's. SQL spells all but dates and times itself."""
    return [
        spelled(attribute, numbers) if attribute.type in dates.SECONDS_PER_UNIT else None
        for attribute, numbers in zip(attributes, cells.T, strict=True)
    ]


def spelled_ends(attribute: Attribute, ends: tuple[float, float]) -> str:
    low, high = map(cell, ends if attribute.type == "numeric" else spelled(attribute, np.array(ends)).to_pylist())
    return f"{low} to {high}"

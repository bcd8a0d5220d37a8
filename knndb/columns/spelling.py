"""Values as text. A value's own text is stored only where its number would not spell it the same."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import dates
from knndb.columns.plain import usual_texts
from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats, nullable
from knndb.common.display import cell


def spelled(attribute: Attribute, numbers: Floats, written: pa.Array | None = None) -> pa.Array:
    if attribute.has_words:
        codes = np.where(numbers < 0, np.nan, numbers)
        usual = attribute.words.spellings.take(nullable(codes).cast(pa.int64()))
    elif attribute.type == "numeric":
        usual = usual_texts(numbers)
    else:
        usual = dates.spell(attribute.type, numbers)
    return usual if written is None else pc.coalesce(written, usual)


def texts_to_store(attributes: tuple[Attribute, ...], cells: Floats) -> list[pa.Array | None]:
    """For values that no file gave, such as a centroid's. SQL spells all but dates and times itself."""
    return [
        spelled(attribute, numbers) if attribute.type in dates.SECONDS_PER_UNIT else None
        for attribute, numbers in zip(attributes, cells.T, strict=True)
    ]


def spelled_ends(attribute: Attribute, ends: tuple[float, float]) -> str:
    values = ends if attribute.type == "numeric" else spelled(attribute, np.array(ends)).to_pylist()
    low, high = map(cell, values)
    return f"{low} to {high}"

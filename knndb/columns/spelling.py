"""Values as text. A value's own text is stored only where its number would not spell it the same."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import dates, parts
from knndb.columns.plain import usual_texts
from knndb.columns.schema import Attribute, Schema
from knndb.common.arrays import Floats, nullable
from knndb.common.display import cell


def spelled(attribute: Attribute, numbers: Floats, written: pa.Array | None = None) -> pa.Array:
    if attribute.has_words:
        codes = np.where(numbers < 0, np.nan, numbers)
        usual = attribute.words.spellings.take(nullable(codes).cast(pa.int64()))
    elif attribute.parts:  # its text is always stored
        usual = pa.nulls(len(numbers), pa.large_string())
    elif attribute.type == "numeric":
        usual = usual_texts(numbers)
    else:
        usual = dates.spell(attribute.type, numbers)
    return usual if written is None else pc.coalesce(written, usual)


def texts_to_store(schema: Schema, cells: Floats) -> list[pa.Array | None]:
    """For values that no file gave, such as a centroid's. SQL spells numbers and words itself."""
    texts = [
        spelled(attribute, numbers) if attribute.type in dates.SECONDS_PER_UNIT else None
        for attribute, numbers in zip(schema.attributes, cells.T, strict=True)
    ]
    for slot in schema.compounds:
        texts[slot] = parts.own_texts(schema.attributes[slot], cells[:, schema.parts(slot)])
    return texts


def spelled_ends(attribute: Attribute, ends: tuple[float, float]) -> str:
    values = ends if attribute.type == "numeric" else spelled(attribute, np.array(ends)).to_pylist()
    low, high = map(cell, values)
    return f"{low} to {high}"

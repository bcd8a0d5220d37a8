"""Lists that stay whole, spelled as JSON: ["Comedy","Crime, true"] or [3,17]."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Ints, mask
from knndb.readers.sheet import empty_column, is_list

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_quoted = json.JSONEncoder(ensure_ascii=False).encode


def spelled_lists(lists: pa.Array, as_words: bool) -> pa.Array:
    """Missing items are dropped. With `as_words`, numbers are quoted as text is."""
    if not is_list(lists):  # a piece in which the column is empty may have it as text
        return empty_column(len(lists))
    items = lists.flatten()
    is_present = ~mask(items.is_null(nan_is_null=True))
    texts = items.filter(is_present).cast(pa.large_string())
    texts = _all_quoted(texts) if as_words else pc.replace_substring(texts, "inf", "Infinity")
    present_before = np.concatenate([[0], np.cumsum(is_present)])
    offsets = present_before[_offsets(lists)]
    kept = pa.LargeListArray.from_arrays(offsets, texts, mask=lists.is_null())
    bare = pc.binary_join(kept, _text(","))
    return pc.binary_join_element_wise(_text("["), bare, _text("]"), _text(""))


def with_plain_text(lists: pa.Array) -> pa.Array:
    """Lists of any of Arrow's kinds of text, as lists of the kind that a sheet holds."""
    items = lists.flatten()
    if pa.types.is_dictionary(items.type):
        items = items.dictionary.cast(pa.large_string()).take(items.indices)
    return pa.LargeListArray.from_arrays(_offsets(lists), items.cast(pa.large_string()), mask=lists.is_null())


def first_items(lists: pa.Array) -> list[str | None]:
    """Those of the first list that has any."""
    row = pc.index(pc.greater(pc.list_value_length(lists), 0), True).as_py()
    return [] if row < 0 else list(lists[row].as_py())


def are_quoted_fractions(items: list[str | None]) -> bool:
    """Whether words look like a vector whose writer quoted its numbers. Whole numbers are likelier to be ids."""
    words = [item for item in items if item is not None]
    return all(map(_NUMBER.fullmatch, words)) and any("." in word for word in words)


def _offsets(lists: pa.Array) -> Ints:
    """Where each list begins among the flattened items, and where the last one ends."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _all_quoted(texts: pa.Array) -> pa.Array:
    """Tags repeat, so each is quoted only once."""
    coded = texts.dictionary_encode()
    quoted = [_quoted(text) for text in coded.dictionary.to_pylist()]
    return pa.array(quoted, pa.large_string()).take(coded.indices)


def _text(characters: str) -> pa.Scalar:
    return pa.scalar(characters, pa.large_string())

"""Hashes of what examples hold. Stored draws come from them, so they never change."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints
from knndb.common.text import fold


class ContentHasher:
    """Words are hashed by their text and attributes are added up, so no order of rows or columns matters."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._names = _text_hashes([fold(attribute.name) for attribute in schema.attributes])

    def of(self, cells: Floats, labels: pa.Array) -> Ints:
        """Each example's content: its label, and its values of the compared attributes."""
        encoded = pc.dictionary_encode(labels)
        keep_case = self._schema.conventions.keep_case
        classes = _text_hashes([fold(label, keep_case) for label in encoded.dictionary.to_pylist()])
        of_labels = np.append(classes, np.uint64(0))[encoded.indices.fill_null(-1).to_numpy()]
        contents: Ints = of_labels + self.of_values(cells, self._schema.compared_with_parts)
        return contents

    def of_values(self, cells: Floats, slots: Iterable[int]) -> Ints:
        total = np.zeros(len(cells), np.uint64)
        for slot in slots:
            has_words = self._schema.attributes[slot].has_words
            values = self._word_hashes(slot, cells[:, slot]) if has_words else bits_of(cells[:, slot])
            total += mixed(values + self._names[slot])
        return total

    def _word_hashes(self, slot: int, numbers: Floats) -> Ints:
        """Only the words in use are hashed: a batch may hold few of a large vocabulary."""
        words = self._schema.attributes[slot].words
        codes = np.where(np.isnan(numbers), len(words), numbers).astype(np.int32)
        used = np.flatnonzero(np.bincount(codes)[: len(words)])
        hashes = np.zeros(len(words) + 1, np.uint64)
        hashes[used] = _text_hashes(words.keys.take(used).to_pylist())
        return hashes.take(codes)


def draws_of(contents: Ints, copies: Ints | int) -> Ints:
    """An example's draw is a hash of its content, and of its number among the examples with that content."""
    return mixed(contents + np.asarray(copies, np.uint64)).view(np.int64)


def bits_of(numbers: Floats) -> Ints:
    """The same for all gaps, and for 0 and -0."""
    return (np.where(np.isnan(numbers), np.inf, numbers) + 0.0).view(np.uint64)


def mixed(values: Ints) -> Ints:
    """The finaliser of SplitMix64."""
    values = values ^ (values >> np.uint64(30))
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def _text_hashes(texts: list[str]) -> Ints:
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8")

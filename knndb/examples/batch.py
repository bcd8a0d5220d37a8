"""Examples held in memory, and the draw that decides among their ties."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints, Mask, mask, number_within_groups
from knndb.common.text import fold


@dataclass(frozen=True, eq=False)
class Examples:
    keys: Ints  # ascending; the `example` of the stored tables
    cells: Floats
    labels: pa.Array
    targets: Floats
    draws: Ints

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Ints) -> "Examples":
        cells = self.cells.T.take(rows, axis=1).T
        return Examples(self.keys[rows], cells, self.labels.take(rows), self.targets[rows], self.draws[rows])

    def rows_of(self, keys: Ints) -> Ints:
        return np.searchsorted(self.keys, keys)

    @cached_property
    def is_labelled(self) -> Mask:
        return mask(self.labels.is_valid())

    @cached_property
    def classes(self) -> pa.Array:
        """The distinct labels, by name."""
        return pc.unique(self.labels).drop_null().sort()

    @cached_property
    def class_codes(self) -> Ints:
        """Each example's position in `classes`, or -1."""
        codes: Ints = pc.index_in(self.labels, self.classes).fill_null(-1).to_numpy()
        return codes

    def fingerprints(self, slots: Iterable[int]) -> Ints:
        """A hash that examples share if they agree in all of `slots`, and in whether they are labelled."""
        prints = _mixed(self.is_labelled.astype(np.uint64))
        for slot in slots:
            prints = _mixed(prints + _bits(self.cells[:, slot]))
        return prints

    def copy_numbers(self, slots: Iterable[int]) -> Ints:
        """Number the examples of each fingerprint from 1, by their draw."""
        return _number_copies(self.fingerprints(slots), self.draws)


def draws_for(schema: Schema, cells: Floats, labels: pa.Array, precedence: Ints) -> Ints:
    """Hash each example's values, its label, and its number, by `precedence`, among identical copies."""
    prints = content_hashes(schema, cells, labels, schema.compared)
    return _mixed(prints + _number_copies(prints, precedence).astype(np.uint64)).view(np.int64)


def digest_of(schema: Schema, cells: Floats, labels: pa.Array) -> str:
    """The same for the same rows, whatever their order and however they were saved."""
    prints = content_hashes(schema, cells, labels, range(len(schema.attributes)))
    return f"{int(_mixed(prints).sum()):016x}"


def content_hashes(schema: Schema, cells: Floats, labels: pa.Array, slots: Iterable[int]) -> Ints:
    """Words are hashed by their text and attributes are added up, so no order of rows or columns matters."""
    encoded = pc.dictionary_encode(labels)
    classes = [fold(label, schema.conventions.keep_case) for label in encoded.dictionary.to_pylist()]
    label_hashes = np.append(_hashes(classes), np.uint64(0))
    prints: Ints = label_hashes[encoded.indices.fill_null(-1).to_numpy()]
    for slot in slots:
        attribute, numbers = schema.attributes[slot], cells[:, slot]
        if attribute.has_words:
            word_hashes = np.append(_hashes(attribute.words.keys.to_pylist()), np.uint64(0))
            values = word_hashes[np.nan_to_num(numbers, nan=-1).astype(np.int32)]
        else:
            values = _bits(numbers)
        prints += _mixed(values + _hashes([fold(attribute.name)])[0])
    return prints


def _hashes(texts: list[str]) -> Ints:
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8")


def _bits(numbers: Floats) -> Ints:
    return (np.where(np.isnan(numbers), np.inf, numbers) + 0.0).view(np.uint64)


def _mixed(values: Ints) -> Ints:
    """The finaliser of SplitMix64."""
    values = values ^ (values >> np.uint64(30))
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def _number_copies(prints: Ints, precedence: Ints) -> Ints:
    numbers = np.ones(len(prints), np.int32)
    ordered = np.sort(prints)
    if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        rows = np.flatnonzero(mask(pc.is_in(pa.array(prints), pa.array(repeated))))
        rows = rows[np.lexsort((precedence[rows], prints[rows]))]
        numbers[rows] = number_within_groups(np.r_[True, prints[rows[1:]] != prints[rows[:-1]]])
    return numbers

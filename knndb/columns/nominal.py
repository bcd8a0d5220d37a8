"""Reads a column as words: the values of a nominal or an ordinal attribute, or whole texts and lists of tags."""

import shlex
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.cells import Cells, Parsed
from knndb.columns.distinct import Test, Values, remembered
from knndb.columns.equivalents import equal_codes
from knndb.columns.missing import Missing
from knndb.columns.profile import Profile
from knndb.columns.schema import Attribute, Conventions
from knndb.columns.words import Words, short_case_twins
from knndb.common.arrays import Ints, Mask, mask
from knndb.common.errors import KnnError


@dataclass(frozen=True)
class StoredSpellings:
    """A new spelling that equals just one stored whole number or truth value is that value."""

    stored: Words
    missing: tuple[str, ...]
    keep_case: bool

    def __call__(self, values: Values) -> Values:
        replacements = _replacements(values, self) if len(self.stored) else None
        return values if replacements is None else values.respelled(replacements)


@dataclass(frozen=True)
class WordConverter:
    """What the whole column has settled, and so how any part of it is read."""

    words: Words
    stored_words: int  # the rest are words that only queries have; these are not stored, so their text must be
    is_ordinal: bool
    missing: tuple[str, ...]
    keep_case: bool
    respell: StoredSpellings

    @classmethod
    def settled_by(
        cls, column: Profile, attribute: Attribute, missing: Missing, conventions: Conventions, is_training: bool
    ) -> "WordConverter":
        stored, keep_case = attribute.words, conventions.keep_case
        respell = StoredSpellings(Words() if attribute.has_items else stored, missing.in_text, keep_case)
        if attribute.type == "ordinal":
            return cls(stored, len(stored), True, missing.in_numbers, keep_case, respell)

        def are_words(values: Values) -> Mask:
            return values.is_known(missing.in_text) | (codes_of(values, stored, keep_case) >= 0)

        asks = is_training and attribute.compared and not attribute.has_items
        words = with_words_of(column.respelled(respell), are_words, stored, conventions, asks)
        return cls(words, len(words if is_training else stored), False, missing.in_text, keep_case, respell)

    def convert(self, cells: Cells) -> Parsed:
        return cells.picks.reading(self.of_values(cells.values))

    def of_values(self, values: Values) -> Parsed:
        values = self.respell(values)
        codes = codes_of(values, self.words, self.keep_case)
        are_words = codes >= 0
        usual = self.words.spellings.take(pa.array(codes, mask=~are_words))
        are_usual = mask(pc.equal(usual, values.text)) & (codes < self.stored_words)
        are_unusual = are_words & ~are_usual
        texts = pc.if_else(are_unusual, values.text, None) if are_unusual.any() else None
        are_strays = values.is_known(self.missing) & ~are_words
        return Parsed(np.where(are_words, codes, np.nan), texts, are_strays)

    def may_find_strays(self, column: Profile) -> bool:
        return self.is_ordinal


@remembered
def codes_of(values: Values, words: Words, keep_case: bool) -> Ints:
    """Each value's code, or -1."""
    return words.codes_of_keys(values.keys(keep_case))


def with_words_of(column: Profile, test: Test, stored: Words, conventions: Conventions, asks: bool) -> Words:
    """Adds the values that pass a test. With `asks`, the user must say whether Aa and AA are the same."""
    _check_room(column, test)
    keep_case = conventions.keep_case

    def words_in(values: Values) -> tuple[pa.Array, Ints, Mask]:
        passes = test(values)
        are_new = codes_of(values, stored, keep_case) < 0
        return values.text.filter(passes), values.counts[passes].astype(np.int64), are_new[passes]

    found, new, counts = [stored.spellings], [], []
    for spellings, own_counts, are_new in column.over_chunks(words_in):
        if asks:
            found.append(spellings)
        if are_new.any():
            new.append(spellings.filter(are_new))
            counts.append(own_counts[are_new])
    if asks and conventions.case is None:
        _refuse_case_twins(column, pa.chunked_array(found))
    if not new:
        return stored
    return stored.including(pa.concat_arrays(new), np.concatenate(counts), keep_case)


def _check_room(column: Profile, test: Test) -> None:
    most = column.source.most_words
    if most is not None and column.count(test).distinct > most:
        raise KnnError(
            f"Column {column.name!r} holds over {most:,} different words, which is the limit on a cluster. "
            f"Leave it out with --ignore {shlex.quote(column.name)}, or name it with --id if it tells the rows apart."
        )


def _refuse_case_twins(column: Profile, spellings: pa.ChunkedArray) -> None:
    twins = short_case_twins(spellings)
    if twins is not None:
        raise KnnError(
            f"Column {column.name!r} holds both {twins[0]!r} and {twins[1]!r}. "
            "Load with --case keep if they are different values, or --case ignore if they are the same."
        )


@remembered
def _replacements(values: Values, spellings: StoredSpellings) -> pa.Array | None:
    stored, keep_case = spellings.stored, spellings.keep_case
    are_new = values.is_known(spellings.missing) & (codes_of(values, stored, keep_case) < 0)
    if not are_new.any():
        return None
    codes = equal_codes(stored, values.text, keep_case)
    return stored.spellings.take(pa.array(codes, mask=~are_new | (codes < 0)))

"""Reads a column as labels: each in its class's one spelling, and as a number for regression."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import agreement
from knndb.columns.cells import Cells
from knndb.columns.distinct import Respelling, Values
from knndb.columns.missing import Missing, missing_in
from knndb.columns.nominal import StoredSpellings, codes_of, with_words_of
from knndb.columns.numeric import NumberConverter
from knndb.columns.profile import AmbiguityError, Profile
from knndb.columns.schema import Conventions
from knndb.columns.words import Words, text_array
from knndb.common.arrays import Floats, Mask, mask


@dataclass(frozen=True)
class LabelConverter:
    """What the whole column has settled, and so how any part of it is read."""

    classes: Words  # any label that is not among them has only one spelling
    missing: tuple[str, ...]
    keep_case: bool
    respell: Respelling
    numbers: NumberConverter | None

    @classmethod
    def settled_by(
        cls, column: Profile, stored: Words, conventions: Conventions, is_training: bool
    ) -> "LabelConverter":
        column.check_readable()
        missing = missing_in(column, conventions.label, conventions)
        if len(stored):
            column = column.respelled(StoredSpellings(stored, missing.in_text, conventions.keep_case))
        gaps = missing.in_numbers if _are_numbers(column, missing) else missing.in_text
        classes = _with_varied_labels(column, gaps, stored, conventions, is_training)
        return cls(classes, gaps, conventions.keep_case, column.respell, _targets(column, missing, stored))

    def convert(self, cells: Cells) -> tuple[pa.Array, Floats]:
        values = self.respell(cells.values)
        codes = codes_of(values, self.classes, self.keep_case)
        usual = self.classes.spellings.take(pa.array(codes, mask=codes < 0))
        own = pc.if_else(values.is_known(self.missing), values.text, None)
        labels = cells.picks.texts(pc.coalesce(usual, own))
        if self.numbers is None:
            return labels, np.full(len(labels), np.nan)
        return labels, self.numbers.convert(cells).numbers_without_strays


def _are_numbers(column: Profile, missing: Missing) -> bool:
    if column.plain is not None:
        return True
    if column.has(lambda values: values.is_known(missing.in_numbers) & ~values.spellings.is_number):
        return False
    return column.has(lambda values: values.is_known(missing.in_numbers))


def _with_varied_labels(
    column: Profile, missing: tuple[str, ...], stored: Words, conventions: Conventions, is_training: bool
) -> Words:
    """Adds only the labels that may have several spellings, since those for regression may all differ."""
    if column.plain is not None and not any(column.over_batches(_has_capital_exponent)):
        return stored
    keep_case = conventions.keep_case

    def varied_in(values: Values) -> pa.Array:
        keys = values.keys(keep_case)
        return keys.filter(pc.not_equal(keys, values.text))

    varied_keys = pa.concat_arrays([text_array(), *column.over_chunks(varied_in)])

    def may_vary(values: Values) -> Mask:
        are_varied = mask(pc.is_in(values.keys(keep_case), varied_keys))
        return (are_varied & values.is_known(missing)) | (codes_of(values, stored, keep_case) >= 0)

    return with_words_of(column, may_vary, stored, conventions, asks=is_training)


def _has_capital_exponent(cells: Cells) -> bool:
    texts = cells.unusual_texts
    return texts is not None and bool(pc.any(pc.match_substring(texts, "E")).as_py())


def _targets(column: Profile, missing: Missing, stored: Words) -> NumberConverter | None:
    if column.plain is None and not column.has(lambda values: values.spellings.is_number):
        return None
    agreement.check_label_units(column, missing.in_text, stored)
    try:
        numbers = NumberConverter.settled_by(column, missing.in_numbers)
        if not len(stored):
            agreement.check_unit_is_usual(column, numbers)
    except AmbiguityError:  # as classes they are still fine; regression will ask
        return None
    return numbers

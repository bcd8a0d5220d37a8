"""Other spellings of a whole number or a truth value: 3.0 for 3, 2134 for 02134, yes for TRUE."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.words import Words, fold_all, text_array
from knndb.common.arrays import Floats, Ints, floats, nullable

_TRUTH_WORDS = {"true": 1, "false": 0, "yes": 1, "no": 0}
_TRUTH_WORDS_AND_LETTERS = {**_TRUTH_WORDS, "t": 1, "f": 0, "y": 1, "n": 0}
# A comma has at most two zeros after it, since 1,000 is not 1. An exponent has a sign, since 1E3 is a code.
_NUMBER = r"^[+-]?\d+(\.\d*|,00?)?([eE][+-]\d{1,3})?$"
_EXACT_BELOW = 2**53


def truth_values(values: pa.Array, with_letters: bool = False) -> Floats:
    """1, 0, or NaN for any other value."""
    table = _TRUTH_WORDS_AND_LETTERS if with_letters else _TRUTH_WORDS
    positions = pc.index_in(fold_all(values, keep_case=False), text_array(list(table)))
    return floats(pa.array(table.values()).take(positions))


def equal_codes(words: Words, values: pa.Array, keep_case: bool) -> Ints:
    """For each value, the code of the one word that equals it, or -1 if none or several do."""
    stored, asked = _whole_numbers(words.keys), _whole_numbers(fold_all(values, keep_case))
    with_letters = not keep_case
    with_truths = np.fmax(stored, truth_values(words.keys, with_letters))
    if _are_truth_values(with_truths):
        stored, asked = with_truths, np.fmax(asked, truth_values(values, with_letters))
    numbers, codes, counts = np.unique(stored, return_index=True, return_counts=True)
    is_single = (counts == 1) & ~np.isnan(numbers)
    positions = pc.index_in(nullable(asked), pa.array(numbers[is_single]))
    found: Ints = pa.array(codes[is_single]).take(positions).fill_null(-1).to_numpy()
    return found


def _whole_numbers(values: pa.Array) -> Floats:
    written = pc.if_else(pc.match_substring_regex(values, _NUMBER), values, None)
    numbers = floats(pc.replace_substring(written, ",", "."))
    is_whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < _EXACT_BELOW)
    return np.where(is_whole, numbers + 0.0, np.nan)  # the sum turns -0 into 0


def _are_truth_values(meanings: Floats) -> bool:
    """Not so for 0, 1, 2, nor for the F beside M, nor for the NO among countries."""
    known = meanings[~np.isnan(meanings)]
    return 2 * len(known) > len(meanings) and bool(np.isin(known, (0, 1)).all())

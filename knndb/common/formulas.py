"""Keeps a spreadsheet from running the text of a CSV file as a formula, by a leading apostrophe."""

from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Texts: TypeAlias = pa.Array | pa.ChunkedArray

_BLANKS = r"[\s\v\p{Z}]*"
_DIGITS = r"(\d+([.,]\d+)*\.?|[.,]\d+)([eE][+-]?\d+)?%?"
# Text that looks protected already gets one more apostrophe, so that taking one off is always right.
_FORMULA = rf"^'*{_BLANKS}[=+\-@\t\r]"
_NUMBER_OR_SIGN = rf"^'* *[+-]({_DIGITS})? *$"


def protect(texts: Texts) -> Texts:
    """Put an apostrophe before each formula. If there is none, the same object comes back."""
    is_formula = _is_formula(texts)
    if not pc.any(is_formula).as_py():
        return texts
    return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def unprotect(texts: Texts) -> Texts:
    """Undo `protect`. Any other apostrophe stays."""
    has_apostrophe = pc.starts_with(texts, "'")
    if not pc.any(has_apostrophe).as_py():
        return texts
    is_protected = pc.and_(has_apostrophe, _is_formula(texts))
    return pc.if_else(is_protected, pc.utf8_slice_codeunits(texts, 1), texts)


def _is_formula(texts: Texts) -> Texts:
    starts_like_one = pc.match_substring_regex(texts, _FORMULA)
    if not pc.any(starts_like_one).as_py():
        return starts_like_one
    return pc.and_not(starts_like_one, pc.match_substring_regex(texts, _NUMBER_OR_SIGN))

"""When two names or values count as the same."""

import functools
import unicodedata
from collections.abc import Iterable

from knndb.common.errors import unknown

# Chinese and Japanese keyboards type digits, letters and signs in these forms.
FULL_WIDTH = "".join(map(chr, range(0xFF01, 0xFF5F)))
USUAL_WIDTH = unicodedata.normalize("NFKC", FULL_WIDTH)
_TO_USUAL_WIDTH = str.maketrans(FULL_WIDTH, USUAL_WIDTH)


def narrowed(text: str) -> str:
    return text.translate(_TO_USUAL_WIDTH)


def fold(text: str, keep_case: bool = False) -> str:
    """The form in which text is compared: one Unicode form, single blanks, one letter case."""
    tidy = " ".join(unicodedata.normalize("NFC", narrowed(text)).split())
    return tidy if keep_case else tidy.casefold()


@functools.cache
def irregular_cases() -> dict[str, str]:
    """The characters that `fold` does not simply put in lower case, such as ß. With these, SQL folds as it does."""
    characters = map(chr, range(0x10000))  # the planes above hold none
    return {each: each.casefold() for each in characters if each.casefold() != each.lower() or len(each.lower()) > 1}


class Names:
    """Finds names in a list, whatever their letter case."""

    def __init__(self, names: Iterable[str], kind: str, place: str = "") -> None:
        self._names = list(names)
        self._positions = {fold(name): position for position, name in enumerate(self._names)}
        self._kind, self._place = kind, place

    def get(self, name: str | None) -> int | None:
        return None if name is None else self._positions.get(fold(str(name)))

    def __getitem__(self, name: str) -> int:
        position = self.get(name)
        if position is None:
            raise unknown(self._kind, str(name), self._names, self._place)
        return position

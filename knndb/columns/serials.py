"""Tells numbers that only name a row, such as serial, account and phone numbers, from numbers that measure it."""

import math
import re
from dataclasses import dataclass

# These are matched against a name's words in lower case: "customerID" is "customer id".
_NAMES_AN_ID = re.compile(r"^id\b|\b(id|uid|uuid|guid|rowid|rownames?|ssn|isbn|iban)$|\bserial( no| nr| number)?$")
_MAY_NAME_AN_ID = re.compile(
    r"id$|\b(no|nr|num|number|nummer|numero|key|ref|seq|phone|telephone|tel|mobile|fax|account|acct)$"
    r"|^(|index|idx|row|obs|case|record|sample|subject|patient|customer|order|invoice|ticket|code)$"
)
_NAMES_A_MEASURE = re.compile(
    r"\b(year|month|week|day|date|hour|minute|second|time|timestamp|epoch|period|step|age|price|cost|amount|paid|bid"
    r"|total|count|size|length|width|height|weight|depth|distance|temperature|dose|rank|position|level|score|value)s?\b"
    r"|^[txyz] ?\d*$"
)
_YEARS = (1500, 2200)
_EPOCH_SECONDS = (3e8, 2.2e9)  # 1979 to 2039
_PHONE_DIGITS, _PHONE_ROWS = 9, 20
_SERIAL_ROWS = 50  # in a smaller table, 1, 2, 3, ... is as likely the steps of an experiment


@dataclass(frozen=True)
class Spacing:
    """Of a column of whole numbers, none negative."""

    count: int
    distinct: int
    low: float
    high: float
    step: int  # the greatest common divisor of their differences

    @property
    def places(self) -> float:
        """How many different numbers there is room for."""
        return (self.high - self.low) / self.step + 1

    @property
    def digits(self) -> int:
        """How many digits every number has, or 0 if they differ."""
        shortest, longest = (len(str(int(end))) for end in (self.low, self.high))
        return shortest if shortest == longest else 0


def are_nearly_all_different(count: int, distinct: int) -> bool:
    return distinct >= 2 and count - distinct <= max(1, count / 10)


def names_an_id(name: str) -> bool:
    return bool(_NAMES_AN_ID.search(_words(name)))


def are_serial_numbers(name: str, spacing: Spacing) -> bool:
    """The less the name says, the more the numbers must."""
    if not are_nearly_all_different(spacing.count, spacing.distinct):
        return False
    if names_an_id(name):
        return True
    if _NAMES_A_MEASURE.search(_words(name)):
        return False
    if _MAY_NAME_AN_ID.search(_words(name)) and spacing.distinct >= 4:
        is_dense = spacing.places <= 3 * spacing.distinct
        if is_dense or spacing.digits >= 4 or spacing.low >= 100_000:
            return True
    return not _may_be_times(spacing) and (_avoid_repeats(spacing) or _are_like_phone_numbers(spacing))


def _words(name: str) -> str:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", parted.casefold()))


def _may_be_times(spacing: Spacing) -> bool:
    spans = [_YEARS, *((_EPOCH_SECONDS[0] * 1000**power, _EPOCH_SECONDS[1] * 1000**power) for power in range(4))]
    return any(first <= spacing.low and spacing.high <= last for first, last in spans)


def _avoid_repeats(spacing: Spacing) -> bool:
    """Measurements that lay this close together would often be equal, as birthdays in a room are."""
    expected = spacing.count - spacing.places * -math.expm1(-spacing.count / spacing.places)
    return spacing.count >= _SERIAL_ROWS and expected >= 10 * (1 + spacing.count - spacing.distinct)


def _are_like_phone_numbers(spacing: Spacing) -> bool:
    return spacing.count >= _PHONE_ROWS and spacing.digits >= _PHONE_DIGITS and spacing.step == 1

"""Tells numbers that only name a row, such as serial, account and phone numbers, from numbers that measure it."""

import math
import re
from dataclasses import dataclass

import numpy as np

from knndb.common.arrays import Floats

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
_GLANCE = 256


@dataclass(frozen=True)
class Profile:
    """Of a column of whole numbers, none negative."""

    count: int
    distinct: int
    low: float
    high: float
    step: int  # the greatest common divisor of their differences

    @classmethod
    def of(cls, numbers: Floats) -> "Profile | None":
        if np.any(numbers[:_GLANCE] % 1 > 0):
            return None
        known = numbers[np.isfinite(numbers)]
        if len(known) < 2 or known.min() < 0:
            return None
        low, high = float(known.min()), float(known.max())
        if not are_nearly_all_different(len(known), int(high - low) + 1) or np.any(known != np.floor(known)):
            return None
        differences = np.diff(np.sort(known)).astype(np.int64)
        return cls(len(known), int(np.count_nonzero(differences)) + 1, low, high, int(np.gcd.reduce(differences)))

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


def are_serial_numbers(name: str, profile: Profile) -> bool:
    """The less the name says, the more the numbers must."""
    if not are_nearly_all_different(profile.count, profile.distinct):
        return False
    if names_an_id(name):
        return True
    if _NAMES_A_MEASURE.search(_words(name)):
        return False
    if _MAY_NAME_AN_ID.search(_words(name)) and profile.distinct >= 4:
        is_dense = profile.places <= 3 * profile.distinct
        if is_dense or profile.digits >= 4 or profile.low >= 100_000:
            return True
    return not _may_be_times(profile) and (_avoid_repeats(profile) or _are_like_phone_numbers(profile))


def _words(name: str) -> str:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", parted.casefold()))


def _may_be_times(profile: Profile) -> bool:
    spans = [_YEARS, *((_EPOCH_SECONDS[0] * 1000**power, _EPOCH_SECONDS[1] * 1000**power) for power in range(4))]
    return any(first <= profile.low and profile.high <= last for first, last in spans)


def _avoid_repeats(profile: Profile) -> bool:
    """Measurements that lay this close together would often be equal, as birthdays in a room are."""
    expected = profile.count - profile.places * -math.expm1(-profile.count / profile.places)
    return profile.count >= _SERIAL_ROWS and expected >= 10 * (1 + profile.count - profile.distinct)


def _are_like_phone_numbers(profile: Profile) -> bool:
    return profile.count >= _PHONE_ROWS and profile.digits >= _PHONE_DIGITS and profile.step == 1

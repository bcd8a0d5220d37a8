"""Options for reading a source, and for saying what its columns mean."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from knndb.common.errors import UsageError
from knndb.options.settings import check_choice

DECIMALS = ("point", "comma")
DATE_ORDERS = ("day-first", "month-first", "year-first")
CASES = ("ignore", "keep")
TYPES = ("numeric", "ordinal", "nominal", "date", "datetime", "time")
LOCAL_DISTANCES = ("default", "overlap", "edit", "table")

_COLUMN_AND_CODE = re.compile(r"([^=].*)=([^=]+)")


@dataclass(frozen=True)
class ReadOptions:
    """How one source was saved. Each settles something that the source itself may leave open."""

    no_header: bool = False
    delimiter: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    table: str | None = None
    select: str | None = None
    size: str | None = None
    grey: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            check_choice("decimal", self.decimal, DECIMALS)
        if self.dates is not None:
            check_choice("dates", self.dates, DATE_ORDERS)
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and not re.fullmatch(r"[\t !#-~]", self.delimiter):
            raise UsageError(f"--delimiter takes one character or 'tab', not {self.delimiter!r}.")
        if isinstance(self.size, tuple):
            object.__setattr__(self, "size", "x".join(map(str, self.size)))
        if self.size is not None and not re.fullmatch(r"[1-9][0-9]*[xX][1-9][0-9]*", self.size):
            raise UsageError(f"--size takes WIDTHxHEIGHT, such as 32x32, not {self.size!r}.")


@dataclass(frozen=True)
class LoadOptions:
    """What the columns of a new dataset mean, where the user says so."""

    label: str | None = None
    id: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    numeric: Sequence[str] = ()
    nominal: Sequence[str] = ()
    ordinal: Mapping[str, Sequence[str]] = field(default_factory=dict)
    range: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    na: Sequence[str] | Mapping[str, Any] | None = None  # TEXT or COL=TEXT, or codes by column
    case: str | None = None

    def __post_init__(self) -> None:
        for option in "ignore", "keep", "numeric", "nominal":
            object.__setattr__(self, option, as_list(getattr(self, option)))
        if self.na is not None and not isinstance(self.na, Mapping):
            object.__setattr__(self, "na", [str(each) for each in as_list(self.na)])
        if self.case is not None:
            check_choice("case", self.case, CASES)

    @property
    def columns_named(self) -> list[str]:
        groups = ([self.label, self.id], self.ignore, self.keep, self.numeric, self.nominal, self.ordinal, self.range)
        return [str(name) for group in groups for name in group if name is not None]

    @property
    def na_everywhere(self) -> list[str] | None:
        """The spellings that replace the usual ones, or None if those stand."""
        if self.na is None or isinstance(self.na, Mapping):
            return None
        spellings = [each for each in self.na if not _COLUMN_AND_CODE.fullmatch(each)]
        is_all_by_column = bool(self.na) and not spellings
        return None if is_all_by_column else spellings

    @property
    def na_by_column(self) -> list[tuple[str, str]]:
        """Pairs of a column and a code that is missing in it."""
        if isinstance(self.na, Mapping):
            return [(str(column), str(code)) for column, codes in self.na.items() for code in as_list(codes)]
        matches = map(_COLUMN_AND_CODE.fullmatch, self.na or ())
        return [(match[1], match[2]) for match in matches if match]

    def levels(self, column: str) -> list[str]:
        return level_list(self.ordinal[column])


def as_list(given: Any) -> list[Any]:
    """One name or value may stand for a list of one."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_several else [given]


def level_list(levels: Sequence[str]) -> list[str]:
    return [str(level).strip() for level in (levels.split(",") if isinstance(levels, str) else levels)]


def checked_range(column: str, bounds: Sequence[float]) -> tuple[float, float]:
    if len(bounds) != 2 or not -math.inf < bounds[0] < bounds[1] < math.inf:
        raise UsageError(f"The range of {column!r} must be two finite numbers, the lower one first.")
    return float(bounds[0]), float(bounds[1])

"""Options for reading a source, and for saying what its columns mean."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Annotated, Any

from knndb.common.errors import UsageError
from knndb.options.declaration import Option, check_fields, group

DECIMALS = ("point", "comma")
DATE_ORDERS = ("day-first", "month-first", "year-first")
CASES = ("ignore", "keep")
TYPES = ("numeric", "ordinal", "nominal", "date", "datetime", "time", "text", "tags")

_COLUMN_AND_CODE = re.compile(r"([^=].*)=([^=]+)")


@group
class Reading:
    """How a file is laid out, where it leaves that open."""

    no_header: Annotated[bool, Option("The first row is data. Columns are named column1, column2, ...")] = False
    delimiter: Annotated[str | None, Option("The separator, if it is not a comma, semicolon, tab or bar.", "CHAR")] = (
        None
    )
    encoding: Annotated[str | None, Option("The encoding, if it is not UTF-8, UTF-16 or Windows-1252.", "NAME")] = None
    sheet: Annotated[str | None, Option("The sheet of a workbook.", "NAME")] = None


@group
class Spelling:
    """How numbers and dates are written."""

    decimal: Annotated[str | None, Option("The decimal mark, if 1,234 leaves it open.", choices=DECIMALS)] = None
    dates: Annotated[str | None, Option("The order in dates, if 01/02/03 leaves it open.", choices=DATE_ORDERS)] = None


@group
class Selection:
    """Which rows to take from a source that holds several tables."""

    table: Annotated[str | None, Option("The table of a database URL, or the matrix of an .npz file.", "NAME")] = None
    select: Annotated[str | None, Option("A query to run at a database URL.", "SQL")] = None


@group
class Images:
    """How a folder of images becomes rows. Later images are read as the dataset's were."""

    size: Annotated[str | None, Option("Scale images to this size.", "WxH")] = None
    grey: Annotated[
        bool | None, Option("Read images in grey or in colour.", otherwise="as they are", flags="--grey/--colour")
    ] = None


@group
class ColumnRoles:
    """What the columns of a new dataset are for."""

    label: Annotated[str | None, Option("The column to predict.", "COL")] = None
    id: Annotated[str | None, Option("The column that names the examples.", "COL", otherwise="row numbers")] = None
    example_weight: Annotated[str | None, Option("The column that multiplies each example's vote.", "COL")] = None
    ignore: Annotated[Sequence[str], Option("Leave a column out.", "COL")] = ()


@group
class ColumnTypes:
    """What the values of a column mean, and whether they are compared."""

    keep: Annotated[Sequence[str], Option("Store a column for filters and display, but do not compare it.", "COL")] = ()
    numeric: Annotated[Sequence[str], Option("Read a column as numbers.", "COL")] = ()
    nominal: Annotated[Sequence[str], Option("Read a column as categories.", "COL")] = ()
    text: Annotated[Sequence[str], Option("Compare a column by the words in it.", "COL")] = ()
    tags: Annotated[Sequence[str], Option("Compare a column as sets: lists, or text parted by | ; or ,.", "COL")] = ()
    ordinal: Annotated[
        Mapping[str, Sequence[str]], Option("Read a column as these levels, lowest first.", "COL=A,B,C")
    ] = field(default_factory=dict)
    range: Annotated[Mapping[str, tuple[float, float]], Option("Scale a column by this range.", "COL=LOW:HIGH")] = (
        field(default_factory=dict)
    )
    cyclic: Annotated[Mapping[str, float], Option("Compare a column the shorter way round.", "COL=PERIOD")] = field(
        default_factory=dict
    )
    location: Annotated[
        Mapping[str, Sequence[str]], Option("Compare two columns of degrees as one place on the globe.", "NAME=LAT,LON")
    ] = field(default_factory=dict)
    case: Annotated[str | None, Option("Whether values such as 'a' and 'A' are the same.", choices=CASES)] = None


@group
class MissingValues:
    """How a new dataset's gaps are written. In Python, `na` may also hold a list of codes for each column."""

    na: Annotated[
        Sequence[str] | Mapping[str, Any] | None,
        Option("Read this as missing: in one column, or in all in place of NA, N/A, NaN, null and #N/A.", "[COL=]TEXT"),
    ] = None


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Images, Selection, Spelling, Reading):
    """How one source was saved. Each settles something that the source itself may leave open."""

    def __post_init__(self) -> None:
        check_fields(self)
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and not re.fullmatch(r"[\t !#-~]", self.delimiter):
            raise UsageError(f"--delimiter takes one character or 'tab', not {self.delimiter!r}.")
        if isinstance(self.size, tuple):
            object.__setattr__(self, "size", "x".join(map(str, self.size)))
        if self.size is not None and not re.fullmatch(r"[1-9][0-9]*[xX][1-9][0-9]*", self.size):
            raise UsageError(f"--size takes WIDTHxHEIGHT, such as 32x32, not {self.size!r}.")


@dataclass(frozen=True, kw_only=True)
class LoadOptions(MissingValues, ColumnTypes, ColumnRoles):
    """What the columns of a new dataset mean, where the user says so."""

    def __post_init__(self) -> None:
        check_fields(self)
        for option in "ignore", "keep", "numeric", "nominal", "text", "tags":
            object.__setattr__(self, option, as_list(getattr(self, option)))
        if self.na is not None and not isinstance(self.na, Mapping):
            object.__setattr__(self, "na", [str(each) for each in as_list(self.na)])

    @property
    def columns_named(self) -> list[str]:
        roles = [self.label, self.id, self.example_weight, *self.ignore, *self.keep]
        types = [*self.numeric, *self.nominal, *self.text, *self.tags, *self.ordinal, *self.range, *self.cyclic]
        degrees = [column for name in self.location for column in self.degrees(name)]
        return [str(name) for name in roles + types + degrees if name is not None]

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

    def degrees(self, location: str) -> list[str]:
        """The columns of its latitude and its longitude."""
        columns = level_list(self.location[location])
        if len(columns) != 2:
            raise UsageError(f"--location takes a name and two columns, as in {location}=lat,lon.")
        return columns


def as_list(given: Any) -> list[Any]:
    """One name or value may stand for a list of one."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_several else [given]


def level_list(levels: Sequence[str]) -> list[str]:
    if isinstance(levels, str):
        levels = levels.split(",")
    return [str(level).strip() for level in levels]


def checked_range(column: str, bounds: Sequence[float]) -> tuple[float, float]:
    if len(bounds) != 2 or not -math.inf < bounds[0] < bounds[1] < math.inf:
        raise UsageError(f"The range of {column!r} must be two finite numbers, the lower one first.")
    return float(bounds[0]), float(bounds[1])


def checked_period(column: str, period: Any) -> float:
    if isinstance(period, bool) or not isinstance(period, Real) or not 0 < float(period) < math.inf:
        raise UsageError(f"The period of {column!r} must be a number above 0, such as 24 for hours, not {period!r}.")
    return float(period)

"""One column of a sheet, which can be read as numbers, dates or words."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import dates
from knndb.columns.numbers import NumberSpellings
from knndb.columns.schema import Conventions
from knndb.columns.units import PERCENT
from knndb.columns.words import fold_all, text_array
from knndb.common import limits
from knndb.common.arrays import Floats, Ints, Mask, floats, mask
from knndb.common.errors import KnnError
from knndb.common.text import FULL_WIDTH, narrowed
from knndb.options.sources import ReadOptions
from knndb.readers.sheet import Sheet, is_text

_GLANCE = 256
_WORTH_RELEASING = 500_000


class AmbiguityError(KnnError):
    """A column that can be read in two ways."""


@dataclass(frozen=True)
class Reading:
    """A column read as one type. `numbers` is NaN where a value is missing or is a stray."""

    numbers: Floats
    texts: pa.Array | None
    strays: Ints
    unit: str | None = None


class Column:
    """Work is done on the distinct values, except for plain numbers, which Arrow parses faster."""

    def __init__(self, name: str, cells: pa.Array, file: "Columns") -> None:
        self.name = name
        self.cells = cells
        self._file = file

    def __len__(self) -> int:
        return len(self.cells)

    def respelled(self, distinct: pa.Array) -> "Column":
        """The column with other text for its distinct values. Null leaves a value as it is."""
        if distinct.null_count == len(distinct):
            return self
        return Column(self.name, self.text_by_row(pc.coalesce(distinct, self.distinct)), self._file)

    def release(self) -> None:
        """Free a long column that has been read, keeping only what it tells about the others."""
        if len(self) > _WORTH_RELEASING:
            evidence = {"evident_mark": self.evident_mark, "date_order": self.date_order}
            self._file.sheet.columns[self._file.all.index(self)] = self.cells = pa.nulls(len(self))
            self.__dict__ = {"name": self.name, "cells": self.cells, "_file": self._file} | evidence
            pa.default_memory_pool().release_unused()

    @property
    def marks_own_gaps(self) -> bool:
        return self.name in self._file.sheet.marks_own_gaps

    def check_readable(self) -> None:
        sheet = self._file.sheet
        if self.name in sheet.unreadable:
            raise KnnError(
                f"{sheet.origin}: column {self.name!r} cannot be read: {sheet.unreadable[self.name].rstrip('.')}. "
                f"Convert it, or load the dataset with --ignore {shlex.quote(self.name)}."
            )

    def note(self, remark: str) -> None:
        self._file.sheet.notes.append(remark)

    def place(self, row: int) -> str:
        return self._file.sheet.place(row)

    def describe(self, row: int) -> str:
        return f"{self.place(row)}: {self.text[row].as_py()!r:.80} in column {self.name!r}"

    def describe_first(self, of_distinct: Mask) -> str:
        return self.describe(self.rows_where(of_distinct)[0])

    @cached_property
    def text(self) -> pa.Array:
        if is_text(self.cells):
            return self.cells
        return pc.if_else(self.cells.is_null(nan_is_null=True), None, self.cells).cast(pa.large_string())

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return pc.dictionary_encode(self.text)

    @property
    def distinct(self) -> pa.Array:
        return self._encoded.dictionary

    @cached_property
    def _picks(self) -> Ints:
        """Each row's position in `distinct`, or the position after the last for an empty cell."""
        picks: Ints = self._encoded.indices.fill_null(len(self.distinct)).to_numpy()
        return picks

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self._picks, minlength=len(self.distinct) + 1)[:-1]

    def by_row(self, of_distinct: Floats) -> Floats:
        return np.append(of_distinct, np.nan)[self._picks]

    def text_by_row(self, of_distinct: pa.Array) -> pa.Array:
        return of_distinct.take(self._encoded.indices)

    def rows_where(self, of_distinct: Mask) -> Ints:
        return np.flatnonzero(np.append(of_distinct, False)[self._picks] if of_distinct.any() else [])

    def is_known(self, missing: Sequence[str]) -> Mask:
        """Which distinct values are not a spelling of a missing value."""
        return ~mask(pc.is_in(self.folded, text_array(missing)))

    @cached_property
    def folded(self) -> pa.Array:
        return fold_all(self.distinct, keep_case=False)

    @cached_property
    def narrow(self) -> pa.Array:
        """The distinct values with full-width digits and signs as the usual ones."""
        if not pc.any(pc.match_substring_regex(self.distinct, f"[{FULL_WIDTH[0]}-{FULL_WIDTH[-1]}]")).as_py():
            return self.distinct
        return text_array([narrowed(value) for value in self.distinct.to_pylist()])

    @cached_property
    def spellings(self) -> NumberSpellings:
        return NumberSpellings(self.narrow)

    @cached_property
    def plain_numbers(self) -> Floats | None:
        """The column's numbers, if there is nothing else in it and no doubt about them."""
        if not is_text(self.cells):
            return floats(self.cells)
        glance = self.cells[:_GLANCE]
        try:
            glance.cast(pa.float64())
            numbers = floats(self.cells)
        except pa.ArrowInvalid:
            return None
        if np.isfinite(numbers).sum() < len(self) - self.cells.null_count or self._file.options.decimal == "comma":
            return None
        if self._shows_decimal_point or not pc.any(pc.match_substring(self.cells, ".")).as_py():
            return numbers
        return None

    @cached_property
    def _shows_decimal_point(self) -> bool:
        if not is_text(self.cells):
            return False
        return bool(pc.any(pc.match_substring_regex(self.cells[:_GLANCE], r"\.(\d\d?|\d{4,})$|^-?0\.")).as_py())

    @cached_property
    def evident_mark(self) -> str | None:
        if self.plain_numbers is not None:
            return "point" if self._shows_decimal_point else None
        mostly_numbers = 2 * self.counts[self.spellings.is_number].sum() > self.counts.sum()
        return self.spellings.evident_mark if mostly_numbers else None

    def as_numbers(self, missing: Sequence[str]) -> Reading:
        if self.plain_numbers is None:
            is_known = self.is_known(missing)
            unit = self._unit(is_known)
            plain = pc.if_else(is_known, self.spellings.plain(self._decimal_mark()), None)
            strays = self.rows_where(is_known & ~mask(plain.is_valid()))
            numbers, texts = self.by_row(floats(plain)), self.text_by_row(plain)
        else:
            numbers, strays, unit = self.plain_numbers, np.empty(0, int), None
            texts = self.cells if is_text(self.cells) else None
        sentinels = [float(each) for each in missing if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", each)]
        if sentinels:
            numbers = np.where(np.isin(numbers, sentinels), np.nan, numbers)
            texts = None if texts is None else pc.if_else(np.isnan(numbers), None, texts)
        if not pa.types.is_integer(self.cells.type):
            too_large = np.flatnonzero(np.abs(numbers) > limits.LARGEST_NUMBER)
            strays = np.union1d(strays, too_large) if len(too_large) else strays
        return Reading(numbers, texts, strays, unit)

    def _unit(self, is_known: Mask) -> str | None:
        units = self.spellings.units(is_known)
        if len(units) > 1:
            raise AmbiguityError(
                f"{self.describe_first(self.spellings.are_in(units[1]))} is in {units[1]}, but others are in "
                f"{units[0]}. Write them all in one unit, or load the column with --nominal."
            )
        are_bare = is_known & self.spellings.are_bare
        if units == [PERCENT] and are_bare.any():
            raise AmbiguityError(
                f"{self.describe_first(are_bare)} has no percent sign, as the others do. Write them all one way."
            )
        return units[0] if units else None

    def _decimal_mark(self) -> str:
        if self.name in self._file.sheet.decimal_points:
            return "point"
        if mark := self._file.options.decimal or self.spellings.evident_mark:
            return mark
        if self.spellings.ambiguous(".,") is None:
            return "point"
        if mark := self._file.evident_mark or self._file.usual.decimal:
            return mark
        may_have_commas = self._file.sheet.semicolons or self._file.usual.had_decimal_commas
        if (value := self.spellings.ambiguous(".," if may_have_commas else ",")) is None:
            return "point"
        raise AmbiguityError(
            f"{self._file.sheet.origin}: {value!r} in column {self.name!r} could have decimals or thousands. "
            "Say which mark is the decimal one with --decimal point or --decimal comma."
        )

    def as_dates(self, kind: str, missing: Sequence[str]) -> Reading:
        is_known = self.is_known(missing)
        if kind == "time":
            self._check_times_are_clear()
        known = self.narrow.filter(is_known)
        seconds = np.full(len(is_known), np.nan)
        seconds[is_known] = dates.time_seconds(known) if kind == "time" else dates.date_seconds(known, self._order())
        numbers = seconds / dates.SECONDS_PER_UNIT[kind]
        texts = self.text_by_row(dates.spell(kind, numbers))
        return Reading(self.by_row(numbers), texts, self.rows_where(is_known & np.isnan(numbers)))

    def _check_times_are_clear(self) -> None:
        are_unclear = dates.unclear_times(self.narrow)
        if are_unclear.any():
            raise AmbiguityError(
                f"{self.describe_first(are_unclear)} could be hours and minutes or minutes and seconds, since other "
                "times have all three. Write them all as H:MM:SS."
            )

    @cached_property
    def date_order(self) -> tuple[str | None, str | None]:
        return (None, None) if self.plain_numbers is not None else dates.order_of(self.narrow)

    def _order(self) -> str:
        evident, open_value = self.date_order
        order = self._file.options.dates or evident
        if order is None and open_value is not None:
            order = self._file.evident_order or self._file.usual.dates
            if order is None:
                raise AmbiguityError(
                    f"{self._file.sheet.origin}: {open_value!r} in column {self.name!r} could be day-first or "
                    "month-first. Say which with --dates day-first or --dates month-first."
                )
        return order or "day-first"


class Columns:
    """A sheet's columns. Where one is ambiguous the others settle it, or else the dataset's `usual` options."""

    def __init__(self, sheet: Sheet, options: ReadOptions, usual: Conventions | None = None) -> None:
        self.sheet, self.options, self.usual = sheet, options, usual or Conventions()
        self.all = [Column(name, cells, self) for name, cells in zip(sheet.names, sheet.columns, strict=True)]

    @cached_property
    def evident_mark(self) -> str | None:
        return _unanimous([column.evident_mark for column in self.all])

    @cached_property
    def evident_order(self) -> str | None:
        return _unanimous([column.date_order[0] for column in self.all])


def _unanimous(opinions: list[str | None]) -> str | None:
    held = set(opinions) - {None}
    return held.pop() if len(held) == 1 else None

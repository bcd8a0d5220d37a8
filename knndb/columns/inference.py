"""Decides each column's role and type, from all of its rows and the user's options."""

import dataclasses
import shlex
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.arrays import Mask, mask
from knndb.columns import dates
from knndb.columns.column import Column, Columns
from knndb.columns.missing import check_single_codes, missing_in, with_spellings_used, with_users_spellings
from knndb.columns.numbers import INFINITY
from knndb.columns.schema import ALWAYS_MISSING, Attribute, Conventions, Schema
from knndb.columns.words import Words, text_array
from knndb.errors import KnnError, UsageError
from knndb.options import LoadOptions, checked_range, level_list
from knndb.readers.sheet import is_text
from knndb.text import Names, fold

_MOSTLY = 0.9
_MANY_DISTINCT = 20
_FREE_TEXT_ROWS, _FREE_TEXT_DISTINCT = 50, 0.95
_PANDAS_INDEX = ("", "unnamed: 0")


def infer_schema(file: Columns, options: LoadOptions) -> Schema:
    sheet = file.sheet
    names = Names(sheet.names, "column", sheet.origin)
    roles = _roles(file, options, names)
    declared = _declared_types(options, names)
    for position in declared.keys() & roles.keys():
        if roles[position] == "ignore" or (roles[position] == "id" and declared[position] != "nominal"):
            raise UsageError(f"Column {sheet.names[position]!r} is given both --{roles[position]} and a type.")
    conventions = _stated_conventions(file, options, roles)
    levels = {names[name]: values for name, values in {**sheet.levels, **options.ordinal}.items()}
    ranges = {names[name]: checked_range(name, bounds) for name, bounds in options.range.items()}

    attributes: dict[int, Attribute] = {}
    for position, column in enumerate(file.all):
        if roles.get(position) != "ignore":
            column.check_readable()
            check_single_codes(column, conventions)
        if roles.get(position) in ("label", "id", "ignore"):
            continue
        missing = missing_in(column, column.name, conventions).in_numbers
        is_kept = roles.get(position) == "keep"
        stated = declared.get(position) or sheet.declared_types.get(column.name)
        kind = stated or infer_type(column, missing, lenient=is_kept)
        if not stated and kind == "date" and column.spellings.is_number[column.is_known(missing)].all():
            column.note(
                f"Column {column.name!r} was read as dates, written YYYYMMDD. "
                f"--numeric {shlex.quote(column.name)} reads it as numbers."
            )
        is_pixel = sheet.image_size is not None and column.cells.type == pa.uint8()
        attributes[position] = Attribute(
            column.name,
            kind,
            compared=not is_kept and _is_worth_comparing(column, kind, missing, is_stated=position in declared),
            words=ordinal_words(column.name, levels[position], conventions.case) if kind == "ordinal" else Words(),
            range=ranges.get(position, (0.0, 255.0) if is_pixel else None),
        )
    if not any(attribute.compared for attribute in attributes.values()):
        raise KnnError(
            f"{sheet.origin} has no column to compare examples by. To compare a column of nearly all "
            "different texts, name it with --nominal; if the columns ran together, pass --delimiter."
        )
    numeric = [file.all[position] for position, attribute in attributes.items() if not attribute.has_words]
    had_decimal_commas = any(column.evident_mark == "comma" for column in numeric)
    conventions = dataclasses.replace(conventions, had_decimal_commas=had_decimal_commas)
    return Schema(tuple(attributes.values()), with_spellings_used(conventions, numeric))


def _stated_conventions(file: Columns, options: LoadOptions, roles: dict[int, str]) -> Conventions:
    sheet = file.sheet
    name_of = {role: sheet.names[position] for position, role in roles.items()}
    conventions = Conventions(
        label=name_of.get("label"),
        id=name_of.get("id"),
        columns=tuple(sheet.names),
        case=options.case or sheet.case,
        decimal=file.options.decimal,
        records_units=True,
        dates=file.options.dates,
        image_size=sheet.image_size,
        grey=sheet.grey,
    )
    return with_users_spellings(conventions, options)


def _roles(file: Columns, options: LoadOptions, names: Names) -> dict[int, str]:
    roles: dict[int, str] = {}
    given = [("label", options.label), ("id", options.id)]
    given += [("ignore", name) for name in options.ignore] + [("keep", name) for name in options.keep]
    for role, name in given:
        if name is not None and roles.setdefault(names[name], role) != role:
            raise UsageError(f"Column {name!r} is given both --{roles[names[name]]} and --{role}.")
    if options.label is None and (position := names.get(file.sheet.label)) is not None:
        roles.setdefault(position, "label")
    taken = roles.keys() | _declared_types(options, names).keys()
    if options.id is None and (position := evident_id(file, taken)) is not None:
        roles[position] = "id"
    if fold(file.sheet.names[0]) in _PANDAS_INDEX and 0 not in taken:
        roles.setdefault(0, "ignore" if _is_row_index(file.all[0]) else "keep")
    return roles


def evident_id(file: Columns, taken: set[int]) -> int | None:
    """The column that names the rows, if one plainly does: all different, and named `id` or unnamed."""
    names = Names(file.sheet.names, "column")
    candidates = [names.get(file.sheet.id), names.get("id"), 0 if fold(file.sheet.names[0]) in _PANDAS_INDEX else None]
    return next(
        (at for at in candidates if at is not None and at not in taken and _is_all_different(file.all[at])),
        None,
    )


def _is_all_different(column: Column) -> bool:
    """A few empty cells do not make ids an attribute; they are reported when the ids are read."""
    return len(column.distinct) == int(column.counts.sum()) >= len(column) / 2


def _is_row_index(column: Column) -> bool:
    return column.plain_numbers is not None


def _declared_types(options: LoadOptions, names: Names) -> dict[int, str]:
    declared: dict[int, str] = {}
    for kind, columns in (("numeric", options.numeric), ("nominal", options.nominal), ("ordinal", options.ordinal)):
        for name in columns:
            if declared.setdefault(names[name], kind) != kind:
                raise UsageError(f"Column {name!r} is given both --{declared[names[name]]} and --{kind}.")
    for name in options.range:
        if declared.setdefault(names[name], "numeric") != "numeric":
            raise UsageError(f"--range is for numeric columns, and {name!r} is declared {declared[names[name]]}.")
    return declared


def with_first_type(attribute: Attribute, column: Column, conventions: Conventions) -> Attribute:
    """A column that was empty is stored as numeric, but takes the type of its first values."""
    has_no_type = attribute.type == "numeric" and attribute.is_empty and not attribute.compared and not attribute.range
    if not has_no_type:
        return attribute
    missing = missing_in(column, attribute.name, conventions).in_numbers
    if column.plain_numbers is None and not column.is_known(missing).any():
        return attribute
    return dataclasses.replace(attribute, type=infer_type(column, missing, lenient=True))


def infer_type(column: Column, missing: Sequence[str], lenient: bool = False) -> str:
    """A column that is mostly of one type has that type, so that a slip in it is reported when it is read."""
    if column.plain_numbers is not None:
        return _type_of_numbers(column, missing, lenient)
    if not column.is_known(ALWAYS_MISSING).any():
        return "numeric"
    is_known = column.is_known(missing)

    def is_mostly(fits: Mask) -> bool:
        fits = fits & is_known
        share = column.counts[fits].sum() / max(1, column.counts[is_known].sum())
        return bool(share == 1 or (not lenient and (share >= _MOSTLY or fits.sum() > _MANY_DISTINCT)))

    is_infinite = mask(pc.match_substring_regex(column.narrow, INFINITY)) & (not lenient)
    if column.spellings.is_number.any() and is_mostly(column.spellings.is_number | is_infinite):
        if lenient and len(column.spellings.units(is_known)) > 1:
            return "nominal"
        return _type_of_numbers(column, missing, lenient)
    if is_mostly(dates.look_like_dates(column.narrow)):
        seconds = column.as_dates("datetime", missing).numbers
        return "datetime" if np.any(seconds % dates.SECONDS_PER_UNIT["date"] > 0) else "date"
    if lenient and dates.unclear_times(column.narrow).any():
        return "nominal"
    return "time" if is_mostly(dates.look_like_times(column.narrow)) else "nominal"


def _type_of_numbers(column: Column, missing: Sequence[str], lenient: bool) -> str:
    if _has_leading_zeros(column):
        return "nominal"
    return "date" if _are_compact_dates(column, missing, share=1 if lenient else _MOSTLY) else "numeric"


def _are_compact_dates(column: Column, missing: Sequence[str], share: float) -> bool:
    """Such as 20240131. Of other numbers of that size, under 4 in 100 are dates by chance."""
    numbers = column.plain_numbers
    if numbers is not None:
        in_range = numbers[(numbers >= dates.COMPACT_FROM) & (numbers <= dates.COMPACT_UP_TO)]
        if not len(in_range) or np.mean(in_range % 100 <= 31) < share:  # far quicker than spelling them out
            return False
    is_known = column.is_known(missing)
    are_dates = is_known & dates.look_like_dates(column.narrow) & column.spellings.is_number
    return bool(are_dates.any() and column.counts[are_dates].sum() >= share * column.counts[is_known].sum())


def _has_leading_zeros(column: Column) -> bool:
    if not is_text(column.cells):
        return False
    values = column.narrow if column.plain_numbers is None else column.cells
    suspects = values.filter(pc.starts_with(values, "0"))
    suspects = suspects.filter(pc.utf8_is_digit(suspects))
    return bool(pc.any(pc.greater(pc.binary_length(suspects), 1)).as_py())


def _is_worth_comparing(column: Column, kind: str, missing: Sequence[str], is_stated: bool) -> bool:
    """An empty column, or one of names or remarks, would add the same amount to every distance."""
    if kind == "numeric" and column.plain_numbers is not None:
        return not np.isnan(column.plain_numbers).all()
    if is_stated:
        return True
    counts = column.counts[column.is_known(missing)]
    is_free_text = counts.sum() >= _FREE_TEXT_ROWS and len(counts) >= _FREE_TEXT_DISTINCT * counts.sum()
    return len(counts) > 0 and not (kind == "nominal" and is_free_text)


def ordinal_words(name: str, levels: Sequence[str], case: str | None) -> Words:
    words = Words.of(text_array(level_list(levels)), keep_case=case == "keep")
    if len(words) < 2 or len(pc.unique(words.keys)) < len(words) or "" in words.keys.to_pylist():
        raise UsageError(f"The levels of {name!r} must be two or more different values, lowest first.")
    return words


def retyped(attribute: Attribute, kind: str, levels: Sequence[str] | None, case: str | None) -> Attribute:
    """The attribute as another type, with none of its values read yet."""
    if (kind == "ordinal") != (levels is not None):
        raise UsageError("An ordinal attribute needs --levels, and no other type takes them.")
    words = Words() if levels is None else ordinal_words(attribute.name, levels, case)
    same_range = attribute.range if kind == attribute.type else None
    return dataclasses.replace(attribute, type=kind, words=words, range=same_range, distance=None)

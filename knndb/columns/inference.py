"""Decides each column's role and type, from all of its rows and the user's options."""

import dataclasses
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns import example_weights
from knndb.columns.compounds import check_parts, compounds_in, gathered
from knndb.columns.ids import evident_id, starts_unnamed
from knndb.columns.missing import check_single_codes, missing_in, with_spellings_used, with_users_spellings
from knndb.columns.profile import Profile
from knndb.columns.schema import Attribute, Conventions, Schema
from knndb.columns.setting_aside import Reason, notes_on, reason_to_set_aside, sparing_the_last, texts_to_fall_back_on
from knndb.columns.source import Source
from knndb.columns.types import infer_type, note_compact_dates
from knndb.columns.words import Words, text_array
from knndb.common.errors import KnnError, UsageError
from knndb.common.text import Names
from knndb.options.sources import LoadOptions, checked_period, checked_range, level_list


def infer_schema(file: Source, options: LoadOptions) -> Schema:
    sheet = file.sheet
    names = Names(sheet.names, "column", sheet.origin)
    compounds = compounds_in(sheet, options, names)
    declared = _declared_types(options, names)
    parts = {position: "numeric" for compound in compounds for position in compound.columns}
    roles = _roles(file, options, names, typed={*declared, *parts})
    for position in declared.keys() & roles.keys():
        if roles[position] == "ignore" or (roles[position] == "id" and declared[position] != "nominal"):
            raise UsageError(f"Column {sheet.names[position]!r} is given both --{roles[position]} and a type.")
    conventions = _stated_conventions(file, options, roles)
    with_words = [position for position, kind in declared.items() if kind != "numeric"]
    weights = example_weights.position_of(options, names, roles, with_words)
    if weights is not None:
        roles[weights], declared[weights] = "keep", "numeric"
        conventions = dataclasses.replace(conventions, example_weight=sheet.names[weights])
    levels = {names[name]: values for name, values in {**sheet.levels, **options.ordinal}.items()}
    ranges = {names[name]: checked_range(name, bounds) for name, bounds in options.range.items()}
    periods = _periods(options, names, roles, declared)
    uses = {**declared, **dict.fromkeys(periods, "cyclic"), **dict.fromkeys(ranges, "range"), **roles}
    check_parts(compounds, sheet, {position: use for position, use in uses.items() if use not in ("numeric", "keep")})
    declared.update(parts)

    by_position: dict[int, Attribute] = {}
    reasons: dict[str, Reason] = {}
    for position, column in enumerate(file.all):
        role = roles.get(position)
        if role != "ignore":
            column.check_readable()
            check_single_codes(column, conventions)
        if role in ("label", "id", "ignore"):
            continue
        missing = missing_in(column, column.name, conventions).in_numbers
        own_type = "tags" if column.name in sheet.tag_lists else sheet.declared_types.get(column.name)
        stated = declared.get(position) or own_type
        kind = stated or _inferred_type(column, missing, is_kept=role == "keep")
        if position in periods and kind in ("nominal", "ordinal"):
            kind = "numeric"
        words = ordinal_words(column.name, levels[position], conventions.case) if kind == "ordinal" else Words()
        is_pixel = sheet.image_size is not None and column.type == pa.uint8()
        bounds = ranges.get(position, (0.0, 255.0) if is_pixel else None)
        attribute = Attribute(column.name, kind, compared=role != "keep", words=words, range=bounds)
        if position in periods:
            attribute = dataclasses.replace(attribute, distance="cyclic", parameter=periods[position])
        by_position[position] = attribute
        if role != "keep" and not is_pixel and position not in periods and position not in parts:
            reason = reason_to_set_aside(column, kind, missing, is_stated=position in declared)
            if reason is not None:
                reasons[column.name] = reason

    attributes = gathered(by_position, compounds, Names(options.keep, "column"))
    attributes = _with_some_set_aside(file, attributes, reasons)
    numeric = [file.all[position] for position, attribute in by_position.items() if not attribute.has_words]
    had_decimal_commas = any(column.evident_mark == "comma" for column in numeric)
    conventions = dataclasses.replace(conventions, had_decimal_commas=had_decimal_commas)
    return Schema(tuple(attributes), with_spellings_used(conventions, numeric))


def _inferred_type(column: Profile, missing: Sequence[str], is_kept: bool) -> str:
    kind = infer_type(column, missing, lenient=is_kept)
    if kind == "date":
        note_compact_dates(column, missing)
    return kind


def _with_some_set_aside(file: Source, attributes: list[Attribute], reasons: dict[str, Reason]) -> list[Attribute]:
    compared = [each.name for each in attributes if each.compared]
    texts = texts_to_fall_back_on(file, reasons, compared)
    attributes = [dataclasses.replace(each, type="text") if each.name in texts else each for each in attributes]
    reasons = sparing_the_last({name: reasons[name] for name in reasons if name not in texts}, compared)
    file.sheet.notes += notes_on(reasons)
    attributes = [dataclasses.replace(each, compared=False) if each.name in reasons else each for each in attributes]
    if not any(attribute.compared for attribute in attributes):
        raise KnnError(
            f"{file.sheet.origin} has no column to compare examples by. To compare a column of nearly all "
            "different texts, name it with --text or --nominal; if the columns ran together, pass --delimiter."
        )
    return attributes


def _stated_conventions(file: Source, options: LoadOptions, roles: dict[int, str]) -> Conventions:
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


def _roles(file: Source, options: LoadOptions, names: Names, typed: set[int]) -> dict[int, str]:
    roles: dict[int, str] = {}
    locations = Names(options.location, "location")
    given = [("label", options.label), ("id", options.id)]
    given += [("ignore", name) for name in options.ignore]
    given += [("keep", name) for name in options.keep if locations.get(name) is None]
    for role, name in given:
        if name is not None and roles.setdefault(names[name], role) != role:
            raise UsageError(f"Column {name!r} is given both --{roles[names[name]]} and --{role}.")
    own_label = names.get(file.sheet.label)
    if options.label is None and own_label is not None:
        roles.setdefault(own_label, "label")
    taken = {*roles, *typed}
    own_id = evident_id(file, taken) if options.id is None else None
    if own_id is not None:
        roles[own_id] = "id"
    if starts_unnamed(file) and 0 not in taken and 0 not in roles:
        is_row_index = file.all[0].plain is not None
        roles[0] = "ignore" if is_row_index else "keep"
    return roles


def _declared_types(options: LoadOptions, names: Names) -> dict[int, str]:
    declared: dict[int, str] = {}
    for kind in "numeric", "nominal", "ordinal", "text", "tags":
        for name in getattr(options, kind):
            if declared.setdefault(names[name], kind) != kind:
                raise UsageError(f"Column {name!r} is given both --{declared[names[name]]} and --{kind}.")
    for name in options.range:
        if declared.setdefault(names[name], "numeric") != "numeric":
            raise UsageError(f"--range is for numeric columns, and {name!r} is declared {declared[names[name]]}.")
    return declared


def _periods(options: LoadOptions, names: Names, roles: dict[int, str], declared: dict[int, str]) -> dict[int, float]:
    periods = {}
    for name, period in options.cyclic.items():
        position = names[name]
        if roles.get(position) in ("label", "id", "ignore"):
            raise UsageError(f"--cyclic is for attributes, and {name!r} is given --{roles[position]}.")
        if declared.get(position, "numeric") != "numeric":
            raise UsageError(
                f"--cyclic is for numbers, dates and times, and {name!r} is declared {declared[position]}."
            )
        periods[position] = checked_period(name, period)
    return periods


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
    return dataclasses.replace(attribute, type=kind, words=words, range=same_range, distance=None, parameter=None)

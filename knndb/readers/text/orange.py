"""Orange's headers: rows of types and flags below the names, or prefixes such as cD# before them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.errors import listing
from knndb.common.text import fold
from knndb.readers.grids.header import Rows
from knndb.readers.sheet import Sheet

# Times and undeclared columns are left to be inferred.
_TYPES = {
    **dict.fromkeys(("", "t", "time"), None),
    **dict.fromkeys(("c", "continuous"), "numeric"),
    **dict.fromkeys(("d", "discrete", "s", "string", "text"), "nominal"),
}
_ROLES = ("class", "meta", "ignore", "weight")
_FLAGS = {flag: role for role in _ROLES for flag in (role, role[0])}
_UNMISTAKABLE = {"continuous", "discrete", "class", "meta", "ignore"}
_PREFIXED = re.compile(r"(?=[^#])([cmiw]?)([CDST]?)#(.+)")
_MISSING = ("~", ".")


@dataclass(frozen=True)
class OrangeHeader:
    names: list[str]
    types: list[str | None]
    flags: list[str | None]
    extra_rows: int

    def apply(self, sheet: Sheet, expected: Collection[str]) -> None:
        """Orange compares no meta, ignored or weight column. One stays only if the caller names it."""
        flags = dict(zip(self.names, self.flags, strict=True))
        wanted = {fold(name) for name in expected}
        aside = [name for name in sheet.names if flags.get(name) not in (None, "class") and fold(name) not in wanted]
        kept = [at for at, name in enumerate(sheet.names) if name not in aside]
        sheet.names = [sheet.names[at] for at in kept]
        sheet.columns = [_without_gaps(sheet.columns[at]) for at in kept]
        sheet.declared_types = {name: kind for name, kind in zip(self.names, self.types, strict=True) if kind}
        sheet.label = next((name for name in sheet.names if flags.get(name) == "class"), None)
        if aside:
            sheet.notes.insert(
                0,
                f"Left out {listing(aside)}, which the Orange header of {sheet.origin} sets aside. "
                "To store such a column, name it with --keep or --id.",
            )


def orange_header(names: Sequence[str], below: Rows, suffix: str) -> OrangeHeader | None:
    names = [name.strip() for name in names]
    return _three_rows(names, below, suffix) or _one_row(names)


def _three_rows(names: list[str], below: Rows, suffix: str) -> OrangeHeader | None:
    if len(below) < 2 or max(map(len, below[:2])) > len(names):
        return None
    types, flags = ([cell.strip() for cell in row] + [""] * (len(names) - len(row)) for row in below[:2])
    # A type can also be a list of values, and a flag can stand beside settings such as colour=red.
    words = [[word for word in re.split(r"(?<!\\) +", cell) if word and "=" not in word] for cell in flags]
    flag_words = {word for cell in words for word in cell}
    if not all(kind in _TYPES or " " in kind for kind in types) or not flag_words.issubset(_FLAGS):
        return None
    has_letters_only = _UNMISTAKABLE.isdisjoint([*types, *flag_words])
    if has_letters_only and not (suffix == ".tab" and any(kind in _TYPES for kind in types if kind)):
        return None
    roles = [_FLAGS[cell[0]] if cell else None for cell in words]
    return OrangeHeader(names, [_TYPES.get(kind, "nominal") for kind in types], roles, extra_rows=2)


def _one_row(names: list[str]) -> OrangeHeader | None:
    matches = [_PREFIXED.fullmatch(name) for name in names]
    if not all(matches) and not any(match and match[1] and match[2] for match in matches):
        return None
    parts = [match.groups() if match else ("", "", name) for name, match in zip(names, matches, strict=True)]
    return OrangeHeader(
        [name.strip() for _, _, name in parts],
        [_TYPES[kind.lower()] for _, kind, _ in parts],
        [_FLAGS.get(flag) for flag, _, _ in parts],
        extra_rows=0,
    )


def _without_gaps(column: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(column, pa.array(_MISSING, column.type)), None, column)

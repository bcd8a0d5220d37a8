"""Turns a --where condition on `example.COL` and `query.COL` into one on the search's own columns."""

import contextlib
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.dates import time_seconds
from knndb.columns.schema import Attribute
from knndb.columns.words import text_array
from knndb.common.errors import KnnError, first_line, unknown
from knndb.common.text import Names
from knndb.examples.training import Training
from knndb.search.comparisons import Constant, compared_constants
from knndb.search.kilometres import with_kilometres
from knndb.search.queries import Queries
from knndb.storage import sandbox, templates

_TOKEN = re.compile(
    r"""'(?P<literal>(?:[^']|'')*)'
    | \b(?P<side>example|query)\s*\.\s*(?:"(?P<quoted>(?:[^"]|"")+)"|(?P<bare>\w+))
    | (?P<comment>--[^\n]*|/\*.*?\*/)
    | "(?P<name>(?:[^"]|"")*)"
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_EQUALITY = re.compile(r"(?:^|\bAND\s)\s*([xq])\.(?P<column>a(?P<slot>\d+)\w*)\s*=\s*(?!\1)[xq]\.(?P=column)\b", re.I)
_ANYTHING_BUT_AND = re.compile(r"\b(OR|CASE)\b|\bNOT\s*\(", re.IGNORECASE)
_WHOLE_NUMBER = r"^(0|[1-9]\d{0,17})$"
_SQL_TYPES = {"date": "DATE", "datetime": "TIMESTAMP"}
_ALIASES = {"example": "x", "query": "q"}


@dataclass
class Condition:
    """`sql` is the user's own SQL, but for the names of columns and the spelling of values."""

    sql: str = ""
    slots: set[int] = field(default_factory=set)
    query_slots: set[int] = field(default_factory=set)
    spelled: set[int] = field(default_factory=set)
    timestamps: dict[int, str] = field(default_factory=dict)  # slot: date or datetime
    uses_ids: bool = False

    @property
    def matched_slots(self) -> set[int]:
        """The attributes in which an example plainly must equal the query. DuckDB joins on those."""
        if _ANYTHING_BUT_AND.search(self.sql):
            return set()
        return {int(found["slot"]) for found in _EQUALITY.finditer(self.sql)}


def translate(where: str, training: Training, queries: Queries, for_spark: bool) -> Condition:
    condition, conventions = Condition(), training.schema.conventions
    attributes = queries.schema.attributes
    label_slot, id_slot = len(attributes), len(attributes) + 1
    special = [conventions.label or "", conventions.id or ""]
    names = Names([*(attribute.name for attribute in attributes), *special], "stored column", "the dataset")

    def slot_of(name: str) -> int:
        general = {"label": label_slot, "id": id_slot}.get(name.lower())
        return general if general is not None and names.get(name) is None else names[name]

    def rewrite(token: re.Match[str], for_spark: bool) -> str:
        if token["literal"] is not None:
            return templates.text_literal(token["literal"].replace("''", "'"), for_spark)
        if token["side"] is None:
            return " " if token["comment"] else token[0]
        side, slot = _ALIASES[token["side"].lower()], slot_of(token["bare"] or token["quoted"].replace('""', '"'))
        if slot == id_slot:
            condition.uses_ids = True
            return "x.example_word" if side == "x" else "q.id"
        if slot == label_slot:
            return f"{side}.target" if _are_plain_numbers(training) else f"{side}.label"
        return _attribute_column(condition, side, slot, attributes[slot])

    where = with_kilometres(where, training.schema)
    for constant in reversed(compared_constants(where)):
        slot = slot_of(constant.column)
        if slot == id_slot:
            continue
        subject = _label_as_attribute(training) if slot == label_slot else attributes[slot]
        value = _value(subject, constant, conventions.keep_case)
        if value is not None:
            where = f"{where[: constant.start]} {value} {where[constant.end :]}"
    for_duckdb = _TOKEN.sub(functools.partial(rewrite, for_spark=False), where)
    if not sandbox.is_self_contained(f"SELECT 1 FROM {_empty_pair(condition)} WHERE ({for_duckdb})"):
        raise KnnError("--where can use only example.COL, query.COL and its own values: no file, table or setting.")
    condition.sql = _TOKEN.sub(functools.partial(rewrite, for_spark=for_spark), where)
    for slot in condition.query_slots:
        if len(queries) and np.isnan(queries.cells[:, slot]).all():
            raise KnnError(f"--where uses query.{attributes[slot].name}, but no query has a value for it.")
    return condition


def _empty_pair(condition: Condition) -> str:
    """A FROM clause with the columns that the condition may use. An id is text or a number, so it has no type."""
    types = {"label": "VARCHAR", "target": "DOUBLE"}
    types.update({f"a{slot}": "DOUBLE" for slot in condition.slots})
    types.update({f"a{slot}_word": "VARCHAR" for slot in condition.spelled})
    types.update({f"a{slot}_time": _SQL_TYPES[kind] for slot, kind in condition.timestamps.items()})
    columns = ", ".join(f"CAST(NULL AS {type_}) AS {name}" for name, type_ in types.items())
    return f"(SELECT {columns}, NULL AS example_word) x, (SELECT {columns}, NULL AS id) q"


def _are_plain_numbers(training: Training) -> bool:
    """Labels compare as numbers, unless some are codes such as 01, or two classes are one number."""
    labels = training.classes["label"]
    if not pc.all(training.classes["is_number"]).as_py() or pc.any(pc.match_substring_regex(labels, r"^0\d")).as_py():
        return False
    shortest = pc.replace_substring_regex(labels, r"^(.*\..*[1-9])0+$|^(.*)\.0*$", r"\1\2")
    return training.has_numeric_label or len(pc.unique(shortest)) == len(labels)


def _label_as_attribute(training: Training) -> Attribute:
    if _are_plain_numbers(training):
        return Attribute("label", "numeric")
    return Attribute("label", "nominal", words=training.class_words)


def _attribute_column(condition: Condition, side: str, slot: int, attribute: Attribute) -> str:
    if attribute.parts:
        remedy = (
            f"km(example.{attribute.name}, query.{attribute.name})" if attribute.type == "location" else "its parts"
        )
        raise KnnError(
            f"--where cannot read {attribute.name!r} as one value, since it is a {attribute.type}. Use {remedy}."
        )
    condition.slots.add(slot)
    if side == "q":
        condition.query_slots.add(slot)
    if attribute.has_codes:
        condition.spelled.add(slot)
        return f"{side}.a{slot}_word"
    if attribute.type in ("date", "datetime"):
        condition.timestamps[slot] = attribute.type
        return f"{side}.a{slot}_time"
    if attribute.type == "ordinal":
        cases = "".join(f" WHEN {at} THEN {number!r}" for at, number in enumerate(_level_numbers(attribute)))
        return f"(CASE {side}.a{slot}{cases} END)"
    return f"{side}.a{slot}"


def _level_numbers(ordinal: Attribute) -> list[float]:
    """What each level counts as: itself if the levels are rising numbers, else its position."""
    return _rising_numbers(ordinal) or list(range(len(ordinal.words)))


def _rising_numbers(ordinal: Attribute) -> list[float] | None:
    with contextlib.suppress(ValueError):
        numbers = [float(level) for level in ordinal.words.spellings.to_pylist()]
        if np.isfinite(numbers).all() and (np.diff(numbers) > 0).all():
            return numbers
    return None


def _value(subject: Attribute, constant: Constant, keep_case: bool) -> str | None:
    """SQL for a constant in the terms of the column that it is compared with, or None to leave it be."""
    text = text_array([constant.text])
    code = int(subject.words.codes(text, keep_case)[0])
    if subject.type == "ordinal" and (constant.is_quoted or not _rising_numbers(subject)):
        if code < 0:
            raise unknown("level", constant.text, subject.words.spellings.to_pylist(), repr(subject.name))
        return repr(_level_numbers(subject)[code])
    if subject.has_codes and constant.is_quoted and code >= 0:
        return templates.text_literal(subject.words.spellings[code].as_py())
    if subject.type == "time":
        seconds = float(time_seconds(text)[0])
        return None if np.isnan(seconds) else repr(seconds)
    return None


def comparable_ids(example_ids: pa.Array, query_ids: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Where the examples' ids are plain whole numbers they compare as such, and any other id equals none of them."""
    if not pc.all(pc.match_substring_regex(example_ids, _WHOLE_NUMBER)).as_py():
        return example_ids, query_ids
    numbered = pc.if_else(pc.match_substring_regex(query_ids, _WHOLE_NUMBER), query_ids, "-1")
    return example_ids.cast(pa.int64()), numbered.cast(pa.int64())


@contextlib.contextmanager
def blaming(where: str | None) -> Iterator[None]:
    """The user's condition is the only SQL here that can be wrong."""
    try:
        yield
    except (duckdb.ProgrammingError, duckdb.DataError) as error:
        if where is None:
            raise
        is_unknown_name = "Referenced" in first_line(error)
        remedy = (
            "Name columns as example.COL or query.COL, and put text in single quotes."
            if is_unknown_name
            else "In it, a nominal value is text, an ordinal or a time is a number, and a datetime is a timestamp."
        )
        raise KnnError(f"--where cannot be worked out: {first_line(error)} {remedy}") from error

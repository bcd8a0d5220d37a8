"""Turns a --where condition on `example.COL` and `query.COL` into one on the search's own columns."""

import re
from dataclasses import dataclass, field

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb import templates
from knndb.columns.dates import time_seconds
from knndb.columns.schema import Attribute
from knndb.columns.words import Words, text_array
from knndb.errors import KnnError, first_line, unknown
from knndb.search.queries import Queries
from knndb.search.training import Training
from knndb.text import Names

_TOKEN = re.compile(
    r"""'(?P<literal>(?:[^']|'')*)'
    | \b(?P<side>example|query)\s*\.\s*(?:"(?P<quoted>(?:[^"]|"")+)"|(?P<bare>\w+))
    | (?P<comment>--[^\n]*|/\*.*?\*/)
    | (?P<end>\b(?:or|and|like|ilike|then)\b|[(|])
    | "(?P<name>(?:[^"]|"")*)"
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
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


def translate(where: str, training: Training, queries: Queries, for_spark: bool) -> Condition:
    _check_is_one_expression(where)
    condition, conventions = Condition(), training.schema.conventions
    attributes = queries.schema.attributes
    special = [conventions.label or "", conventions.id or ""]
    names = Names([*(attribute.name for attribute in attributes), *special], "stored column", "the dataset")
    # A text is taken for a value of the column named last, to match it whatever its letter case.
    subject: Attribute | None = None

    def rewrite(token: re.Match[str]) -> str:
        nonlocal subject
        if token["literal"] is not None:
            value = _value(subject, token["literal"].replace("''", "'"), conventions.keep_case)
            return templates.text_literal(value, for_spark) if isinstance(value, str) else repr(value)
        if token["side"] is None:
            in_list = where[: token.start()].rstrip().lower().endswith(" in")
            in_range = re.search(r"(?i)between\s+'[^']*'\s*$", where[: token.start()])
            subject = subject if token["end"] is None or in_list or in_range else None
            return " " if token["comment"] else token[0]
        side, name = _ALIASES[token["side"].lower()], token["bare"] or token["quoted"].replace('""', '"')
        slot = names.get(name)
        if slot is None and name.lower() in ("label", "id"):
            slot = len(attributes) + (name.lower() == "id")
        slot = names[name] if slot is None else slot
        if slot < len(attributes):
            subject = attributes[slot]
            return _attribute_column(condition, side, slot, subject)
        subject = None
        if slot > len(attributes):
            condition.uses_ids = True
            return f"{side}.example_word" if side == "x" else "q.id"
        if _are_plain_numbers(training):
            return f"{side}.target"
        subject = Attribute(
            "label", "nominal", words=Words.of(training.classes["label"].combine_chunks(), conventions.keep_case)
        )
        return f"{side}.label"

    condition.sql = _TOKEN.sub(rewrite, where)
    for slot in condition.query_slots:
        if len(queries) and np.isnan(queries.cells[:, slot]).all():
            raise KnnError(f"--where uses query.{attributes[slot].name}, but no query has a value for it.")
    return condition


def _are_plain_numbers(training: Training) -> bool:
    """Labels compare as numbers, unless some are codes such as 01, or two classes are one number."""
    labels = training.classes["label"]
    if not pc.all(training.classes["is_number"]).as_py() or pc.any(pc.match_substring_regex(labels, r"^0\d")).as_py():
        return False
    shortest = pc.replace_substring_regex(labels, r"^(.*\..*[1-9])0+$|^(.*)\.0*$", r"\1\2")
    return training.has_numeric_label or len(pc.unique(shortest)) == len(labels)


def _check_is_one_expression(where: str) -> None:
    try:
        duckdb.SQLExpression(f"{where}\n")
    except duckdb.Error as error:
        raise KnnError(f"--where must be one SQL condition: {first_line(error)}") from error


def _attribute_column(condition: Condition, side: str, slot: int, attribute: Attribute) -> str:
    condition.slots.add(slot)
    if side == "q":
        condition.query_slots.add(slot)
    if attribute.type == "nominal":
        condition.spelled.add(slot)
        return f"{side}.a{slot}_word"
    if attribute.type in ("date", "datetime"):
        condition.timestamps[slot] = attribute.type
        return f"{side}.a{slot}_time"
    return f"{side}.a{slot}"


def _value(subject: Attribute | None, text: str, keep_case: bool) -> str | float:
    """A level becomes its position, so that < and > follow the levels' order, and a time its seconds."""
    if subject is not None and subject.has_words:
        code = int(subject.words.codes(text_array([text]), keep_case)[0])
        if subject.type == "ordinal":
            if code < 0:
                raise unknown("level", text, subject.words.spellings.to_pylist(), repr(subject.name))
            return code
        text = text if code < 0 else subject.words.spellings[code].as_py()
    if subject is not None and subject.type == "time":
        seconds = float(time_seconds(text_array([text]))[0])
        if not np.isnan(seconds):
            return seconds
    return text


def comparable_ids(example_ids: pa.Array, query_ids: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Ids that are all plain whole numbers compare as numbers."""
    both = pa.concat_arrays([example_ids, query_ids])
    if pc.all(pc.match_substring_regex(both, r"^(0|[1-9]\d{0,17})$")).as_py():
        return example_ids.cast(pa.int64()), query_ids.cast(pa.int64())
    return example_ids, query_ids

"""What a plain SELECT needs and the public views do not hold, as tables to be written out as VALUES."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.parts import own_texts
from knndb.columns.schema import Attribute, Schema
from knndb.columns.spelling import spelled
from knndb.common.arrays import Floats, as_lists, floats, nullable
from knndb.distances.local.base import LocalDistance
from knndb.distances.piecewise import Piecewise
from knndb.distances.records import pieces_of
from knndb.distances.vocabulary import Vocabulary
from knndb.examples.reading import Selection
from knndb.examples.stored import StoredTraining
from knndb.options.local_distances import WITH_LISTS
from knndb.search.queries import Queries


def attribute_values(training: StoredTraining, owner: str, rows: Queries, slots: Sequence[int]) -> pa.Table:
    """Queries or prototypes as attribute-value rows, one's after another's. `owner` names the column of their ids."""
    parts = []
    for slot in slots:
        attribute = training.schema.attributes[slot]
        columns = {
            "position": np.arange(len(rows)),
            owner: rows.names(),
            "attribute": pa.repeat(attribute.name, len(rows)),
            "value": _values(training, rows, slot),
            "number": _public_numbers(attribute, rows.cells[:, slot]),
        }
        parts.append(pa.table(columns))
    return pa.concat_tables(parts).sort_by("position").drop_columns("position")


def spellings(training: StoredTraining, slots: Sequence[int]) -> pa.Table | None:
    """The words that some example spells in a way of its own, each with its usual spelling."""
    parts = []
    for attribute in (training.schema.attributes[slot] for slot in slots):
        if attribute.has_words:
            found = _fetch(training, "plain/read/spellings", attribute)
            usual = spelled(attribute, floats(found["number"]))
            names = pa.repeat(attribute.name, len(found))
            parts.append(pa.table({"attribute": names, "value": found["value"], "usual": usual}))
    return _joined(parts)


def coordinates(training: StoredTraining, locals_: Sequence[LocalDistance], others: list[Queries]) -> pa.Table | None:
    """For each value of the examples and the `others`, where a local distance compares coordinates in its place."""
    looked_up = [local for local in locals_ if local.looks_up_coordinates]
    return _joined([_coordinates(training, local, others) for local in looked_up])


def _coordinates(training: StoredTraining, local: LocalDistance, others: list[Queries]) -> pa.Table:
    attribute = training.schema.attributes[local.slot]
    stored = floats(_fetch(training, "plain/read/numbers", attribute)["number"])
    numbers = np.concatenate([stored, *(rows.cells[:, local.slot] for rows in others)])
    words = pa.nulls(len(numbers), pa.large_string())
    if attribute.type == "nominal":
        words = pa.chunked_array(
            [spelled(attribute, stored), *(_values(training, rows, local.slot) for rows in others)]
        )

    known = pa.table({"number": numbers + 0.0, "word": words}).filter(~np.isnan(numbers))  # adding 0 turns -0 into 0
    distinct = (
        known.group_by(["number", "word"]).aggregate([]).sort_by([("word", "ascending"), ("number", "ascending")])
    )
    numbers = floats(distinct["number"])
    columns = {
        "attribute": pa.repeat(attribute.name, len(numbers)),
        "word": distinct["word"],
        "number": _public_numbers(attribute, numbers),
        "coordinates": as_lists(local.coordinates(numbers)),
    }
    return pa.table(columns)


def curves(schema: Schema, learned: list[tuple[str, int, Piecewise]]) -> pa.Table | None:
    """The pieces of each learned function, given with its role and its attribute's slot."""
    parts = []
    for role, slot, curve in learned:
        names = pa.repeat(schema.attributes[slot].name, len(curve.lows))
        parts.append(pa.table({"attribute": names, **pieces_of(role, curve)}))
    return _joined(parts)


def codes(schema: Schema, learned: list[tuple[str, int, Piecewise]]) -> pa.Table | None:
    """The number of each nominal value at which one of those functions has a piece."""
    knots: dict[int, set[int]] = {}
    for _, slot, curve in learned:
        if schema.attributes[slot].type == "nominal":
            knots.setdefault(slot, set()).update(curve.knots.astype(int).tolist())
    parts = []
    for slot, found in knots.items():
        attribute = schema.attributes[slot]
        known = pa.array(sorted(code for code in found if code < len(attribute.words)), pa.int64())
        names = pa.repeat(attribute.name, len(known))
        parts.append(pa.table({"attribute": names, "value": attribute.words.spellings.take(known), "code": known}))
    return _joined(parts)


def types(schema: Schema, slots: Sequence[int]) -> pa.Table | None:
    """Of the attributes whose values are read as lists."""
    chosen = [schema.attributes[slot] for slot in slots if schema.attributes[slot].type in WITH_LISTS]
    return _joined([pa.table({"attribute": [each.name], "type": [each.type]}) for each in chosen])


def parts(schema: Schema, slots: Sequence[int]) -> pa.Table | None:
    """Of the locations and vectors that are compared as a whole."""
    rows = [
        {"attribute": schema.attributes[part].name, "whole": schema.attributes[slot].name, "position": part - slot}
        for slot in slots
        for part in schema.parts(slot)
    ]
    return pa.Table.from_pylist(rows) if rows else None


def vocabularies(schema: Schema, used: list[tuple[str, int, Vocabulary]]) -> pa.Table | None:
    """Each is given with its role and its attribute's slot. The table is there even if they are empty."""
    parts = []
    for role, slot, vocabulary in used:
        size = len(vocabulary.items)
        owner = {"attribute": pa.repeat(schema.attributes[slot].name, size), "role": pa.repeat(role, size)}
        parts.append(pa.table({**owner, "item": vocabulary.items, "outputs": as_lists(vocabulary.outputs)}))
    return pa.concat_tables(parts) if parts else None


def listed(training: StoredTraining, locals_: Sequence[LocalDistance]) -> pa.Table | None:
    """The user's own distances between words. The table is there, even if empty, for any distance that reads it."""
    parts = []
    for local in locals_:
        if local.needs_table:
            attribute, pairs = training.schema.attributes[local.slot], training.word_distances(local.slot)
            columns = {
                "attribute": pa.repeat(attribute.name, len(pairs)),
                "query_word": attribute.words.spellings.take(pairs["query_code"]),
                "example_word": attribute.words.spellings.take(pairs["example_code"]),
                "distance": pairs["distance"],
            }
            parts.append(pa.table(columns))
    return pa.concat_tables(parts) if parts else None


def _values(training: StoredTraining, rows: Queries, slot: int) -> pa.Array:
    attribute = training.schema.attributes[slot]
    if attribute.has_words:
        return pc.cast(rows.words(slot, len(attribute.words)), pa.large_string())
    if attribute.parts:
        return own_texts(attribute, rows.cells[:, training.schema.parts(slot)])
    return pc.cast(spelled(attribute, rows.cells[:, slot]), pa.large_string())


def _public_numbers(attribute: Attribute, numbers: Floats) -> pa.Array:
    """As in the views, a nominal value has none."""
    return pa.nulls(len(numbers), pa.float64()) if attribute.has_codes or attribute.parts else nullable(numbers)


def _fetch(training: StoredTraining, template: str, attribute: Attribute) -> pa.Table:
    return training.store.fetch(template, selection=Selection.of(training.dataset), attribute=attribute.key)


def _joined(parts: list[pa.Table]) -> pa.Table | None:
    return pa.concat_tables(parts) if any(map(len, parts)) else None

"""What looks amiss in a dataset's columns, though it was loaded."""

import re
import shlex

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled, spelled_ends
from knndb.common.display import count
from knndb.common.errors import listing
from knndb.distances.measure import is_plain_number
from knndb.examples.stored import StoredTraining

_MOST_NOTES = 5
_WILD_SHOWN = 4
_WORDS_LOOKED_AT = 60
_LIKE_A_NUMBER = re.compile(r"[-+]?[.,\d]*\d[.,\d]*")


def doubts(training: StoredTraining) -> list[str]:
    strays = [note for attribute in training.schema.attributes for note in _stray_words(attribute)]
    lists = [note for attribute in training.schema.attributes for note in _lists_as_words(attribute)]
    return _wild_values(training) + strays[:_MOST_NOTES] + lists[:_MOST_NOTES]


def _wild_values(training: StoredTraining) -> list[str]:
    attributes = training.schema.attributes
    scaled = [
        slot for slot in training.schema.compared if is_plain_number(attributes[slot]) and not attributes[slot].range
    ]
    wild = [slot for slot in scaled if attributes[slot].summary.has_wild_values]
    notes = [_wild_note(attributes[slot], training.wild_values(slot)) for slot in wild[:_MOST_NOTES]]
    others = [attributes[slot].name for slot in wild[_MOST_NOTES:]]
    if others:
        notes.append(f"So have {listing(others)}.")
    return notes


def _wild_note(attribute: Attribute, wild: pa.Table) -> str:
    commonest = wild.sort_by([("examples", "descending"), ("number", "ascending")])[:_WILD_SHOWN]
    values = spelled(attribute, commonest["number"].to_numpy()).to_pylist()
    if len(wild) > len(values):
        values.append("…")
    examples = count(pc.sum(wild["examples"]).as_py(), "example")
    usual = spelled_ends(attribute, (attribute.summary.usual_low, attribute.summary.usual_high))
    return (
        f"{attribute.name!r} has wild values in {examples}: {', '.join(values)}. "
        f"They are compared, but the scale is that of the rest, {usual}. "
        "Correct them, name a code for a gap with --na, or search with --scale range."
    )


def _stray_words(attribute: Attribute) -> list[str]:
    """A column with too few numbers for a stray to be an error may still have been meant as numbers."""
    if attribute.type != "nominal" or not attribute.compared:
        return []
    words = attribute.words.spellings[:_WORDS_LOOKED_AT].to_pylist()
    strays = [word for word in words if not _LIKE_A_NUMBER.fullmatch(word)]
    if not strays or 2 * len(strays) >= len(words):
        return []
    return [
        f"{attribute.name!r} is mostly numbers, but was read as nominal because of {listing(strays, 3)}. "
        "--na names a spelling of missing values."
    ]


def _lists_as_words(attribute: Attribute) -> list[str]:
    if attribute.type != "nominal" or not attribute.compared or attribute.distance:
        return []
    words = attribute.words.spellings[:_WORDS_LOOKED_AT].to_pylist()
    if 2 * sum("|" in word for word in words) <= len(words):
        return []
    return [f"{attribute.name!r} looks like lists. --tags {shlex.quote(attribute.name)} compares what they share."]

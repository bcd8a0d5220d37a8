"""How a dataset's columns were read."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Attribute
from knndb.columns.spelling import spelled, spelled_ends
from knndb.columns.units import PERCENT
from knndb.common.display import count
from knndb.common.errors import listing
from knndb.examples.stored import StoredTraining
from knndb.results.tables import Report, Table, table_of

_COLUMNS = ("column", "role", "type", "missing", "values")
_ROWS_SHOWN = 60
_WORDS_SHOWN = 12
_MOST_CLASSES = 40
_MOST_NOTES = 5
_WILD_SHOWN = 4


def describe_prototypes(made: StoredTraining, parent: StoredTraining) -> Report:
    share = made.size / parent.size
    opening = f"Kept {made.size:,} of {count(parent.size, 'example')} ({share:.1%}) as {made.dataset.name!r}"
    kept = dict(zip(made.classes["label"].to_pylist(), made.classes["size"].to_pylist(), strict=True))
    before = _class_counts(parent).rename_columns(["label", "before"])
    labels = before["label"].to_pylist()
    counts = before.append_column("examples", pa.array([kept.get(label, 0) for label in labels]))
    report = describe(made, opening, counts, kept=made.size, total=parent.size, share=share)
    lost = [label for label in labels if label not in kept]
    if lost:
        report.notes.append(f"No example of {listing(lost)} is left, so it cannot be predicted. Try a smaller -k.")
    return report


def _class_counts(training: StoredTraining) -> pa.Table:
    largest_first = training.classes.sort_by([("size", "descending"), ("label", "ascending")])
    return largest_first.select(["label", "size"]).rename_columns(["label", "examples"])


def describe(
    training: StoredTraining, opening: str | None = None, classes: pa.Table | None = None, **more_facts: Any
) -> Report:
    dataset, schema, conventions = training.dataset, training.schema, training.schema.conventions
    classes = _class_counts(training) if classes is None else classes
    unlabelled = dataset.size - training.labelled if conventions.label is not None else 0
    described = {attribute.name: _attribute_row(training, attribute) for attribute in schema.attributes}
    if conventions.id is not None:
        described[conventions.id] = _row(conventions.id, "id", "text", 0, "")
    if conventions.label is not None:
        described[conventions.label] = _row(
            conventions.label, "label", "text", unlabelled, count(len(training.classes), "value")
        )
    rows = [described.get(name) or _row(name, "ignored", "", None, "") for name in conventions.columns]
    main = table_of(rows, _COLUMNS)
    class_counts = Table(classes)

    headline = f"{count(dataset.size, 'example')}, {count(len(schema.compared), 'compared attribute')}"
    headline += f", {unlabelled:,} without a label" * (unlabelled > 0)
    sections: list[str | Table] = [f"{opening or f'Dataset {dataset.name!r}, version {dataset.version}'}: {headline}."]
    if len(rows) <= _ROWS_SHOWN:
        sections.append(Table(main))
    else:
        shown = rows[:5] + [row for row in rows[5:] if row["role"] != "compared"][:_ROWS_SHOWN]
        sections += [
            Table(table_of(shown, _COLUMNS)),
            f"… and {len(rows) - len(shown):,} more columns; --format csv lists all.",
        ]
    if training.has_numeric_label:
        sections.append("The labels are numbers: `knndb regress` predicts them as such.")
    elif len(classes):
        sections.append(Table(class_counts.to_arrow()[:_MOST_CLASSES]))
        sections += [f"… and {len(classes) - _MOST_CLASSES:,} more classes."] * (len(classes) > _MOST_CLASSES)
    facts = {"dataset": dataset.name, "version": dataset.version, "label": conventions.label, "examples": dataset.size}
    facts |= {"unlabelled": unlabelled, "parent": dataset.parent, "attributes": Table(main), "classes": class_counts}
    doubts = [note for each in schema.attributes for note in _doubts(each)]
    return Report(main, facts | more_facts, sections, _wild_values(training) + doubts[:_MOST_NOTES])


def _wild_values(training: StoredTraining) -> list[str]:
    attributes = training.schema.attributes
    scaled = [slot for slot in training.schema.compared if not (attributes[slot].range or attributes[slot].distance)]
    wild = [slot for slot in scaled if attributes[slot].summary.has_wild_values]
    notes = [_wild_note(attributes[slot], training.wild_values(slot)) for slot in wild[:_MOST_NOTES]]
    if others := [attributes[slot].name for slot in wild[_MOST_NOTES:]]:
        notes.append(f"So have {listing(others)}.")
    return notes


def _wild_note(attribute: Attribute, wild: pa.Table) -> str:
    commonest = wild.sort_by([("examples", "descending"), ("number", "ascending")])[:_WILD_SHOWN]
    values = spelled(attribute, commonest["number"].to_numpy()).to_pylist()
    named = ", ".join(values) + (", …" if len(wild) > len(values) else "")
    usual = spelled_ends(attribute, (attribute.summary.usual_low, attribute.summary.usual_high))
    return (
        f"{attribute.name!r} has wild values in {count(pc.sum(wild['examples']).as_py(), 'example')}: {named}. "
        f"They are compared, but the scale is that of the rest, {usual}. "
        "Correct them, name a code for a gap with --na, or search with --scale range."
    )


def _doubts(attribute: Attribute) -> list[str]:
    """A column with too few numbers for a stray to be an error may still have been meant as numbers."""
    words = attribute.words.spellings[:_ROWS_SHOWN].to_pylist()
    strays = [word for word in words if not re.fullmatch(r"[-+]?[.,\d]*\d[.,\d]*", word)]
    if attribute.type != "nominal" or not attribute.compared or not 0 < 2 * len(strays) < len(words):
        return []
    return [
        f"{attribute.name!r} is mostly numbers, but was read as nominal because of {listing(strays, 3)}. "
        "--na names a spelling of missing values."
    ]


def _row(*values: Any) -> dict[str, Any]:
    return dict(zip(_COLUMNS, values, strict=True))


def _attribute_row(training: StoredTraining, attribute: Attribute) -> dict[str, Any]:
    in_use = attribute.words.spellings.filter(pc.not_equal(attribute.words.spellings, ""))
    words = in_use[:_WORDS_SHOWN].to_pylist() + ["…"] * (len(in_use) > _WORDS_SHOWN)
    if attribute.missing == training.size:
        values = ""
    elif attribute.type == "ordinal":
        values = " < ".join(words)
    elif attribute.type == "nominal":
        values = f"{len(in_use):,}: {', '.join(words)}"
    else:
        ends = attribute.range or (attribute.summary.low, attribute.summary.high)
        unit = training.schema.conventions.units.get(attribute.name)
        values = spelled_ends(attribute, ends)
        if unit not in (None, PERCENT):  # a percentage is stored as its fraction
            values += f" {unit}"
        if attribute.range:
            values += " (declared)"
    role = (
        "kept" if not attribute.compared else f"compared by {attribute.distance}" if attribute.distance else "compared"
    )
    return _row(attribute.name, role, attribute.type, attribute.missing, values)

"""How a dataset's columns were read."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from knndb.columns.schema import Attribute, Schema
from knndb.columns.spelling import spelled_ends
from knndb.columns.units import PERCENT
from knndb.common.display import count
from knndb.common.errors import listing
from knndb.distances import registry
from knndb.examples.stored import StoredTraining
from knndb.reports import classes_by_size
from knndb.reports.doubts import doubts
from knndb.results.named import DatasetReport, PrototypesReport
from knndb.results.tables import Section, Table, table_of

Row = dict[str, Any]

_COLUMNS = ("column", "role", "type", "missing", "values")
_ROWS_SHOWN = 60
_FIRST_ROWS_OF_MANY = 5
_WORDS_SHOWN = 12
_MOST_CLASSES = 40


def describe(training: StoredTraining, opening: str | None = None) -> DatasetReport:
    opening = opening or f"Dataset {training.dataset.name!r}, version {training.dataset.version}"
    return DatasetReport(**_findings(training, opening, classes_by_size(training)))


def describe_prototypes(made: StoredTraining, parent: StoredTraining) -> PrototypesReport:
    share = made.size / parent.size
    opening = f"Kept {made.size:,} of {count(parent.size, 'example')} ({share:.1%}) as {made.dataset.name!r}"
    kept = {row["label"]: row["size"] for row in made.classes.to_pylist()}
    before = classes_by_size(parent).rename_columns(["label", "before"])
    labels = before["label"].to_pylist()
    classes = before.append_column("examples", pa.array([kept.get(label, 0) for label in labels]))
    report = PrototypesReport(**_findings(made, opening, classes), kept=made.size, total=parent.size, share=share)
    lost = [label for label in labels if label not in kept]
    if lost:
        report.notes.append(f"No example of {listing(lost)} is left, so it cannot be predicted. Try a smaller -k.")
    return report


def _findings(training: StoredTraining, opening: str, classes: pa.Table) -> dict[str, Any]:
    """The fields of a `DatasetReport`."""
    dataset, label = training.dataset, training.schema.conventions.label
    unlabelled = 0 if label is None else dataset.size - training.labelled
    columns = table_of(_column_rows(training, unlabelled), _COLUMNS)
    sizes = [count(dataset.size, "example"), count(len(training.schema.compared), "compared attribute")]
    if unlabelled:
        sizes.append(f"{unlabelled:,} without a label")
    headline = f"{opening}: {', '.join(sizes)}."
    if dataset.cluster is not None:
        headline += f" They are under {dataset.cluster.staging}."
    return {
        "main": columns,
        "sections": [headline, *_column_sections(columns), *_class_sections(training, classes)],
        "notes": doubts(training),
        "dataset": dataset.name,
        "version": dataset.version,
        "label": label,
        "examples": dataset.size,
        "unlabelled": unlabelled,
        "parent": dataset.parent,
        "attributes": Table(columns),
        "classes": Table(classes),
    }


def _column_sections(columns: pa.Table) -> list[Section]:
    """Of many columns, the first few and those that are not simply compared."""
    if len(columns) <= _ROWS_SHOWN:
        return [Table(columns)]
    rows = columns.to_pylist()
    unusual = [row for row in rows[_FIRST_ROWS_OF_MANY:] if row["role"] != "compared"]
    shown = rows[:_FIRST_ROWS_OF_MANY] + unusual[:_ROWS_SHOWN]
    return [Table(table_of(shown, _COLUMNS)), f"… and {len(rows) - len(shown):,} more columns; --format csv lists all."]


def _class_sections(training: StoredTraining, classes: pa.Table) -> list[Section]:
    if training.has_numeric_label:
        return ["The labels are numbers: `knndb regress` predicts them as such."]
    if len(classes) > _MOST_CLASSES:
        return [Table(classes[:_MOST_CLASSES]), f"… and {training.class_count - _MOST_CLASSES:,} more classes."]
    return [Table(classes)] if len(classes) else []


def _column_rows(training: StoredTraining, unlabelled: int) -> list[Row]:
    conventions = training.schema.conventions
    rows = {name: _row(name, "ignored", "", None, "") for name in conventions.columns}
    for each in training.schema.attributes:
        rows[each.name] = _row(each.name, _role(each), _type(each), each.missing, _values(training, each))
    if conventions.example_weight is not None:
        rows[conventions.example_weight]["role"] = "example weight"
    if conventions.id is not None:
        rows[conventions.id] = _row(conventions.id, "id", "text", 0, "")
    if conventions.label is not None:
        values = count(training.class_count, "value")
        rows[conventions.label] = _row(conventions.label, "label", "text", unlabelled, values)
    return [rows[name] for name in _in_order(training.schema)]


def _in_order(schema: Schema) -> list[str]:
    """The columns, with each location before its parts, and each vector in place of its parts."""
    names = []
    for column in schema.conventions.columns:
        slot = schema.slots.get(column)
        whole = None if slot is None else schema.attributes[slot].part_of
        if whole is not None:
            names.append(whole)
        if whole is None or schema.attributes[schema.slots[whole]].type == "location":
            names.append(column)
    return list(dict.fromkeys(names))


def _row(*values: Any) -> Row:
    return dict(zip(_COLUMNS, values, strict=True))


def _role(attribute: Attribute) -> str:
    if attribute.part_of is not None:
        return f"part of {attribute.part_of}"
    if not attribute.compared:
        return "kept"
    return f"compared by {attribute.distance}" if attribute.distance else "compared"


def _type(attribute: Attribute) -> str:
    """A distance with a parameter, such as a period, says what kind of number this is."""
    return attribute.distance if attribute.distance and attribute.parameter is not None else attribute.type


def _values(training: StoredTraining, attribute: Attribute) -> str:
    if attribute.missing == training.size:
        return ""
    if attribute.parts:
        return f"{attribute.parts:,} numbers each"
    if attribute.has_items:
        return f"{len(attribute.words):,} different"
    if attribute.has_words:
        return _words(attribute)
    values = spelled_ends(attribute, attribute.range or (attribute.summary.low, attribute.summary.high))
    unit = training.schema.conventions.units.get(attribute.name)
    if unit not in (None, PERCENT):  # a percentage is stored as its fraction
        values += f" {unit}"
    if attribute.range:
        values += " (declared)"
    if attribute.distance and attribute.parameter is not None:
        values += f", {registry.class_of(attribute.distance).parameter} {attribute.parameter:g}"
    return values


def _words(attribute: Attribute) -> str:
    spellings = attribute.words.spellings
    in_use = spellings.filter(pc.not_equal(spellings, ""))
    shown = in_use[:_WORDS_SHOWN].to_pylist()
    if len(in_use) > _WORDS_SHOWN:
        shown.append("…")
    if attribute.type == "ordinal":
        return " < ".join(shown)
    return f"{len(in_use):,}: {', '.join(shown)}"

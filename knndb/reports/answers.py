"""The rows that `classify`, `regress` and `neighbours` print."""

import numpy as np
import pyarrow as pa

from knndb.columns.spelling import spelled_ends
from knndb.common.arrays import whole
from knndb.common.display import count
from knndb.common.errors import listing
from knndb.examples.training import Training
from knndb.prediction.answer import Answer
from knndb.runs import outliers
from knndb.storage.store import Store
from knndb.validation.scoring import class_codes

_MOST_NOTES = 5


def predictions(answer: Answer, classes: pa.Table | None, has_actual: bool) -> pa.Table:
    """With `classes`, there is a column for each one's share of the vote."""
    found = answer.outcome.predictions
    renamed = {"label": "prediction", "estimate": "prediction"}
    columns = {renamed.get(name, name): found[name] for name in found.column_names} | {"query": answer.queries.names()}
    if has_actual:
        columns["actual"] = answer.queries.labels
    if classes is not None:
        labels, scores = whole(classes["label"]).sort(), answer.outcome.scores
        shares = np.zeros((len(labels), len(found)))
        shares[class_codes(scores["label"], labels), scores["query"].to_numpy()] = scores["share"].to_numpy()
        columns |= {f"share_{label}": share for label, share in zip(labels.to_pylist(), shares, strict=True)}
    columns["reason"] = columns.pop("reason")  # last, being long and mostly empty
    return pa.table(columns)


def neighbours(store: Store, answer: Answer) -> pa.Table:
    found = answer.outcome.ballots
    is_centroid = answer.settings.prototypes == "centroid"
    examples = found["label"] if is_centroid else answer.searched.names(found["example"].to_numpy())
    found = found.append_column("query_name", answer.queries.names().take(found["query"]))
    with store.session() as session:
        session.put("found", found.append_column("example_name", examples))
        return session.fetch("store/neighbour_rows")


def notes(answer: Answer, training: Training, typed_in: bool) -> list[str]:
    """Things that are allowed, but are often slips."""
    found, schema = [], training.schema
    for slot in schema.compared:
        known, asked = schema.attributes[slot], answer.queries.schema.attributes[slot]
        if len(asked.words) > len(known.words) and known.distance != "edit":
            found.append(
                f"No example has {known.name} = {listing(asked.words.spellings[len(known.words) :].to_pylist(), 3)}."
            )
    found = found[:_MOST_NOTES]
    gaps = [
        schema.attributes[local.slot].name
        for local in answer.measure.active
        if typed_in and np.isnan(answer.queries.cells[0, local.slot])
    ]
    if gaps and not answer.measure.skip:
        found.append(f"The query lacks {listing(gaps, 3)}, which adds to every distance; --missing skip would not.")
    if answer.task == "classify" and training.has_numeric_label:
        found.append(f"The {len(training.classes):,} numbers of the label were taken for classes; see `regress`.")
    return found + outlier_notes(answer, training)


def outlier_notes(answer: Answer, training: Training) -> list[str]:
    notes = []
    for slot, rows in list(outliers.far_out(answer, training).items())[:_MOST_NOTES]:
        attribute = training.schema.attributes[slot]
        known = np.count_nonzero(~np.isnan(answer.queries.cells[:, slot]))
        if 2 * len(rows) > known or answer.task == "neighbours":
            usual = spelled_ends(attribute, outliers.usual_ends(attribute))
            notes.append(
                f"In {count(len(rows), 'query', 'queries')}, {attribute.name} is far from the examples' {usual}. "
                "Is it in the same unit?"
            )
    if answer.task == "neighbours":
        return notes
    reasons = answer.outcome.predictions["reason"]
    flagged = np.flatnonzero(reasons.is_valid())
    if len(flagged):
        first = f"query {answer.queries.names()[flagged[0]].as_py()}: {reasons[flagged[0]].as_py()}"
        notes.append(f"{count(len(flagged), 'outlier')}{', such as' if len(flagged) > 1 else ','} {first}.")
    return notes

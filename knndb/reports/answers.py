"""The rows that `classify`, `regress` and `neighbours` print."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.arrays import whole
from knndb.columns.spelling import spelled_ends
from knndb.display import count
from knndb.errors import listing
from knndb.methods.prediction import Answer
from knndb.methods.scoring import class_codes
from knndb.search.training import Training
from knndb.storage.store import Store

_MOST_NOTES = 5
_QUERIES_GLANCED_AT, _RANGES_AWAY = 100, 3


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
    found = (found + _far_out(answer))[:_MOST_NOTES]
    gaps = [
        schema.attributes[local.slot].name
        for local in answer.measure.active
        if typed_in and np.isnan(answer.queries.cells[0, local.slot])
    ]
    if gaps and not answer.measure.skip:
        found.append(f"The query lacks {listing(gaps, 3)}, which adds to every distance; --missing skip would not.")
    if answer.task == "classify" and training.has_numeric_label:
        found.append(f"The {len(training.classes):,} numbers of the label were taken for classes; see `regress`.")
    if answer.task != "neighbours" and (outliers := pc.sum(answer.outcome.predictions["outlier"]).as_py()):
        found.append(f"{count(outliers, 'query', 'queries')} found no neighbours; see the column outlier.")
    return found


def _far_out(answer: Answer) -> list[str]:
    """Most values several ranges away from the examples' are likely in another unit."""
    schema = answer.queries.schema
    if schema.conventions.image_size is not None:
        return []
    slots = [local.slot for local in answer.measure.active]
    lows, highs = np.array([(schema.attributes[at].summary.low, schema.attributes[at].summary.high) for at in slots]).T
    cells = answer.queries.cells[:_QUERIES_GLANCED_AT, slots]
    is_far = (np.maximum(lows - cells, cells - highs) > _RANGES_AWAY * (highs - lows)) & (highs > lows)
    mostly_far = np.flatnonzero(2 * is_far.sum(axis=0) > (~np.isnan(cells)).sum(axis=0))
    return [
        f"The queries' {schema.attributes[slots[at]].name} is far from the examples' "
        f"{spelled_ends(schema.attributes[slots[at]], (lows[at], highs[at]))}. Is it in the same unit?"
        for at in mostly_far[:_MOST_NOTES]
    ]

"""The rows that `classify`, `regress` and `neighbours` print, and the remarks on them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from knndb.columns.spelling import spelled_ends
from knndb.common.arrays import mask
from knndb.common.display import count
from knndb.common.errors import listing
from knndb.decisions.evidence import Classes
from knndb.distances import registry
from knndb.distances.measure import usual_kind
from knndb.examples.stored import StoredTraining
from knndb.examples.training import Training
from knndb.prediction.model import Answer
from knndb.reports import shown_columns
from knndb.runs import outliers
from knndb.storage.store import Store

_MOST_NOTES = 5
_RARE = 0.05


def rows(training: StoredTraining, answer: Answer, shares: bool, has_actual: bool, shown: Sequence[str]) -> pa.Table:
    """`shown` are the examples' columns to add to a list of neighbours."""
    if answer.task.predicts:
        return _predictions(answer, training.classes if shares else None, has_actual)
    listed = _neighbours(training.store, answer)
    keys, listed = listed["key"].to_numpy(), listed.drop_columns("key")
    return (
        shown_columns.beside(listed, shown_columns.of_examples(training, answer, keys, shown), "example")
        if shown
        else listed
    )


def _predictions(answer: Answer, classes: pa.Table | None, has_actual: bool) -> pa.Table:
    """With `classes`, there is a column for each one's share of the vote, and for any probability."""
    found = answer.outcome.predictions
    renamed = {"label": "prediction", "estimate": "prediction"}
    columns = {renamed.get(name, name): found[name] for name in found.column_names}
    columns["query"] = answer.queries.names()
    if has_actual:
        columns["actual"] = answer.queries.labels
    if classes is not None:
        in_order, scores = Classes.of(classes), answer.outcome.scores
        for figure in (name for name in ("share", "probability") if name in scores.column_names):
            by_class = list(in_order.spread_out(scores, figure, len(found)).T)
            if figure == "probability":
                is_answered = mask(found["label"].is_valid())
                by_class = [pa.array(own, mask=~is_answered) for own in by_class]
            columns.update(
                {f"{figure}_{label}": own for label, own in zip(in_order.labels.to_pylist(), by_class, strict=True)}
            )
    if not answer.settings.weighs_costs:
        columns.pop("expected_cost", None)
    columns["reason"] = columns.pop("reason")  # last, being long and mostly empty
    return pa.table(columns)


def _neighbours(store: Store, answer: Answer) -> pa.Table:
    found = answer.outcome.neighbours
    is_centroid = answer.settings.prototypes == "centroid"
    examples = found["label"] if is_centroid else answer.searched.names(found["example"].to_numpy())
    found = found.append_column("query_name", answer.queries.names().take(found["query"]))
    with store.session() as session:
        session.put("found", found.append_column("example_name", examples))
        return session.fetch("store/neighbour_rows")


class Remarks:
    """Things that are allowed, but are often slips. They are gathered from one batch of queries after another."""

    def __init__(self, training: Training, typed_in: bool) -> None:
        self._training, self._typed_in = training, typed_in
        self._known = np.zeros(len(training.schema.attributes), int)
        self._far_out: Counter[int] = Counter()
        self._outliers, self._first_outlier = 0, ""

    def add(self, answer: Answer) -> None:
        self._last = answer
        self._known += np.count_nonzero(~np.isnan(answer.queries.cells), axis=0)
        self._far_out.update({slot: len(far) for slot, far in outliers.far_out(answer, self._training).items()})
        if not answer.task.predicts:
            return
        reasons = answer.outcome.predictions["reason"]
        flagged = np.flatnonzero(reasons.is_valid())
        if len(flagged) and not self._outliers:
            self._first_outlier = f"query {answer.queries.names()[flagged[0]].as_py()}: {reasons[flagged[0]].as_py()}"
        self._outliers += len(flagged)

    def on_slips(self) -> list[str]:
        answer, training = self._last, self._training
        notes = self._on_unseen_words()[:_MOST_NOTES]
        gaps = [training.schema.attributes[slot].name for slot in answer.measure.own_slots if not self._known[slot]]
        if self._typed_in and gaps and answer.settings.learns_distance:
            notes.append(f"The query lacks {listing(gaps, 3)}, so it is nearest to examples that do too.")
        elif self._typed_in and gaps and not answer.measure.skip:
            notes.append(f"The query lacks {listing(gaps, 3)}, which adds to every distance; --missing skip would not.")
        is_calibrated = answer.task.predicts and {"probability", "low"}.intersection(
            answer.outcome.predictions.column_names
        )
        if is_calibrated and len(answer.queries) and self._is_rarely_missing(gaps):
            notes.append(f"Few examples lack {listing(gaps, 3)}, so the calibration does not vouch for these queries.")
        if answer.task.has_classes and training.has_numeric_label:
            notes.append(f"The {len(training.classes):,} numbers of the label were taken for classes; see `regress`.")
        return notes

    def _is_rarely_missing(self, names: list[str]) -> bool:
        schema = self._training.schema
        return any(schema.attributes[schema.slots[name]].missing < _RARE * self._training.size for name in names)

    def _on_unseen_words(self) -> list[str]:
        notes, schema = [], self._training.schema
        for slot in schema.compared:
            known, asked = schema.attributes[slot], self._last.queries.schema.attributes[slot]
            compares_contents = known.has_items or registry.class_of(usual_kind(known)).needs_words
            if len(asked.words) > len(known.words) and not compares_contents:
                unseen = asked.words.spellings[len(known.words) :].to_pylist()
                notes.append(f"No example has {known.name} = {listing(unseen, 3)}.")
        return notes

    def on_outliers(self) -> list[str]:
        notes = []
        for slot, far in sorted(self._far_out.items())[:_MOST_NOTES]:
            attribute = self._training.schema.attributes[slot]
            if 2 * far > self._known[slot] or not self._last.task.predicts:
                usual = spelled_ends(attribute, outliers.usual_ends(attribute))
                notes.append(
                    f"In {count(far, 'query', 'queries')}, {attribute.name} is far from the examples' {usual}. "
                    "Is it in the same unit?"
                )
        if self._outliers:
            which = "such as " if self._outliers > 1 else ""
            notes.append(f"{count(self._outliers, 'outlier')}, {which}{self._first_outlier}.")
        return notes

"""What the audit found, and what a relabelling changed."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from knndb.common.display import count
from knndb.common.errors import listing
from knndb.examples.stored import StoredTraining
from knndb.examples.training import Training
from knndb.results.named import RelabelReport
from knndb.results.tables import Table

_MOVES_LISTED = 6


def audited(suspects: pa.Table, training: Training, check: str, how: Sequence[str]) -> Table:
    notes = [f"Listed {len(suspects):,} of {count(training.size, 'example')}.", *how]
    if check == "labels":
        notes += _doubts(suspects, training)
    return Table(suspects, notes)


def _doubts(suspects: pa.Table, training: Training) -> list[str]:
    """Reasons why an outvoted label may be right all the same."""
    if training.has_numeric_label:
        return ["The labels are numbers, and each was taken for a class. --isolated suits them better."]
    sizes = {row["label"]: row["size"] for row in training.classes.to_pylist()}
    listed = Counter(suspects["label"].drop_null().to_pylist())
    outvoted = [label for label, times in listed.items() if 2 * times > sizes[label]]
    if not outvoted:
        return []
    return [f"Most of {listing(outvoted, 3)} is listed. A rare class is outvoted even when right; try --balance."]


def relabelled(before: StoredTraining, after: StoredTraining, changes: pa.Table) -> RelabelReport:
    """`changes` has the columns example, before and after."""
    moves = Counter((row["before"], row["after"]) for row in changes.to_pylist() if row["before"] != row["after"])
    notes = []
    for (old, new), times in moves.most_common(_MOVES_LISTED):
        notes.append(f"{count(times, 'label')} from {old!r} to {new!r}.")
    given = {new for _, new in moves if new is not None}
    unseen = given.difference(before.classes["label"].to_pylist())
    if unseen:
        notes.append(f"No example had the label {listing(sorted(unseen), 3)} before.")
    dataset = after.dataset
    notes.append(f"Changed {count(moves.total(), 'label')}; {dataset.name!r} is now at version {dataset.version}.")
    return RelabelReport(
        main=changes, sections=[Table(changes)], notes=notes, version=dataset.version, changes=Table(changes)
    )

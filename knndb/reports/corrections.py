"""What the audit found, and what a relabelling changed."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from knndb.common.display import count
from knndb.common.errors import listing
from knndb.examples.stored import StoredTraining
from knndb.examples.training import Training
from knndb.results.tables import Report, Table

_MOVES_LISTED = 6


def audited(suspects: pa.Table, training: Training, check: str, how: Sequence[str] = ()) -> Table:
    notes = [f"Listed {len(suspects):,} of {count(training.size, 'example')}.", *how]
    sizes = dict(zip(training.classes["label"].to_pylist(), training.classes["size"].to_pylist(), strict=True))
    listed = Counter(suspects["label"].drop_null().to_pylist())
    if check == "labels" and training.has_numeric_label:
        notes.append("The labels are numbers, and each was taken for a class. --isolated suits them better.")
    elif check == "labels" and (outvoted := [label for label, times in listed.items() if 2 * times > sizes[label]]):
        notes.append(
            f"Most of {listing(outvoted, 3)} is listed. A rare class is outvoted even when right; try --balance."
        )
    return Table(suspects, notes)


def relabelled(before: StoredTraining, after: StoredTraining, changes: pa.Table) -> Report:
    """`changes` has the columns example, before and after."""
    moves = Counter((row["before"], row["after"]) for row in changes.to_pylist() if row["before"] != row["after"])
    notes = [
        f"{count(times, 'label')} from {old!r} to {new!r}." for (old, new), times in moves.most_common(_MOVES_LISTED)
    ]
    if new := {label for _, label in moves if label is not None}.difference(before.classes["label"].to_pylist()):
        notes.append(f"No example had the label {listing(sorted(new), 3)} before.")
    dataset = after.dataset
    notes.append(f"Changed {count(moves.total(), 'label')}; {dataset.name!r} is now at version {dataset.version}.")
    return Report(changes, {"version": dataset.version, "changes": Table(changes)}, [Table(changes)], notes)

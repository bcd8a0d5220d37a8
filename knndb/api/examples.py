"""The group `examples`."""

from collections.abc import Iterable, Mapping
from typing import Any

from knndb import readers
from knndb.api.workspace import Workspace
from knndb.columns.column import Columns
from knndb.common.errors import KnnError, UsageError
from knndb.common.text import Names
from knndb.datasets import corrections
from knndb.examples.stored import StoredTraining
from knndb.options.call import takes
from knndb.options.commands import Relabel
from knndb.options.sources import ReadOptions, as_list
from knndb.reports.corrections import relabelled
from knndb.results.named import RelabelReport


class ExampleCommands:
    """`db.examples`: correct a dataset's examples. Old runs stay as they were."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def remove(self, name: str, ids: Iterable[Any] | str | int) -> int:
        """Take examples out of a dataset, by id. Returns its new version."""
        wanted = [str(each) for each in as_list(ids)]
        if not wanted:
            raise UsageError("Name at least one example to remove.")
        with self._workspace.using(writes=True) as store, store.transaction():
            before = self._workspace.training(store, name)
            before.check_in_file("`examples remove`")
            training = corrections.remove(before, wanted)
        return training.dataset.version

    @takes(Relabel)
    def relabel(self, call: Relabel) -> RelabelReport:
        """Give examples new labels, and report what changed.

        `changes` maps ids to labels, or is a table or file with the dataset's id column or `example`,
        and the first that it has of `suggested`, the dataset's label column and `label`.

        >>> db.examples.relabel("penguins", {74: "Chinstrap"}).changes[0]
        {'example': '74', 'before': 'Adelie', 'after': 'Chinstrap'}
        """
        reading = ReadOptions(**call.given(ReadOptions))
        with self._workspace.using(writes=True) as store, store.transaction():
            before = self._workspace.training(store, call.name)
            before.check_in_file("`examples relabel`")
            file, ids, labels = _read_changes(before, call.changes, reading)
            after, changes = corrections.relabel(before, file, ids, labels)
            return relabelled(before, after, changes)


def _read_changes(training: StoredTraining, changes: Any, reading: ReadOptions) -> tuple[Columns, int, int]:
    """The changes as a table, with the positions of its ids and of its new labels."""
    id_headings = _headings(training, training.schema.conventions.id, "example")
    label_headings = _headings(training, training.schema.conventions.label, "label")
    if isinstance(changes, Mapping):
        changes = [{id_headings[0]: example, label_headings[0]: label} for example, label in changes.items()]
    elif training.schema.slots.get("suggested") is None:
        label_headings.insert(0, "suggested")
    file = Columns(readers.read(changes, reading, id_headings + label_headings), reading)
    if not len(file.sheet):
        raise KnnError(f"{file.sheet.origin} names no example to relabel.")

    names = Names(file.sheet.names, "column", file.sheet.origin)
    ids = _first_of(id_headings, names)
    labels = _first_of(label_headings, names)
    audited_labels = names.get("label")
    if labels == names.get("suggested") and audited_labels is not None:
        corrections.check_still_labelled(training, file, ids, (audited_labels, labels))
    return file, ids, labels


def _headings(training: StoredTraining, own: str | None, general: str) -> list[str]:
    """What a column may be called: as in the dataset, or by a general name that is not an attribute's."""
    headings = [own] if own else []
    if training.schema.slots.get(general) is None:
        headings.append(general)
    return headings or [f"({general})"]


def _first_of(headings: list[str], names: Names) -> int:
    """The position of the first heading that is there. If none is, the error names the last."""
    present = [each for each in headings if names.get(each) is not None]
    return names[present[0] if present else headings[-1]]

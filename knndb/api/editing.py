"""The groups `examples` and `attributes`."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from knndb import readers
from knndb.api.workspace import Workspace
from knndb.columns.column import Columns
from knndb.columns.inference import retyped
from knndb.columns.schema import Attribute
from knndb.common.errors import KnnError, UsageError
from knndb.common.text import Names
from knndb.datasets import corrections
from knndb.examples.stored import StoredTraining
from knndb.options.settings import check_choice, sort_options
from knndb.options.sources import LOCAL_DISTANCES, TYPES, ReadOptions, checked_range
from knndb.reports.corrections import relabelled
from knndb.reports.dataset import describe
from knndb.results.tables import Report


class Examples:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def remove(self, name: str, ids: Iterable[Any] | str | int) -> int:
        """Take examples out of a dataset, by id. Returns its new version."""
        wanted = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        if not wanted:
            raise UsageError("Name at least one example to remove.")
        with self._workspace.using(writes=True) as store, store.transaction():
            training = corrections.remove(self._workspace.training(store, name), [str(each) for each in wanted])
        return training.dataset.version

    def relabel(self, name: str, changes: Any, **options: Any) -> Report:
        """Give examples new labels, and report what changed.

        `changes` maps ids to labels, or is a table or file with the dataset's id column or `example`,
        and the first that it has of `suggested`, the dataset's label column and `label`.
        """
        reading = ReadOptions(**sort_options(options, ReadOptions)[0])
        with self._workspace.using(writes=True) as store, store.transaction():
            before = self._workspace.training(store, name)
            conventions = before.schema.conventions
            ids, labels = (_headings(before, conventions.id, "example"), _headings(before, conventions.label, "label"))
            if not isinstance(changes, Mapping) and before.schema.slots.get("suggested") is None:
                labels = ["suggested", *labels]
            if isinstance(changes, Mapping):
                changes = [{ids[0]: example, labels[0]: label} for example, label in changes.items()]
            file = Columns(readers.read(changes, reading, ids + labels), reading)
            if not len(file.sheet):
                raise KnnError(f"{file.sheet.origin} names no example to relabel.")
            names = Names(file.sheet.names, "column", file.sheet.origin)
            positions = [
                names[next((each for each in choices if names.get(each) is not None), choices[-1])]
                for choices in (ids, labels)
            ]
            if positions[1] == names.get("suggested") and (audited := names.get("label")) is not None:
                corrections.check_still_labelled(before, file, positions[0], (audited, positions[1]))
            return relabelled(before, *corrections.relabel(before, file, *positions))


def _headings(training: StoredTraining, own: str | None, general: str) -> list[str]:
    """What a column may be called: as in the dataset, or by a general name that is not an attribute's."""
    is_free = training.schema.slots.get(general) is None
    return [name for name in (own, general if is_free else None) if name] or [f"({general})"]


class Attributes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def set(
        self,
        name: str,
        attribute: str,
        *,
        type: str | None = None,
        levels: Sequence[str] | None = None,
        range: Sequence[float] | None = None,
        distance: str | None = None,
        table: Any = None,
        compare: bool | None = None,
        keep: bool | None = None,
        compared: bool | None = None,
        **options: Any,
    ) -> Report:
        """Change an attribute's type, levels, range or local distance, or whether it is compared.

        `compare=False`, `keep=True` and `compared=False` all say the same. A distance implies `compare=True`.
        """
        answers = {compare, compared, None if keep is None else not keep} - {None}
        if len(answers) > 1:
            raise UsageError("Pass either --compare or --keep.")
        compared = answers.pop() if answers else None
        if all(option is None for option in (type, levels, range, distance, table, compared)):
            raise UsageError("Say what to change: --type, --levels, --range, --distance, --table, --compare or --keep.")
        reading = ReadOptions(**sort_options(options, ReadOptions)[0])
        with self._workspace.using(writes=True) as store, store.transaction():
            before = self._workspace.training(store, name)
            slot = before.schema.slots[attribute]
            changed = before.schema.attributes[slot]
            if levels is not None or type not in (None, changed.type):
                check_choice("type", type or "ordinal", TYPES)
                changed = retyped(changed, type or "ordinal", levels, before.schema.conventions.case)
            changed = _with_comparison(
                changed, range, "table" if table is not None and distance is None else distance, table, compared
            )
            distances = None if table is None else Columns(readers.read(table, reading), reading)
            training = corrections.change_attribute(before, slot, changed, distances, reading)
            return describe(training)


def _with_comparison(
    attribute: Attribute, bounds: Sequence[float] | None, distance: str | None, table: Any, compared: bool | None
) -> Attribute:
    changes: dict[str, Any] = {} if compared is None else {"compared": compared}
    if bounds is not None:
        if attribute.type != "numeric":
            raise UsageError(f"--range is for numeric attributes, and {attribute.name!r} is {attribute.type}.")
        changes["range"] = checked_range(attribute.name, bounds) if len(bounds) else None
    if distance is not None:
        check_choice("distance", distance, LOCAL_DISTANCES)
        if (distance == "table") != (table is not None):
            raise UsageError("--distance table and --table FILE go together.")
        if distance in ("edit", "table") and not attribute.has_words:
            raise UsageError(
                f"--distance {distance} compares words. Add --type nominal to treat {attribute.name!r} so."
            )
        changes["distance"] = None if distance == "default" else distance
        if distance != "default":
            changes.setdefault("compared", True)
    return dataclasses.replace(attribute, **changes)

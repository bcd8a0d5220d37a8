"""The group `attributes`."""

import dataclasses
from collections.abc import Sequence

from knndb import readers
from knndb.api.workspace import Workspace
from knndb.columns.column import Columns
from knndb.columns.inference import retyped
from knndb.columns.schema import Attribute
from knndb.common.errors import UsageError
from knndb.datasets.attributes import change_attribute
from knndb.distances import registry
from knndb.options.call import takes
from knndb.options.commands import SetAttribute
from knndb.options.sources import Reading, ReadOptions, Spelling, checked_period, checked_range
from knndb.reports.dataset import describe
from knndb.results.named import DatasetReport


class AttributeCommands:
    """`db.attributes`: change how a dataset's attributes are compared."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @takes(SetAttribute)
    def set(self, call: SetAttribute) -> DatasetReport:
        """Change an attribute's type, levels, range or local distance, or whether it is compared.

        A distance implies `compare=True`, and `range=()` goes back to the data's own range.

        >>> db.attributes.set("penguins", "year", type="nominal").attributes[-1]["values"]
        '3: 2007, 2008, 2009'
        """
        compared = _whether_compared(call)
        changes = call.type, call.levels, call.range, call.distance, call.table, call.period
        if all(change is None for change in (*changes, compared)):
            raise UsageError(
                "Say what to change: --type, --levels, --range, --distance, --table, --period, --compare or --keep."
            )
        reading = ReadOptions(**call.given(Reading), **call.given(Spelling))
        with self._workspace.using(writes=True) as store, store.transaction():
            before = self._workspace.training(store, call.name)
            before.check_in_file("`attributes set`")
            slot = before.schema.slots[call.attribute]
            _check_whole(before.schema.attributes[slot], any(change is not None for change in changes))
            changed = _changed(before.schema.attributes[slot], call, before.schema.conventions.case)
            if compared is not None:
                changed = dataclasses.replace(changed, compared=compared)
            distances = None if call.table is None else Columns(readers.read(call.table, reading), reading)
            return describe(change_attribute(before, slot, changed, distances, reading))


def _whether_compared(call: SetAttribute) -> bool | None:
    if call.keep is None:
        return call.compare
    if call.compare == call.keep:
        raise UsageError("Pass either --compare or --keep.")
    return not call.keep


def _check_whole(attribute: Attribute, changes_meaning: bool) -> None:
    remedy = "To read the columns otherwise, load again with --replace."
    if attribute.part_of is not None:
        raise UsageError(f"{attribute.name!r} is part of {attribute.part_of!r}, and changes only with it. {remedy}")
    if attribute.parts and changes_meaning:
        raise UsageError(f"{attribute.name!r} is a {attribute.type}, which takes only --compare or --keep. {remedy}")


def _changed(attribute: Attribute, call: SetAttribute, case: str | None) -> Attribute:
    if call.levels is not None or call.type not in (None, attribute.type):
        attribute = retyped(attribute, call.type or "ordinal", call.levels, case)
    if call.range is not None:
        attribute = _with_range(attribute, call.range)
    if call.distance is not None or call.table is not None or call.period is not None:
        attribute = _with_distance(attribute, call)
    return attribute


def _with_range(attribute: Attribute, bounds: Sequence[float]) -> Attribute:
    if attribute.type != "numeric":
        raise UsageError(f"--range is for numeric attributes, and {attribute.name!r} is {attribute.type}.")
    return dataclasses.replace(attribute, range=checked_range(attribute.name, bounds) if len(bounds) else None)


def _with_distance(attribute: Attribute, call: SetAttribute) -> Attribute:
    """--table and --period each imply the distance that takes them."""
    kind = call.distance or ("cyclic" if call.table is None else "table")
    local = None if kind == "default" else registry.class_of(kind)
    if (local is not None and local.needs_table) != (call.table is not None):
        raise UsageError("--distance table and --table FILE go together.")
    if call.period is not None and (local is None or local.parameter is None):
        raise UsageError(f"--period does not go with --distance {kind}.")
    if local is None:
        return dataclasses.replace(attribute, distance=None, parameter=None)
    period = None if call.period is None else checked_period(attribute.name, call.period)
    attribute = dataclasses.replace(attribute, distance=kind, parameter=period, compared=True)
    local.check(attribute)
    return attribute

"""The group `attributes`."""

import dataclasses
from collections.abc import Sequence

from knndb import readers
from knndb.api.workspace import Workspace
from knndb.columns.column import Columns
from knndb.columns.inference import retyped
from knndb.columns.schema import Attribute
from knndb.common.errors import UsageError
from knndb.datasets import corrections
from knndb.options.call import takes
from knndb.options.commands import SetAttribute
from knndb.options.sources import Reading, ReadOptions, Spelling, checked_range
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
        if all(each is None for each in (call.type, call.levels, call.range, call.distance, call.table, compared)):
            raise UsageError("Say what to change: --type, --levels, --range, --distance, --table, --compare or --keep.")
        reading = ReadOptions(**call.given(Reading), **call.given(Spelling))
        with self._workspace.using(writes=True) as store, store.transaction():
            before = self._workspace.training(store, call.name)
            slot = before.schema.slots[call.attribute]
            changed = _changed(before.schema.attributes[slot], call, before.schema.conventions.case)
            if compared is not None:
                changed = dataclasses.replace(changed, compared=compared)
            distances = None if call.table is None else Columns(readers.read(call.table, reading), reading)
            return describe(corrections.change_attribute(before, slot, changed, distances, reading))


def _whether_compared(call: SetAttribute) -> bool | None:
    answers = {each for each in (call.compare, call.compared) if each is not None}
    if call.keep is not None:
        answers.add(not call.keep)
    if len(answers) > 1:
        raise UsageError("Pass either --compare or --keep.")
    return answers.pop() if answers else None


def _changed(attribute: Attribute, call: SetAttribute, case: str | None) -> Attribute:
    if call.levels is not None or call.type not in (None, attribute.type):
        attribute = retyped(attribute, call.type or "ordinal", call.levels, case)
    if call.range is not None:
        attribute = _with_range(attribute, call.range)
    if call.distance is not None or call.table is not None:
        attribute = _with_distance(attribute, call.distance or "table", has_table=call.table is not None)
    return attribute


def _with_range(attribute: Attribute, bounds: Sequence[float]) -> Attribute:
    if attribute.type != "numeric":
        raise UsageError(f"--range is for numeric attributes, and {attribute.name!r} is {attribute.type}.")
    return dataclasses.replace(attribute, range=checked_range(attribute.name, bounds) if len(bounds) else None)


def _with_distance(attribute: Attribute, distance: str, has_table: bool) -> Attribute:
    if (distance == "table") != has_table:
        raise UsageError("--distance table and --table FILE go together.")
    if distance in ("edit", "table") and not attribute.has_words:
        raise UsageError(f"--distance {distance} compares words. Add --type nominal to treat {attribute.name!r} so.")
    if distance == "default":
        return dataclasses.replace(attribute, distance=None)
    return dataclasses.replace(attribute, distance=distance, compared=True)

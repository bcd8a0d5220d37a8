"""`load`, and the groups `datasets`, `examples` and `attributes`."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from knndb import readers
from knndb.api.workspace import Workspace, check_name, later_file, refuse_replacing
from knndb.columns.column import Columns
from knndb.columns.inference import infer_schema, retyped
from knndb.columns.rows import Rows, read_examples
from knndb.columns.schema import Attribute
from knndb.columns.words import Words
from knndb.display import count
from knndb.errors import KnnError, UsageError, listing
from knndb.methods import corrections, export, loading
from knndb.options import LOCAL_DISTANCES, TYPES, LoadOptions, ReadOptions, checked_range
from knndb.reports.corrections import relabelled
from knndb.reports.dataset import describe
from knndb.results import Report, Table
from knndb.search.stored import StoredTraining
from knndb.settings import check_choice, sort_options
from knndb.storage import datasets, index_tables, runs
from knndb.text import Names, fold


def load(
    workspace: Workspace, name: str, source: Any, append: bool, replace: bool, options: Mapping[str, Any]
) -> Report:
    check_name("dataset", name)
    if append and replace:
        raise UsageError("Pass either --append or --replace.")
    meaning, reading = sort_options(options, LoadOptions, ReadOptions)
    if append:
        return _append(workspace, name, source, LoadOptions(**meaning), ReadOptions(**reading))
    # The source is read first, so that a bad one leaves no new database behind and holds no lock.
    with workspace.creating():
        rows = _new_rows(source, LoadOptions(**meaning), ReadOptions(**reading))
    with workspace.using(writes=True, create=True) as store:
        replaced = workspace.training(store, name).dataset if store.select("datasets", name=name) else None
        if replaced and not replace:
            raise refuse_replacing("dataset", name, "--append or ")
        with store.large_transaction():
            training = loading.create(store, name, rows, replaced)
        workspace.remember(training)
        return describe(training, f"Loaded {name!r}")


def _new_rows(source: Any, meaning: LoadOptions, reading: ReadOptions) -> Rows:
    file = Columns(readers.read(source, reading, meaning.columns_named), reading)
    if not len(file.sheet):
        raise KnnError(f"{file.sheet.origin} has no rows.")
    return read_examples(file, infer_schema(file, meaning), Words())


def _append(workspace: Workspace, name: str, source: Any, meaning: LoadOptions, reading: ReadOptions) -> Report:
    with workspace.using(writes=True) as store:
        before = workspace.training(store, name)
        _check_same_meaning(before, meaning)
        rows = read_examples(
            later_file(source, reading, before.schema.conventions), before.schema, loading.class_words(before)
        )
        with store.transaction():
            training = loading.append(store, before, rows)
        workspace.remember(training)
        return describe(
            training, f"Appended {count(len(rows), 'example')} to {name!r}, now version {training.dataset.version}"
        )


def _check_same_meaning(before: StoredTraining, given: LoadOptions) -> None:
    """An append may repeat the options of the first load, but cannot change them."""
    conventions, stored = (before.schema.conventions, {fold(each.name): each for each in before.schema.attributes})

    def holds(names: Iterable[str], test: Any) -> bool:
        return all(fold(name) in stored and test(stored[fold(name)], name) for name in names)

    same = {
        "label": given.label is None or fold(given.label) == fold(conventions.label or ""),
        "id": given.id is None or fold(given.id) == fold(conventions.id or ""),
        "case": given.case in (None, conventions.case),
        "na": given.na is None or tuple(map(fold, given.na)) == conventions.missing_in_numbers,
        "ignore": not any(fold(name) in stored for name in given.ignore),
        "keep": holds(given.keep, lambda attribute, _: not attribute.compared),
        "range": holds(given.range, lambda attribute, name: attribute.range == tuple(given.range[name])),
        "ordinal": holds(
            given.ordinal, lambda attribute, name: attribute.words.spellings.to_pylist() == given.levels(name)
        ),
    } | {
        kind: holds(getattr(given, kind), lambda attribute, _, kind=kind: attribute.type == kind)
        for kind in ("numeric", "nominal")
    }
    if changed := [option for option, is_same in same.items() if not is_same]:
        raise UsageError(f"--{changed[0]} differs from the dataset's, which --append keeps. See `attributes set`.")


class Datasets:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Table:
        """A row for each dataset."""
        with self._workspace.using() as store:
            return Table(store.view("datasets").sort_by("dataset"))

    def show(self, name: str) -> Report:
        """Each column's role, type, range or values and missing count, and the class counts."""
        with self._workspace.using() as store:
            return describe(self._workspace.training(store, name))

    def export(self, name: str) -> Table:
        """The examples, a column for each stored one."""
        with self._workspace.using() as store:
            return Table(export.as_table(self._workspace.training(store, name)))

    def runs(self, name: str) -> Sequence[str]:
        """The names of the runs that were made on a dataset."""
        with self._workspace.using() as store:
            return [row.name for row in store.select("runs", dataset=datasets.current_version(store, name).dataset)]

    def drop(self, name: str, *, yes: bool = False) -> None:
        """Remove a dataset with its weight sets and models. Removing its runs too needs `yes`."""
        with self._workspace.using(writes=True) as store, store.transaction():
            key = datasets.current_version(store, name).dataset
            made = store.select("runs", dataset=key)
            if made and not yes:
                raise KnnError(
                    f"Dropping {name!r} would drop its runs {listing(run.name for run in made)}. Confirm with --yes."
                )
            for run in made:
                runs.drop(store, run)
            runs.drop_measures(store, key, None)
            index_tables.drop(store, key)
            datasets.drop(store, key)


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
        compared: bool | None = None,
        **options: Any,
    ) -> Report:
        """Change an attribute's type, levels, range or local distance, or whether it is compared."""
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
    return dataclasses.replace(attribute, **changes)

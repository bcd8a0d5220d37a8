"""The group `runs`."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from knndb.api.workspace import Workspace
from knndb.common.display import cell, count
from knndb.common.errors import KnnError
from knndb.reports import as_options
from knndb.results.tables import Report, Table, table_of
from knndb.storage import runs
from knndb.storage.store import Store

_ROWS_SHOWN = 50


class Runs:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Table:
        """A row for each stored run, oldest first."""
        with self._workspace.using() as store:
            rows = store.report("runs")
            options = {run.name: as_options(runs.settings_of(run)) for run in store.select("runs")}
        in_order = [options[name] for name in rows["run"].to_pylist()]
        return Table(rows.append_column("options", pa.array(in_order, pa.string())))

    def show(self, run: str) -> Report:
        """A run's settings, and the rows that it printed when it was made."""
        with self._workspace.using() as store:
            found = runs.find(store, run)
            facts = _facts(store, found)
            rows = store.report(
                "run_neighbours" if found.task == "neighbours" else "run_predictions", run=run, key=found.run
            )
        if found.task == "regress":
            rows = rows.set_column(1, "prediction", rows["estimate"]).drop_columns("confidence")
        if found.task != "neighbours":
            rows = rows.drop_columns(["estimate"] + ["actual"] * (rows["actual"].null_count == len(rows)))
        heading = (
            f"Run {run!r}: {found.task} on {facts['dataset']!r}, version {found.version}, at {found.created_at} UTC; "
            f"{count(found.queries, 'query', 'queries')}, with {as_options(facts['settings'])}."
        )
        return Report(rows, facts | {"results": Table(rows)}, [heading, Table(rows)])

    def diff(self, first: str, second: str) -> Report:
        """Which answers changed from one run to another, and which settings, weights or data differ."""
        with self._workspace.using() as store:
            a, b = runs.find(store, first), runs.find(store, second)
            before, after = (_comparable(_facts(store, run)) for run in (a, b))
            shared = store.report("changed_predictions", a=first, b=second, a_key=a.run, b_key=b.run)
        if a.task != b.task:
            raise KnnError(
                f"Run {first!r} is a {a.task} run and {second!r} a {b.task} run, so their answers do not compare."
            )
        rows = [
            {"setting": name, "before": cell(before.get(name)), "after": cell(after.get(name))}
            for name in before | after
            if before.get(name) != after.get(name)
        ]
        differences = Table(table_of(rows, ("setting", "before", "after")))
        changed = shared.filter(shared["is_changed"]).drop_columns(["is_changed", "is_same_query"])
        sections: list[str | Table] = [
            f"From run {first!r} to {second!r}, {len(changed):,} of {count(len(shared), 'answer')} changed."
        ]
        if a.task == "classify" and len(judged := shared.filter(shared["actual"].is_valid())):
            was, now = (
                pc.mean(pc.equal(judged[side], judged["actual"]).fill_null(False)).as_py()
                for side in ("before", "after")
            )
            sections.append(f"Against the queries' own labels, accuracy went from {was:.2%} to {now:.2%}.")
        sections += ["What differs:", differences] if rows else ["The settings, weights and examples are the same."]
        if len(changed):
            filled = [
                name
                for name in changed.column_names
                if changed[name].null_count < len(changed) or name in ("before", "after")
            ]
            sections += ["What changed:", Table(changed.select(filled)[:_ROWS_SHOWN])]
            sections += [f"--format csv lists all {len(changed):,}."] * (len(changed) > _ROWS_SHOWN)
        notes = []
        if unshared := a.queries + b.queries - 2 * len(shared):
            notes.append(f"Queries that only one of the runs has were left out: {unshared:,}.")
        if a.dataset == b.dataset and (altered := len(shared) - (pc.sum(shared["is_same_query"]).as_py() or 0)):
            notes.append(f"Queries that have the same id in both runs but other values: {altered:,}.")
        return Report(
            changed, {"total": len(shared), "differences": differences, "changed": Table(changed)}, sections, notes
        )

    def drop(self, *names: str) -> None:
        """Remove runs with their queries, neighbours, votes and predictions."""
        with self._workspace.using(writes=True) as store, store.transaction():
            for name in dict.fromkeys(names):
                runs.drop(store, runs.find(store, name))


def _facts(store: Store, run: Any) -> dict[str, Any]:
    weights = {row["attribute"]: row["weight"] for row in store.report("run_weights", key=run.run).to_pylist()}
    facts = {"run": run.name, "dataset": store.select("datasets", dataset=run.dataset)[0].name, "version": run.version}
    return facts | {
        "task": run.task,
        "created_at": run.created_at,
        "settings": runs.settings_of(run),
        "weights": weights,
    }


def _comparable(facts: dict[str, Any]) -> dict[str, Any]:
    weights = {f"weight of {attribute}": weight for attribute, weight in facts["weights"].items()}
    return {"dataset": facts["dataset"], "version": facts["version"], **facts["settings"], **weights}

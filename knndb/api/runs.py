"""The group `runs`."""

import pyarrow as pa

from knndb.api.workspace import Workspace, stored_name
from knndb.common.errors import KnnError
from knndb.options.call import takes
from knndb.options.commands import AddOutcomes, ScoreRun, ShowRun
from knndb.prediction.tasks import TASKS
from knndb.reports import as_options
from knndb.reports.runs import describe_diff, describe_run
from knndb.results.named import ClassificationReport, DiffReport, OutcomesReport, RegressionReport, RunReport
from knndb.results.tables import Table
from knndb.storage import runs


class RunCommands:
    """`db.runs`: list, show, score, compare and drop stored runs."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Table:
        """A row for each stored run, oldest first."""
        with self._workspace.using() as store:
            rows = store.report("runs")
            options = {run.name: as_options(run.settings) for run in runs.read_all(store)}
        in_order = [options[name] for name in rows["run"].to_pylist()]
        return Table(rows.append_column("options", pa.array(in_order, pa.string())))

    @takes(ShowRun)
    def show(self, call: ShowRun) -> RunReport:
        """A run's settings, and the rows that it printed when it was made.

        >>> db.runs.show("monday").settings["k"]
        5
        """
        with self._workspace.using() as store:
            found = runs.find(store, stored_name(call.run))
            report = "run_predictions" if TASKS[found.task].predicts else "run_neighbours"
            rows = store.report(report, run=found.name, key=found.key)
            return describe_run(found, runs.weights_of(store, found), rows, call.wrong)

    @takes(AddOutcomes)
    def outcomes(self, call: AddOutcomes) -> OutcomesReport:
        """Add true labels that came later beside a run. What it predicted stays as it is.

        `source` maps queries to labels, or is a table or file with a column `query`, or the dataset's id column,
        and the dataset's label column.

        >>> db.runs.outcomes("monday", {1: "Gentoo", 9: "Adelie"}).rows["status"]
        ['added', 'unknown']
        """
        from knndb.api import outcomes

        return outcomes.add(self._workspace, call)

    @takes(ScoreRun)
    def score(self, call: ScoreRun) -> ClassificationReport | RegressionReport:
        """What `evaluate` reports, for the queries of a run that have a true label; and how far all have drifted.

        >>> _ = db.runs.outcomes("monday", {1: "Gentoo"})
        >>> db.runs.score("monday").accuracy
        1.0
        """
        from knndb.api import outcomes

        return outcomes.score(self._workspace, call)

    def sql(self, run: str) -> str:
        """One plain SELECT over the public views that gives a run's own result, in any DuckDB client.

        >>> db.sql(db.runs.sql("monday"))["prediction"][0]
        'Gentoo'
        """
        from knndb import plain_sql

        with self._workspace.using() as store:
            found = runs.find(store, run)
            return plain_sql.for_run(self._workspace.training(store, found.dataset, found.version), found)

    def diff(self, first: str, second: str) -> DiffReport:
        """Which answers changed from one run to another, and which settings, weights or data differ.

        >>> _ = db.classify("penguins", "examples/new_penguins.csv", k=1, run="tuesday")
        >>> db.runs.diff("monday", "tuesday").differences[0]
        {'setting': 'k', 'before': '5', 'after': '1'}
        """
        with self._workspace.using() as store:
            a, b = runs.find(store, first), runs.find(store, second)
            if a.task != b.task:
                raise KnnError(
                    f"Run {first!r} is a {a.task} run and {second!r} a {b.task} run, so their answers do not compare."
                )
            shared = store.report("changed_predictions", a=first, b=second, a_key=a.key, b_key=b.key)
            return describe_diff(a, b, (runs.weights_of(store, a), runs.weights_of(store, b)), shared)

    def drop(self, *names: str) -> None:
        """Remove runs with their queries, neighbours, votes and predictions."""
        with self._workspace.using(writes=True) as store, store.transaction():
            for name in dict.fromkeys(names):
                runs.drop(store, runs.find(store, name))

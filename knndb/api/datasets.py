"""The group `datasets`."""

from collections.abc import Sequence

from knndb.api import leftovers
from knndb.api.workspace import Workspace
from knndb.common.errors import KnnError, listing
from knndb.datasets import export
from knndb.reports.dataset import describe
from knndb.results.named import DatasetReport
from knndb.results.tables import Table
from knndb.storage import datasets, runs


class DatasetCommands:
    """`db.datasets`: list, show, export and drop datasets."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Table:
        """A row for each dataset."""
        with self._workspace.using() as store:
            return Table(store.view("datasets").sort_by("dataset"))

    def show(self, name: str) -> DatasetReport:
        """Each column's role, type, range or values and missing count, and the class counts.

        >>> db.datasets.show("penguins").classes[0]
        {'label': 'Adelie', 'examples': 152}
        """
        with self._workspace.using() as store:
            return describe(self._workspace.training(store, name))

    def export(self, name: str, *, ids: bool = False) -> Table:
        """The examples, a column for each stored one. `ids` adds the row numbers of a dataset without an id column."""
        with self._workspace.using() as store:
            training = self._workspace.training(store, name)
            training.check_in_file("`datasets export`")
            return Table(export.as_table(training, ids))

    def runs(self, name: str) -> Sequence[str]:
        """The names of the runs that were made on a dataset."""
        with self._workspace.using() as store:
            dataset = self._workspace.training(store, name).dataset
            return [run.name for run in runs.read_all(store, dataset.key)]

    def drop(self, name: str, *, yes: bool = False) -> Sequence[str]:
        """Remove a dataset with its weight sets and models. Removing its runs too needs `yes`.

        Returns notes on any of its folders on a cluster that had to stay.
        """
        with self._workspace.using(writes=True) as store:
            with store.transaction():
                dataset = self._workspace.training(store, name).dataset
                made = runs.read_all(store, dataset.key)
                if made and not yes:
                    names = listing(run.name for run in made)
                    raise KnnError(f"Dropping {name!r} would drop its runs {names}. Confirm with --yes.")
                datasets.drop(store, dataset)
            return leftovers.clear(store)

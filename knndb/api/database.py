"""`Database`: a method for each command. Their parameters are declared in `knndb.options.commands`.

Each imports its own module, so that no command waits for the imports of all the others.
"""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from knndb.api.workspace import Workspace
from knndb.common.resources import Progress, Resources, cores, memory_in_bytes
from knndb.options import commands
from knndb.options.call import takes
from knndb.options.commands import FilePath
from knndb.options.declaration import amount, whole_number
from knndb.results import named
from knndb.results.tables import Run, Table
from knndb.storage.opening import Access

if TYPE_CHECKING:
    from knndb.api.attributes import AttributeCommands
    from knndb.api.datasets import DatasetCommands
    from knndb.api.examples import ExampleCommands
    from knndb.api.models import ModelCommands
    from knndb.api.runs import RunCommands
    from knndb.api.weights import WeightCommands


class Database:
    """A knndb database. It holds its file while it works and a second longer, and then other programs can have it.

    A `source` is a path, a pandas, Polars or Arrow table, a NumPy array or a list of dictionaries.
    Options are the command's, with underscores for hyphens. None means that one is not given.

    Args:
        path: The file, by default $KNNDB_DB or knndb.duckdb; ":memory:" for none. Only `load` creates it.
        read_only: Share the file with other readers, and store nothing.
        threads: The most cores to use; by default all.
        memory: About the most that a call may hold, such as "4GB"; by default half of the machine's.
        wait: How many seconds to wait for another program to let go of the file.
        progress: Called with a task's name, the steps done and the steps in all.
    """

    def __init__(
        self,
        path: FilePath | None = None,
        *,
        read_only: bool = False,
        threads: int | None = None,
        memory: str | None = None,
        wait: float = 60,
        progress: Progress | None = None,
    ) -> None:
        name = os.fspath(path or os.environ.get("KNNDB_DB") or "knndb.duckdb")
        self.path = None if name == ":memory:" else Path(name).expanduser().resolve()
        threads = cores() if threads is None else whole_number("threads", threads, least=1)
        resources = Resources(memory_in_bytes(memory), threads, progress)
        self._workspace = Workspace(Access(self.path, read_only, amount("wait", wait), resources))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file now, and of the datasets in memory. A later call opens it again."""
        self._workspace.close()

    @takes(commands.Load)
    def load(self, call: commands.Load) -> named.DatasetReport:
        """Store a table as a dataset, and report how each column was read.

        >>> db.load("shapes", "examples/shapes.csv", label="class").examples
        5
        """
        from knndb.api import load

        return load.load(self._workspace, call)

    @takes(commands.Classify)
    def classify(self, call: commands.Classify) -> Run:
        """Predict the class of each row of `source`, or of one `query`. The run is stored unless `save=False`.

        >>> db.classify("penguins", "examples/new_penguins.csv", k=7, vote="dudani")["prediction"][0]
        'Gentoo'
        """
        from knndb.api import running

        return running.classify(self._workspace, call)

    @takes(commands.Regress)
    def regress(self, call: commands.Regress) -> Run:
        """Predict a number for each row of `source`, or for one `query`.

        >>> _ = db.load("sizes", "examples/shapes.csv", label="size")
        >>> db.regress("sizes", query={"colour": "blue", "class": "large"}, k=2)["prediction"]
        [7.5]
        """
        from knndb.api import running

        return running.regress(self._workspace, call)

    @takes(commands.Neighbours)
    def neighbours(self, call: commands.Neighbours) -> Run:
        """Find the neighbours of each row of `source`, or of one `query`.

        >>> db.neighbours("penguins", query={"body_mass_g": 6300}, k=1)["label"]
        ['Gentoo']
        """
        from knndb.api import running

        return running.neighbours(self._workspace, call)

    @takes(commands.Impute)
    def impute(self, call: commands.Impute) -> Run:
        """The rows of `source`, or the dataset's, with each gap filled by the nearest examples that have a value.

        >>> db.impute("penguins", {"bill_length_mm": 50, "body_mass_g": 5700})["sex"]
        ['male']
        """
        from knndb.api import impute

        return impute.impute(self._workspace, call)

    @takes(commands.Evaluate)
    def evaluate(self, call: commands.Evaluate) -> named.ClassificationReport | named.RegressionReport:
        """Score some settings on a labelled `source`, by `folds`, or else by leave-one-out.

        >>> db.evaluate("penguins", folds=5, k=3).accuracy > 0.95
        True
        """
        from knndb.api import evaluate

        return evaluate.evaluate(self._workspace, call)

    @takes(commands.Tune)
    def tune(self, call: commands.Tune) -> named.TuningReport:
        """Choose the settings by validation. Any search option that is given is pinned; `save` names a model.

        >>> db.tune("penguins", metric="heom", scale="std", vdm=False, equal_weights=True, save="best").model
        'best'
        """
        from knndb.api import tuning

        return tuning.tune(self._workspace, call)

    @takes(commands.MakePrototypes)
    def prototypes(self, call: commands.MakePrototypes) -> named.PrototypesReport:
        """Store a smaller dataset, `new`, that stands for another and measures distance exactly as it does.

        >>> db.prototypes("penguins", "centres", method="centroid").kept
        3
        """
        from knndb.api import prototypes

        return prototypes.make(self._workspace, call)

    @takes(commands.Explain)
    def explain(self, call: commands.Explain) -> named.ExplanationReport:
        """Why a query of a stored run got its answer. `run` is a `Run` or its name.

        The two counts limit what is displayed, not the data.

        >>> db.explain("monday", 1).prediction
        'Gentoo'
        """
        from knndb.api import explain

        return explain.explain(self._workspace, call)

    @takes(commands.Plot)
    def plot(self, call: commands.Plot) -> Any:
        """Draw two attributes with the classes, the decision regions and a query. Returns a matplotlib figure."""
        from knndb.api import plot

        return plot.plot(self._workspace, call)

    @takes(commands.Audit)
    def audit(self, call: commands.Audit) -> Table:
        """The examples whose neighbours disagree with their label; or conflicting `duplicates`, or `isolated` ones."""
        from knndb.api import audit

        return audit.audit(self._workspace, call)

    def sql(self, select: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> Table:
        """Run one SELECT. Pass values as `parameters`, for `?` or `$name`.

        >>> db.sql("SELECT count(*) AS queries FROM predictions WHERE run = ?", ["monday"])[0]
        {'queries': 4}
        """
        from knndb.api import sql

        with self._workspace.using() as store:
            return Table(sql.select(store, select, parameters))

    def check_output(self, path: FilePath) -> None:
        """Refuse a file to be written if that would replace what a dataset was loaded from."""
        from knndb.api import files

        files.check_output(self._workspace, path)

    @takes(commands.Backup)
    def backup(self, call: commands.Backup) -> int:
        """Write a copy of the whole database as it is at one moment. Returns its size in bytes.

        >>> db.backup("copy.duckdb") > 0
        True
        """
        from knndb.api import backup

        return backup.backup(self._workspace, call)

    def compact(self) -> tuple[int, int]:
        """Return unused space, and erase what was dropped or removed. Returns the bytes before and after."""
        from knndb.api import compact

        return compact.compact(self._workspace)

    @cached_property
    def datasets(self) -> "DatasetCommands":
        from knndb.api.datasets import DatasetCommands

        return DatasetCommands(self._workspace)

    @cached_property
    def examples(self) -> "ExampleCommands":
        from knndb.api.examples import ExampleCommands

        return ExampleCommands(self._workspace)

    @cached_property
    def attributes(self) -> "AttributeCommands":
        from knndb.api.attributes import AttributeCommands

        return AttributeCommands(self._workspace)

    @cached_property
    def weights(self) -> "WeightCommands":
        from knndb.api.weights import WeightCommands

        return WeightCommands(self._workspace)

    @cached_property
    def models(self) -> "ModelCommands":
        from knndb.api.models import ModelCommands

        return ModelCommands(self._workspace)

    @cached_property
    def runs(self) -> "RunCommands":
        from knndb.api.runs import RunCommands

        return RunCommands(self._workspace)

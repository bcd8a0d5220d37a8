"""`Database`: a method for each command, with the same option names."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from knndb.api import answering, load, sql, tuning
from knndb.api.datasets import Datasets
from knndb.api.editing import Attributes, Examples
from knndb.api.models import Models
from knndb.api.runs import Runs
from knndb.api.weights import Weights
from knndb.api.workspace import Workspace, check_name, refuse_replacing
from knndb.common.errors import KnnError, UsageError
from knndb.common.resources import Progress, Resources, cores, memory_in_bytes
from knndb.datasets import prototypes
from knndb.options.settings import AUDITS, PROTOTYPE_METHODS, amount, check_choice, sort_options, whole_number
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.pictures import Picture
from knndb.pictures.regions import survey
from knndb.reports import corrections, evaluation
from knndb.reports import dataset as dataset_report
from knndb.reports import explanation as explanation_report
from knndb.results.tables import Report, Run, Table
from knndb.runs import explanation
from knndb.storage import compaction, sources
from knndb.storage import runs as stored_runs
from knndb.storage.opening import Access, NothingStoredError
from knndb.validation import audit
from knndb.validation import trials as validation

Query = Mapping[str, Any]
FilePath = str | os.PathLike[str]


class Database:
    """A knndb database. Use it in a `with` block: while it is open for writing, other programs must wait.

    A `source` is a path, a pandas, Polars or Arrow table, a NumPy array or a list of dictionaries.
    `options` are the command's options, with underscores for hyphens.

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
        self.datasets = Datasets(self._workspace)
        self.examples = Examples(self._workspace)
        self.attributes = Attributes(self._workspace)
        self.weights = Weights(self._workspace)
        self.models = Models(self._workspace)
        self.runs = Runs(self._workspace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.close()

    def load(
        self,
        name: str,
        source: Any,
        *,
        append: bool = False,
        again: bool = False,
        replace: bool = False,
        **options: Any,
    ) -> Report:
        """Store a table as a dataset, and report how each column was read."""
        meaning, reading = sort_options(options, LoadOptions, ReadOptions)
        return load.load(
            self._workspace, name, source, LoadOptions(**meaning), ReadOptions(**reading), append, again, replace
        )

    def classify(
        self, name: str, source: Any = None, *, query: Query | None = None, shares: bool = False, **options: Any
    ) -> Run:
        """Predict each query's class. The run is stored, under `run` if given, unless `save=False`."""
        return self._run("classify", name, source, query, shares, **options)

    def regress(self, name: str, source: Any = None, *, query: Query | None = None, **options: Any) -> Run:
        """Predict each query's label as a number."""
        return self._run("regress", name, source, query, False, **options)

    def neighbours(self, name: str, source: Any = None, *, query: Query | None = None, **options: Any) -> Run:
        """Find each query's neighbours."""
        return self._run("neighbours", name, source, query, False, **options)

    def _run(
        self,
        task: str,
        name: str,
        source: Any,
        query: Query | None,
        shares: bool,
        /,
        *,
        run: str | None = None,
        save: bool = True,
        no_save: bool = False,
        replace: bool = False,
        **options: Any,
    ) -> Run:
        save = save and not no_save
        if run is not None:
            check_name("run", run)
            if not save:
                raise UsageError("--run names a stored run, so it does not go with --no-save.")
        with self._workspace.searching(name, options, writes=save) as search:
            return answering.run(search, task, source, query, shares=shares, save=save, name=run, replace=replace)

    def evaluate(
        self,
        name: str,
        source: Any = None,
        *,
        folds: int | None = None,
        group: str | None = None,
        regress: bool = False,
        plot: FilePath | None = None,
        **options: Any,
    ) -> Report:
        """Score some settings on a labelled `source`, by `folds`, or else by leave-one-out."""
        if source is not None and (folds is not None or group is not None):
            raise UsageError("Score either on a file or by --folds and --group.")
        folds = None if folds is None else whole_number("folds", folds, least=2)
        picture = None if plot is None else self._picture(plot)
        with self._workspace.searching(name, options) as search:
            task = search.task("regress" if regress else None)
            if source is None:
                trial = validation.of_examples(
                    search.engine, search.training, task, search.settings, search.weights, folds, group
                )
            else:
                trial = answering.trial_on_file(search, task, source)
            report = evaluation.describe(trial, search.training)
        if picture:
            picture.draw("evaluation", report, trial)
        return report

    def tune(
        self,
        name: str,
        *,
        regress: bool = False,
        score: str | None = None,
        folds: int | None = None,
        group: str | None = None,
        equal_weights: bool = False,
        save: str | None = None,
        replace: bool = False,
        plot: FilePath | None = None,
        **options: Any,
    ) -> Report:
        """Choose the settings by validation. Any search option that is given is pinned; `save` names a model."""
        folds = None if folds is None else whole_number("folds", folds, least=2)
        picture = None if plot is None else self._picture(plot)
        with self._workspace.searching(name, options, writes=save is not None) as search:
            report = tuning.tune(search, regress, score, folds, group, equal_weights, save, replace)
        if picture:
            picture.draw("tuning", report)
        return report

    def prototypes(self, name: str, new: str, *, method: str, replace: bool = False, **options: Any) -> Report:
        """Store a smaller dataset that stands for another and measures distance exactly as it does."""
        check_name("dataset", new)
        check_choice("method", method, PROTOTYPE_METHODS)
        if new == name:
            raise UsageError("The prototypes need a name of their own.")
        with self._workspace.searching(name, options, writes=True) as search:
            search.task("classify")
            parent, store = search.training, search.training.store
            replaced = self._workspace.training(store, new).dataset if store.select("datasets", name=new) else None
            if replaced and not replace:
                raise refuse_replacing("dataset", new)
            chosen = prototypes.choose(search.engine, parent, method, search.settings, search.weights)
            with store.transaction():
                made = prototypes.store_as(parent, new, chosen, replaced)
            return dataset_report.describe_prototypes(made, parent)

    def explain(
        self,
        run: str | Run,
        query: str | int,
        *,
        neighbours: int = 5,
        attributes: int | None = None,
        plot: FilePath | None = None,
    ) -> Report:
        """Why a query of a stored run got its answer. The two counts limit what is displayed, not the data."""
        picture = None if plot is None else self._picture(plot)
        if isinstance(run, Run) and run.name is None:
            raise KnnError("That run was not stored, so it cannot be explained.")
        with self._workspace.using() as store:
            row = stored_runs.find(store, str(run.name if isinstance(run, Run) else run))
            version = store.select("versions", dataset=row.dataset, version=row.version)[0]
            training = self._workspace.training(store, store.select("datasets", dataset=row.dataset)[0].name, version)
            found = explanation.explain(training, row, str(query))
        neighbours = whole_number("neighbours", neighbours, least=1)
        attributes = None if attributes is None else whole_number("attributes", attributes, least=1)
        if picture:
            picture.draw("explanation", found, neighbours)
        return explanation_report.describe(found, neighbours, attributes)

    def plot(
        self,
        name: str,
        output: FilePath | None = None,
        *,
        x: str | None = None,
        y: str | None = None,
        query: Query | None = None,
        regress: bool = False,
        **options: Any,
    ) -> Any:
        """Draw two attributes with the classes, the decision regions and a query. Returns a matplotlib figure."""
        picture = self._picture(output)
        with self._workspace.searching(name, options) as search:
            asked = None if query is None else answering.one_query(search, query)
            weights = search.weights.values
            regress = search.task("regress" if regress else None) == "regress"
            plane = survey(search.engine, search.training, search.settings, weights, (x, y), asked, regress)
        return picture.draw("plane", plane)

    def audit(self, name: str, *, check: str = "labels", **options: Any) -> Table:
        """The examples whose neighbours disagree with their label; or conflicting `duplicates`, or `isolated` ones."""
        check_choice("check", check, AUDITS)
        with self._workspace.searching(name, options) as search:
            engine, training = search.engine, search.training
            if check == "duplicates":
                return corrections.audited(audit.duplicates(engine, training), training, check)
            if check == "isolated":
                suspects = audit.isolated(engine, training, search.settings, search.weights)
                return corrections.audited(suspects, training, check)
            search.task("classify")
            suspects, notes = audit.outvoted(engine, training, search.settings, search.weights)
            return corrections.audited(suspects, training, check, notes)

    def sql(self, select: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> Table:
        """Run one SELECT. Pass values as `parameters`, for `?` or `$name`."""
        with self._workspace.using() as store:
            return Table(sql.select(store, select, parameters))

    def check_output(self, path: FilePath) -> None:
        """Refuse a file to be written if that would replace what a dataset was loaded from."""
        if not Path(path).is_file():
            return
        with contextlib.suppress(NothingStoredError), self._workspace.using() as store:
            dataset = sources.loaded_from(store, Path(path))
            if dataset is not None:
                raise KnnError(f"{path} is a source of {dataset!r}, and will not be overwritten. Choose another name.")

    def _picture(self, path: FilePath | None) -> Picture:
        if path is not None:
            self.check_output(path)
        return Picture(path)

    def compact(self) -> tuple[int, int]:
        """Return unused space, and erase what was dropped or removed. Returns the bytes before and after."""
        if self.path is None:
            raise KnnError("A database in memory has no file to compact.")
        with self._workspace.using(writes=True) as store:
            store.connection.execute("CHECKPOINT")
            before = self.path.stat().st_size
            compaction.compact(store, self.path)
        self._workspace.close()
        return before, self.path.stat().st_size

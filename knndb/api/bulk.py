"""`--into`: queries from Spark, and answers to Parquet. The driver sees a few answers, for their columns."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.api import answering
from knndb.api.deciding import deciding
from knndb.api.searching import Search
from knndb.cluster import parcels, reading, staging
from knndb.cluster.search import batch_size
from knndb.cluster.source import ClusterSource
from knndb.columns.rows import Conversion, Rows, settle_queries
from knndb.common.arrays import from_bytes
from knndb.common.display import count
from knndb.common.errors import KnnError, UsageError
from knndb.decisions.policy import Policy
from knndb.examples.on_cluster import ClusterTraining, Portable
from knndb.examples.records import Records
from knndb.options.commands import RunCall
from knndb.options.settings import Settings
from knndb.prediction.model import Answer, Model, request_for
from knndb.prediction.tasks import Task
from knndb.reports import answers
from knndb.results.tables import Run
from knndb.search import finder
from knndb.search.engine import Engine
from knndb.search.queries import Queries, Request
from knndb.spark import launch, tasks, urls
from knndb.spark.link import Frame, Spark
from knndb.storage import folders

_SOURCES = "--into takes its queries from Parquet, a Spark table or a Spark DataFrame."


@dataclass(frozen=True)
class _Voting:
    """All that a worker needs to take a batch of queries from their neighbours to their answers."""

    dataset: Portable
    model: Callable[..., Model]  # given its `training`, which cannot be sent
    fence: float | None
    policy: Policy | None
    shares: bool
    has_labels: bool

    def finish(self, _: int, queries: Queries, neighbours: pa.Table, records: Records) -> dict[str, pa.Table]:
        with self.dataset.opened(tasks.RESOURCES) as training:
            training.bring(records)
            model = self.model(training=training)
            found = model.predict(Engine(training.store, on_cluster=lambda *_: neighbours), queries)
            found = answering.judged(found, training, self.fence, self.policy)
            tables = {"neighbours": _neighbour_rows(found)}
            if model.task.predicts:
                tables["predictions"] = answers.rows(training, found, self.shares, self.has_labels, shown=())
        return tables


def _neighbour_rows(found: Answer) -> pa.Table:
    neighbours = found.outcome.neighbours.sort_by([("query", "ascending"), ("place", "ascending")])
    columns = {
        "query": found.queries.names().take(neighbours["query"]),
        "rank": neighbours["rank"],
        "example": found.searched.names(neighbours["example"].to_numpy()),
    }
    others = [name for name in ("label", "distance", "vote", "adjusted") if name in neighbours.column_names]
    return pa.table({**columns, **{name: neighbours[name] for name in others}})


def answered(search: Search, task: Task, call: RunCall, shares: bool) -> Run:
    """The result has a row for each table that was written."""
    training, cluster = search.training, search.on_cluster
    if cluster is None or not isinstance(training, ClusterTraining):
        raise UsageError(f"--into is for a dataset on a cluster. For {training.dataset.name!r}, use -o FILE.parquet.")
    _check_options(search, call)
    into, model = urls.url_of(str(call.into)), search.fit(task)
    reading.check_apart(call.source, into, "--into")
    source = reading.opened(cluster.spark, call.source, search.reading, training.schema.conventions.headings)
    if source.is_text:
        raise UsageError(_SOURCES)
    if cluster.spark.listing([urls.without_wildcards(into)]):
        raise KnnError(f"{call.into} is not empty. Choose a new folder for --into.")
    decided = deciding(search, model, wants_probabilities=search.saved is not None)
    master = launch.without_credentials(cluster.spark.master)
    scratch = folders.reserve(training.store, training.cluster.staging, master, folders.SCRATCH)
    file = ClusterSource(cluster.spark, source, scratch, search.reading, training.schema.conventions)
    _, conversion = settle_queries(file, training.schema, training.class_words, typed_in=False)

    settings, request = _settled(model, conversion)
    has_labels = conversion.label is not None
    voting = _Voting(training.portable(), _sendable(model), search.fence, decided.policy, shares, has_labels)
    size = batch_size(request)
    batches = file.converted(conversion, lambda before, rows: _batches(before, rows, size), parcels.BATCHES)
    visits = cluster.visits(model.measure, conversion.schema, request, leaves_out=False)
    with cluster.answered(visits, batches, file.size, voting.finish) as tables:
        kept = staging.written(cluster.spark, tables, f"{scratch}/answers")
    written = _write(cluster.spark, kept, into)
    with training.store.transaction():
        training.keep_boxes()
    notes = [*search.notes, *decided.notes, *file.sheet.notes, f"Answered {count(file.size, 'query', 'queries')}."]
    return Run(written, None, dataclasses.asdict(settings), notes)


def _check_options(search: Search, call: RunCall) -> None:
    if call.source is None or call.query is not None or call.queries is not None:
        raise UsageError(_SOURCES)
    if call.show:
        raise UsageError("--show does not go with --into. Join the answers to the queries by `query`.")
    if search.settings.memberships == "keller":
        raise UsageError("--memberships keller does not go with --into, since it needs a second search.")


def _settled(model: Model, conversion: Conversion) -> tuple[Settings, Request]:
    """Worked out for no queries, since the driver sees none."""
    training = model.training
    no_queries = Queries.of(training, training.take(np.arange(0)), leave_out=False)
    no_queries = dataclasses.replace(no_queries, schema=conversion.schema)
    settings = model.settled(training, no_queries)
    request = finder.with_condition(request_for(settings, model.task), training, no_queries, for_spark=False)
    _check_condition(request, conversion)
    return settings, request


def _sendable(model: Model) -> Callable[..., Model]:
    fields = {name: value for name, value in vars(model).items() if name != "training"}
    return functools.partial(Model, **fields)


def _check_condition(request: Request, conversion: Conversion) -> None:
    for slot in request.condition.query_slots if request.condition else ():
        if slot not in conversion.converters:
            name = conversion.schema.attributes[slot].name
            raise KnnError(f"--where uses query.{name}, but the queries have no such column.")


def _batches(rows_before: int, rows: Rows, size: int) -> Iterator[pa.Table]:
    queries = Queries.from_rows(rows)
    for first in range(0, len(rows), size):
        yield parcels.batch_of(rows_before + first, queries.take(np.arange(first, min(first + size, len(rows)))))


def _write(spark: Spark, tables: Frame, into: str) -> pa.Table:
    """The predictions come last, so they are there only if all is."""
    sizes = spark.collect(tables.groupBy("table").sum("size")).rename_columns(["table", "rows"]).sort_by("table")
    targets = {name: f"{into}/{name}" for name in sizes["table"].to_pylist()}
    try:
        for name, url in targets.items():
            spark.write(_unpacked(spark, tables.where(f"table = '{name}'").select("rows")), url)
    except BaseException:
        for url in targets.values():
            spark.discard(url)
        raise
    return sizes.append_column("folder", [list(targets.values())])


def _unpacked(spark: Spark, packed: Frame) -> Frame:
    first = from_bytes(spark.collect(packed.limit(1))["rows"][0].as_py())
    columns = [
        (field.name, pa.string() if pa.types.is_large_string(field.type) else field.type) for field in first.schema
    ]
    return tasks.by_row(packed, lambda row: [from_bytes(row["rows"])], pa.schema(columns))

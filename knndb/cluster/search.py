"""The driver's part in a search: it has Spark bring each file together with the queries that reach it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knndb.cluster import boxes, branch, folders, indexing, parcels
from knndb.cluster.boxes import Boxes
from knndb.cluster.top import FoldedLayout, Top
from knndb.cluster.visits import Visits
from knndb.columns.schema import Schema
from knndb.distances.measure import Measure
from knndb.examples.on_cluster import ClusterTraining
from knndb.examples.records import Records
from knndb.index.index import Index
from knndb.search.queries import Queries, Request
from knndb.spark import tasks
from knndb.spark.link import Frame, Spark
from knndb.storage.folders import read_boxes

# What is made of a batch's number, its queries, their neighbours, and the examples that those are.
Finish = Callable[[int, Queries, pa.Table, Records], dict[str, pa.Table]]

_NEIGHBOURS_IN_A_BATCH = 250_000
_SMALLEST_BATCH, _LARGEST_BATCH = 1000, 50_000
_GROUPS_IN_A_TASK = 8
# A task that is run again may pack the same rows in another order, and Spark would give the job up for that.
# Either packing serves, since a parcel's file and batch alone say where it goes.
_RETRYING = {
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
}


def batch_size(request: Request) -> int:
    """How many queries a worker takes at once."""
    if request.k is None:
        return _SMALLEST_BATCH
    return min(max(_NEIGHBOURS_IN_A_BATCH // request.k, _SMALLEST_BATCH), _LARGEST_BATCH)


class ClusterSearch:
    def __init__(self, spark: Spark, training: ClusterTraining) -> None:
        self.spark, self._training = spark, training

    def find(self, measure: Measure, queries: Queries, request: Request) -> pa.Table:
        """As `finder.find`. The neighbours' values come along, and the training holds them."""
        size = batch_size(request)
        parts = {first: np.arange(first, min(first + size, len(queries))) for first in range(0, len(queries), size)}
        batches = pa.concat_tables([parcels.batch_of(first, queries.take(rows)) for first, rows in parts.items()])
        visits = self.visits(measure, queries.schema, request, leaves_out=queries.own is not None)
        with self.answered(visits, self.spark.frame(batches), len(queries), _for_the_driver) as answers:
            found = self.spark.collect(answers)
        records = parcels.pieced_together(found, "records")
        self._training.bring(Records.from_arrow(records, len(queries.schema.attributes)))
        return parcels.pieced_together(found, "neighbours")

    def visits(self, measure: Measure, query_schema: Schema, request: Request, leaves_out: bool) -> Visits:
        tops = self._tops
        checksums = {file: sum_ for top in tops.values() for file, sum_ in zip(top.files, top.checksums, strict=True)}
        return Visits(
            schema=self._training.schema,
            query_schema=query_schema,
            measure=measure,
            request=request,
            leaves_out=leaves_out,
            largest=next(iter(tops.values())),
            boxes=[self._boxes(url, top, measure) for url, top in tops.items()],
            checksums=checksums,
        )

    @contextmanager
    def answered(self, visits: Visits, batches: Frame, queries: int, finish: Finish) -> Iterator[Frame]:
        """The pieces of what `finish` makes of each batch, on the workers. `queries` counts those of all batches."""

        def merge(batch: pa.Table, answers: pa.Table) -> pa.Table:
            return parcels.in_pieces(finish(batch["batch"][0].as_py(), *visits.merged(batch, answers)))

        self.spark.configure(_RETRYING)
        size = batch_size(visits.request)
        with (
            self.spark.keeping(tasks.by_row(batches, visits.sent_home, parcels.PARCELS)) as sent,
            self.spark.keeping(self._visited(sent, visits.at_home, size)) as from_home,
        ):
            from_abroad = self._visited(from_home.where("file IS NOT NULL"), visits.abroad, size)
            found = from_home.where("file IS NULL").union(from_abroad)
            task_count = self._tasks(-(-queries // size))
            yield tasks.side_by_side((batches, found), ["batch"], task_count, merge, parcels.PIECES)

    def _visited(self, asked: Frame, visit: Callable[[pa.Table, pa.Table], pa.Table], size: int) -> Frame:
        """Only the files that are asked for are read. One that many queries ask for is searched in several lanes."""
        wanted = self.spark.collect(asked.groupBy("file").sum("size"))
        if not len(wanted):
            return asked
        lane_counts = -(-wanted[1].to_numpy() // size)
        lanes = self.spark.frame(pa.table({"file": wanted["file"], "lanes": lane_counts.astype(np.int32)}))
        queries = asked.join(lanes.hint("broadcast"), "file")
        queries = queries.selectExpr(*parcels.PARCELS.names, "pmod(hash(batch), lanes) AS lane")
        files = branch.contents(self.spark, self._training.cluster.staging, wanted["file"].to_pylist())
        files = files.join(lanes.hint("broadcast"), "file")
        files = files.selectExpr("file", "content", "explode(sequence(0, lanes - 1)) AS lane")
        task_count = self._tasks(int(lane_counts.sum()))
        return tasks.side_by_side((queries, files), ["file", "lane"], task_count, visit, parcels.PARCELS)

    def _tasks(self, groups: int) -> int:
        return min(groups, max(self.spark.tasks, groups // _GROUPS_IN_A_TASK))

    @cached_property
    def _tops(self) -> dict[str, Top]:
        return indexing.tops_of(folders.checked(self.spark, self._training.store, self._training.dataset))

    def _boxes(self, url: str, top: Top, measure: Measure) -> Boxes:
        """A measure that derives columns of its own has boxes of its own, which take one reading of every file."""
        training = self._training
        if Index(top.cut.layout, points=None).covers(measure):
            return Boxes(top.files, top.cut.layout, read_boxes(training.store, url, boxes.FOR_DEFAULT_METRIC))
        schema, identity = training.schema, boxes.identity_of(measure)
        layout = FoldedLayout.for_measure(measure, branch.Branch.empty(schema).cases)
        rows = training.new_boxes.get((url, identity)) or read_boxes(training.store, url, identity)
        if rows is None:
            files = branch.contents(self.spark, training.cluster.staging, [folders.name_of(url)])
            by_file = {each.file: each for each in boxes.around_each(self.spark, files, schema, measure, layout)}
            boxed = [by_file[file] for file in top.files]
            if [each.checksum for each in boxed] != top.checksums:
                raise folders.altered(url)
            rows = training.new_boxes[url, identity] = boxes.nested(training.store, schema, measure, layout, boxed)
        return Boxes(top.files, layout, rows)


def _for_the_driver(batch: int, _: Queries, neighbours: pa.Table, records: Records) -> dict[str, pa.Table]:
    numbered_on = neighbours.set_column(0, "query", pc.add(neighbours["query"], pa.scalar(batch, pa.int32())))
    return {"neighbours": numbered_on, "records": records.to_arrow()}

"""The boxes around the files of an index, and the files that queries can reach by them."""

import hashlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from knndb.cluster import branch
from knndb.cluster.branch import Branch
from knndb.columns.schema import Schema
from knndb.common.arrays import Floats, Ints
from knndb.distances.measure import Measure
from knndb.index.index import Index
from knndb.index.layout import Layout
from knndb.index.points import Points
from knndb.index.tree import FAN_OUT
from knndb.search.condition import Condition
from knndb.search.plan import Plan
from knndb.search.queries import Queries, Request
from knndb.spark import tasks
from knndb.spark.link import Frame, Spark
from knndb.storage.store import Store

FOR_DEFAULT_METRIC = ""


class BoxedFile(NamedTuple):
    file: str
    checksum: int
    box: pa.Table


def identity_of(measure: Measure) -> str:
    """Equal measures may pickle differently, which only costs time. Different ones never pickle alike."""
    return hashlib.sha256(pickle.dumps((measure.form, measure.locals, measure.score))).hexdigest()


def around_each(spark: Spark, files: Frame, schema: Schema, measure: Measure, layout: Layout) -> list[BoxedFile]:
    """It reads all the files. They come back in no order."""

    def box_each(rows: pa.Table) -> Iterator[BoxedFile]:
        for row in rows.to_pylist():
            examples = Branch.read(schema, row["content"]).examples
            points = Points.of(schema, examples, measure, layout).table(np.zeros(len(examples), np.int32))
            box = _boxes(tasks.own_store(), layout, points, _ancestry(files=1))
            yield BoxedFile(row["file"], branch.checksum(row["content"]), box)

    return tasks.gathered(spark, files, box_each)


def nested(store: Store, schema: Schema, measure: Measure, layout: Layout, boxed: list[BoxedFile]) -> pa.Table:
    """Each file's box as the node of its position, and the boxes around groups of them."""
    ancestry = _ancestry(len(boxed))
    in_each_group = pa.concat_tables([each.box for each in boxed]).take(ancestry["leaf"])
    for name in "level", "node", "parent":
        in_each_group = in_each_group.drop_columns(name).append_column(name, ancestry[name])
    no_points = Points.of(schema, Branch.empty(schema).examples, measure, layout).table(np.zeros(0, np.int32))
    return _boxes(store, layout, no_points, ancestry, widened=in_each_group)


def _boxes(
    store: Store, layout: Layout, points: pa.Table, ancestry: pa.Table, widened: pa.Table | None = None
) -> pa.Table:
    with store.session() as session:
        session.put("points", points)
        session.put("ancestry", ancestry)
        if widened is not None:
            session.put("widened", widened)
        return session.fetch(
            "index/boxes", points="points", layout=layout, widened=None if widened is None else "widened"
        )


def _top_level(files: int) -> int:
    level = 0
    while files > 2 * FAN_OUT ** (level + 1):
        level += 1
    return level


def _ancestry(files: int) -> pa.Table:
    """Files that follow each other are near each other, so they make up the groups."""
    levels, leaves = np.divmod(np.arange((_top_level(files) + 1) * files), files)
    nodes = leaves // FAN_OUT**levels
    return pa.table({"leaf": leaves, "level": levels, "node": nodes, "parent": nodes // FAN_OUT})


@dataclass(frozen=True, eq=False)
class Boxes:
    files: list[str]
    layout: Layout
    rows: pa.Table

    def reached(self, schema: Schema, measure: Measure, queries: Queries, bounds: Floats) -> tuple[Ints, Ints]:
        """Pairs of a query's row and the position of a file that may have an example within its bound."""
        index, no_filter = Index(self.layout, points=None), Request(k=None, most=None)
        plan = Plan(Branch.empty(schema), measure, index, queries, no_filter, Condition(), "duckdb")
        store = tasks.own_store()
        with store.joining_as_written(), store.session() as session:
            session.put("queries", plan.queries(np.arange(len(queries)), bounds))
            session.put("boxes", self.rows)
            reached = session.fetch("search/reach", plan=plan, top=_top_level(len(self.files)), crowded=[])
        return reached["query"].to_numpy(), reached["leaf"].to_numpy()

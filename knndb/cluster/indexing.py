"""Sorts examples into the files of an index. An append adds an index, and takes in any that is not much larger."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.cluster import boxes, branch, counts
from knndb.cluster.folders import name_of
from knndb.cluster.top import Cut, Top, branch_of
from knndb.columns.schema import Schema
from knndb.common.arrays import floats
from knndb.common.errors import KnnError
from knndb.distances.measure import Measure, fit
from knndb.examples.cases import Cases
from knndb.examples.records import Records
from knndb.options.settings import Settings
from knndb.spark import tasks
from knndb.spark.link import Frame, Spark
from knndb.storage.folders import INDEX, Folder
from knndb.storage.store import Store

_GROWTH = 2  # each index is over this many times as large as the next, so they are few
_VALUES_IN_A_TASK = 15_000_000


@dataclass(frozen=True)
class Built:
    top: Top
    boxes: pa.Table


def default_measure(schema: Schema) -> Measure:
    return fit(branch.Branch.empty(schema), Settings(), {})


def tops_of(folders: Sequence[Folder]) -> dict[str, Top]:
    """By URL, oldest and largest first."""
    return {folder.url: Top.from_json(str(folder.top)) for folder in folders if folder.role == INDEX}


def to_take_in(tops: dict[str, Top], new_examples: int) -> list[str]:
    taken, examples = [], new_examples
    for url, top in reversed(tops.items()):
        if top.examples > _GROWTH * examples:
            break
        taken.append(url)
        examples += top.examples
    return taken


def joined(schema: Schema, frames: Sequence[Frame]) -> Frame:
    """Their columns of `Records`."""
    columns = Records.schema(len(schema.attributes)).names
    return functools.reduce(lambda first, second: first.union(second), [frame.select(*columns) for frame in frames])


def build(spark: Spark, store: Store, schema: Schema, records: Frame, examples: int, url: str) -> Built:
    measure = default_measure(schema)
    sample = counts.sample(spark, schema, records, examples).examples
    cut = Cut.of(measure, Cases(schema, sample.cells), examples)
    _write(spark, schema, measure, cut, records, examples, url)
    staging, name = url.removesuffix(f"/{name_of(url)}"), name_of(url)
    boxed = boxes.around_each(spark, branch.contents(spark, staging, [name]), schema, measure, cut.layout)
    boxed.sort(key=lambda each: branch_of(each.file))
    if sum(each.box["examples"][0].as_py() for each in boxed) != examples:
        raise KnnError(f"Not all that Spark wrote to {staging} is there. Do all its workers see that as one folder?")
    top = Top(cut, examples, [each.file for each in boxed], [each.checksum for each in boxed])
    return Built(top, boxes.nested(store, schema, measure, cut.layout, boxed))


def _write(spark: Spark, schema: Schema, measure: Measure, cut: Cut, records: Frame, examples: int, url: str) -> None:
    width = len(schema.attributes)

    def with_branches(rows: pa.Table) -> pa.Table:
        cells = np.array([floats(rows[f"a{slot}"]) for slot in range(width)]).T
        return rows.append_column("branch", [cut.branches_of(measure, Cases(schema, cells), rows["draw"].to_numpy())])

    placed = tasks.by_batch(records, with_branches, Records.schema(width).append(pa.field("branch", pa.int32())))
    task_count = max(spark.tasks, examples * width // _VALUES_IN_A_TASK)
    spark.write(placed.repartition(task_count, "branch"), url, by=["branch"])

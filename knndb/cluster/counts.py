"""Works out on Spark what the database file keeps of a dataset: statistics, counts and a sample."""

import dataclasses
from typing import Any

import pyarrow as pa

from knndb.columns.schema import Schema
from knndb.columns.summary import Summary
from knndb.common import limits
from knndb.examples import statistics
from knndb.examples.counting import COUNTS
from knndb.examples.on_cluster import Portable, sample_size
from knndb.examples.reading import Selection
from knndb.examples.records import Records
from knndb.examples.stored import last_draw_of
from knndb.spark.link import Frame, Spark
from knndb.storage.datasets import Dataset

_MOST_WORD_COUNTS = 1_000_000  # in all
_MOST_WILD_VALUES = 10_000


def with_statistics(spark: Spark, dataset: Dataset, new_values: Frame, all_values: Frame | None) -> Schema:
    """For an append, the schema has the last version's statistics, and `all_values` serve where no patch will do."""
    attributes, scaled = dataset.schema.attributes, statistics.scaled(dataset)
    summaries = statistics.summarise(_fetching(spark, new_values), scaled)
    missing = statistics.count_missing(_fetching(spark, new_values), attributes)
    if all_values is None:
        return statistics.with_statistics(dataset.schema, summaries, missing)
    patched: dict[int, Summary | None] = {each.key: each.summary.adding(summaries[each.key]) for each in scaled}
    summaries = {key: summary for key, summary in patched.items() if summary is not None}
    summaries.update(
        statistics.summarise(_fetching(spark, all_values), [each for each in scaled if each.key not in summaries])
    )
    missing = {each.key: each.missing + missing.get(each.key, 0) for each in attributes}
    return statistics.with_statistics(dataset.schema, summaries, missing)


def _fetching(spark: Spark, values: Frame) -> statistics.Fetch:
    def fetch(template: str, /, **context: Any) -> pa.Table:
        relations = {"example_values": values, "ended": values.select("example").limit(0)}
        return spark.collect(spark.sql(template, relations, **context))

    return fetch


def as_stored(examples: Frame, dataset: Dataset) -> Frame:
    """With the columns by which sql/examples/selection.sql tells versions apart. On a cluster there is only one."""
    never = "CAST(NULL AS INTEGER)"
    return examples.selectExpr("*", f"{dataset.key} AS dataset", "0 AS since", f"{never} AS until", f"{never} AS run")


def counted(spark: Spark, dataset: Dataset, examples: Frame, points: Frame) -> Portable:
    """Of too many classes, those come first that are no numbers, since a regression must be told of them."""
    assert dataset.cluster is not None
    every_class = spark.sql(
        "examples/classes", {"examples": as_stored(examples, dataset)}, selection=Selection.of(dataset)
    )
    (totals,) = spark.collect(
        every_class.selectExpr("coalesce(sum(size), 0) AS labelled", "count(*) AS class_count")
    ).to_pylist()
    first_classes = every_class.orderBy("is_number", "size", "label", ascending=[True, False, True])
    class_counts = spark.collect(first_classes.limit(limits.CLUSTER_CLASSES))
    dataset = dataclasses.replace(dataset, cluster=dataclasses.replace(dataset.cluster, **totals))
    return Portable(dataset, class_counts, _value_counts(spark, dataset.schema, totals["class_count"], points))


def _value_counts(spark: Spark, schema: Schema, classes: int, points: Frame) -> pa.Table:
    spark.name("points", points)
    frames = [
        spark.sql("cluster/wild_values", slot=slot, attribute=attribute, most=_MOST_WILD_VALUES)
        for slot, attribute in enumerate(schema.attributes)
        if attribute.summary.has_wild_values
    ]
    nominal = _worth_counting(schema, classes)
    if nominal:
        frames.append(
            spark.sql("cluster/word_counts", attributes={slot: schema.attributes[slot].key for slot in nominal})
        )
    return pa.concat_tables([COUNTS.empty_table(), *(spark.collect(frame).cast(COUNTS) for frame in frames)])


def _worth_counting(schema: Schema, classes: int) -> list[int]:
    """The slots of the attributes that value differences can compare: as many as there is room for."""
    nominal = [slot for slot in schema.compared if schema.attributes[slot].type == "nominal"]
    chosen, counts = [], 0
    for slot in sorted(nominal, key=lambda slot: len(schema.attributes[slot].words)):
        counts += len(schema.attributes[slot].words) * classes
        if 0 < classes <= limits.CLASS_SHARE_COLUMNS and counts <= _MOST_WORD_COUNTS:
            chosen.append(slot)
    return chosen


def sample(spark: Spark, schema: Schema, rows: Frame, size: int, labelled: int = 0) -> Records:
    """Those of the rows whose draws come first among `size` examples, or among so many `labelled` ones."""
    wanted = sample_size(schema)
    condition = f"draw <= {last_draw_of(wanted, size)}"
    if labelled:
        condition += f" OR (label IS NOT NULL AND draw <= {last_draw_of(wanted, labelled)})"
    columns = Records.schema(len(schema.attributes)).names
    return Records.from_arrow(spark.collect(rows.where(condition).select(*columns)), len(schema.attributes))

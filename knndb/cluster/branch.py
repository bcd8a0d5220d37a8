"""One file of an index, as a worker holds it."""

import zlib
from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.parquet

from knndb.cluster.folders import altered
from knndb.columns.schema import Schema
from knndb.common.arrays import Ints
from knndb.examples.batch import Examples
from knndb.examples.records import Records
from knndb.examples.training import Training, summarised
from knndb.spark.link import Frame, Spark
from knndb.spark.urls import without_wildcards


class Branch(Training):
    """Some of a dataset's examples, to be searched under a measure that was fitted to them all."""

    def __init__(self, schema: Schema, records: Records) -> None:
        super().__init__(schema, len(records.examples))
        self.records = records

    @classmethod
    def read(cls, schema: Schema, content: bytes) -> "Branch":
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        records = Records.from_arrow(table, len(schema.attributes))
        return cls(summarised(schema, records.examples.cells, keep_scales=True), records)

    @classmethod
    def empty(cls, schema: Schema) -> "Branch":
        """It stands for the whole dataset where only the schema is needed."""
        width = len(schema.attributes)
        return cls(schema, Records.from_arrow(Records.schema(width).empty_table(), width))

    @cached_property
    def examples(self) -> Examples:
        return self.records.examples

    def names(self, keys: Ints) -> pa.Array:
        return self.records.names.take(self.examples.rows_of(keys))

    def word_distances(self, slot: int) -> pa.Table:
        raise NotImplementedError("`attributes set` refuses a dataset on a cluster")


def contents(spark: Spark, staging: str, names: Sequence[str]) -> Frame:
    """A row for each file with or below these names: `file`, as `Top` has it, and `content`. Workers parse that."""
    files = spark.files([without_wildcards(f"{staging}/{name}") for name in names])
    return files.selectExpr("substring_index(path, '/', -3) AS file", "content")


def checksum(content: bytes) -> int:
    return zlib.crc32(content)


def check(file: str, content: bytes, expected: int) -> None:
    if checksum(content) != expected:
        raise altered(file)

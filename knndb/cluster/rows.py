"""Turns a staged source into examples with their draws, and writes their attribute-value rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knndb.cluster.source import ClusterSource
from knndb.columns.rows import Conversion, Rows
from knndb.examples import hashing, writing
from knndb.examples.batch import Examples
from knndb.examples.converted import Converted, digest_of
from knndb.examples.records import Records
from knndb.spark import tasks
from knndb.spark.link import Frame, Spark
from knndb.storage.datasets import Dataset

EXAMPLES, VALUES = "examples", "example_values"
_VALUES = pa.schema({"attribute": pa.int32(), "example": pa.int32(), "value": pa.string(), "number": pa.float64()})
_LATER_DRAWS = pa.schema({"example": pa.int32(), "later_draw": pa.int64()})
_OF_AN_EXAMPLE = ("example", "name", "label", "target", "draw", "content")


def read(spark: Spark, table: str, folders: Sequence[str]) -> Frame:
    return spark.read(*(f"{folder}/{table}" for folder in folders))


@dataclass(frozen=True)
class NewRows:
    """`dataset` has its attributes' keys, and `rows_loaded` does not count these yet. A key is a row's number."""

    spark: Spark
    dataset: Dataset
    source: ClusterSource
    conversion: Conversion
    scratch: str

    def converted(self) -> Frame:
        """The columns of `Records`, with each one's `content` and `checksum`. All are taken for first copies."""
        schema, first_key = self.dataset.schema, self.dataset.rows_loaded + 1

        def as_records(rows_before: int, rows: Rows) -> list[pa.Table]:
            first = first_key + rows_before
            batch = Converted.of(rows, hashing.ContentHasher(schema), first_key=first, first_number=first)
            examples = Examples(batch.keys, rows.cells, batch.labels, rows.targets, hashing.draws_of(batch.contents, 1))
            table = Records(examples, batch.ids, rows.texts).to_arrow()
            table = table.append_column("content", [batch.contents.view(np.int64)])
            return [table.append_column("checksum", [batch.checksums.view(np.int64)])]

        hashes = [pa.field("content", pa.int64()), pa.field("checksum", pa.int64())]
        columns = pa.schema([*Records.schema(len(schema.attributes)), *hashes])
        return self._kept("converted", self.source.converted(self.conversion, as_records, columns))

    def digest(self, converted: Frame) -> str:
        total = self.spark.collect(converted.selectExpr("sum(CAST(checksum AS DECIMAL(20)))"))
        return digest_of(int(total[0][0].as_py()))

    def drawn(self, converted: Frame, earlier: Frame | None) -> Frame:
        """With the draws that their copies give them. `earlier` are the examples that the dataset has."""
        order = "name" if self.conversion.id_position is not None else "CAST(NULL AS STRING) AS name"
        arrivals = converted.selectExpr("example", order, "content")
        copies = self.spark.sql("examples/copies", {"arrivals": arrivals})
        earlier = converted.limit(0) if earlier is None else earlier
        numbered = self.spark.sql("cluster/copy_numbers", {"copies": copies, "earlier": earlier})
        later_draws = self._kept("draws", tasks.by_batch(numbered, _later_draws, _LATER_DRAWS))
        return self.spark.sql("cluster/drawn", {"converted": converted, "later_draws": later_draws})

    def write(self, drawn: Frame, folder: str) -> None:
        attributes, first_key = self.dataset.schema.attributes, self.dataset.rows_loaded + 1

        def as_values(rows_before: int, rows: Rows) -> list[pa.Table]:
            keys = writing.new_keys(first_key + rows_before, len(rows))
            return [writing.value_rows(attributes, keys, rows.cells, rows.texts)]

        self.spark.write(drawn.select(*_OF_AN_EXAMPLE), f"{folder}/{EXAMPLES}")
        self.spark.write(self.source.converted(self.conversion, as_values, _VALUES), f"{folder}/{VALUES}")

    def _kept(self, name: str, frame: Frame) -> Frame:
        self.spark.write(frame, f"{self.scratch}/{name}", options={"compression": "snappy"})
        return self.spark.read(f"{self.scratch}/{name}")


def _later_draws(numbered: pa.Table) -> pa.Table:
    draws = hashing.draws_of(numbered["content"].to_numpy().view(np.uint64), numbered["copy"].to_numpy())
    return pa.table({"example": numbered["example"], "later_draw": draws})
